package search

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// People delete what is=copy finds. So it takes nothing on the index's word alone, and where it is in
// doubt, a file is no copy. The index and a look at each file tell the likely copies. Those that the whole
// query finds are then read, since times can be put back, and a share's client answers a look from its cache.

const doubtfulCopies = "Some duplicates have changed since they were read, or are out of reach, and so count as no copies."

// likelyCopy is a file, and the oldest of its set.
type likelyCopy struct{ file, kept *witness }

// witness is a twin that the disk shows as it was when it was hashed.
type witness struct {
	twin
	stat      walker.Stat
	hasServer bool
	// hash reads the file once, and gives nil if that fails.
	hash func() []byte
}

// awaitRechecks waits for the files that were read just after a write, and are to be read once more.
func (s *search) awaitRechecks(ctx context.Context) {
	progress := s.Schedule.Progress()
	if s.copies == nil || progress.Backlogged || progress.IsHeld() || progress.Unattended {
		return
	}
	scope := schedule.Scope{Kinds: []schedule.Kind{schedule.Read, schedule.Hash}, Path: s.request.Scope}
	_ = s.Schedule.Wait(ctx, s.Schedule.Mark(scope)) // those that are left make a gap
}

// findCopies keeps the oldest of each set in the scope, as far as the caller may open it.
func (s *search) findCopies() error {
	if s.copies == nil {
		return nil
	}
	firstDocs, err := s.firstDocs()
	if err != nil {
		return err
	}
	var twins []twin
	s.withView(func(v *view) { twins = v.twins(v.within, firstDocs) })
	sets := map[bytesKey][]*witness{}
	for _, w := range s.witnesses(volumes.Permitted(s.ctx, s.rights, twins, twin.place)) {
		sets[w.bytes] = append(sets[w.bytes], w)
	}
	for _, set := range sets {
		kept := slices.MinFunc(set, byAge)
		for _, w := range set {
			if !mayBeOneFile(kept, w) {
				s.copies[w.id] = likelyCopy{w, kept}
			}
		}
	}
	return context.Cause(s.ctx)
}

// witnesses looks at each twin that may be a copy, or have one.
func (s *search) witnesses(twins []twin) []*witness {
	sizes := map[bytesKey]int{}
	for _, t := range twins {
		sizes[t.bytes]++
	}
	twins = slices.DeleteFunc(twins, func(t twin) bool { return sizes[t.bytes] == 1 })
	all := make([]*witness, len(twins))
	eachAtOnce(len(twins), func(i int) { all[i] = s.witness(twins[i]) })
	if slices.Contains(all, nil) {
		s.gap(doubtfulCopies)
	}
	return slices.DeleteFunc(all, func(w *witness) bool { return w == nil })
}

// witness returns nil unless the file is on the disk, and has not changed since it was hashed.
func (s *search) witness(t twin) *witness {
	if t.entry.Flags&tree.Unread != 0 || s.ctx.Err() != nil {
		return nil
	}
	seen, err := s.Volumes.Look(s.ctx, t.path)
	isThere := cmp.Or(err, seen.FolderErr, seen.Err) == nil && seen.Stat.IsFile()
	if !isThere || !model.SameObject(t.entry, seen.Stat) || model.MayBeRewritten(t.entry, seen.Stat) {
		return nil
	}
	return &witness{t, seen.Stat, s.Volumes.HasServer(t.path), sync.OnceValue(func() []byte { return s.hashOf(t) })}
}

func (s *search) hashOf(t twin) []byte {
	file, before, err := s.Volumes.Open(s.ctx, t.path)
	if err != nil {
		return nil
	}
	hash := blake3.New()
	_, readErr := io.CopyBuffer(hash, file.Section(0, t.bytes.size+1), make([]byte, min(t.bytes.size+1, 1<<20)))
	after, err := file.Close()
	if readErr != nil || err != nil || after.Size != t.bytes.size || after.Modified != before.Modified {
		return nil
	}
	return hash.Sum(nil)
}

// confirmCopies drops the hits that seem to be copies, but do not have the bytes of the file that is kept.
func (s *search) confirmCopies(order []ranked) (confirmed []ranked) {
	if s.copies == nil {
		return order
	}
	isDoubtful := make([]bool, len(order))
	eachAtOnce(len(order), func(i int) {
		if c, isLikely := s.copies[order[i].id]; isLikely {
			isDoubtful[i] = c.kept.hash() == nil || !bytes.Equal(c.kept.hash(), c.file.hash())
		}
	})
	for i, hit := range order {
		if isDoubtful[i] {
			s.gap(doubtfulCopies)
		} else {
			confirmed = append(confirmed, hit)
		}
	}
	return confirmed
}

// eachAtOnce is for work that waits for the source, and so takes none of the user's turns.
func eachAtOnce(n int, work func(i int)) {
	const most = 8
	var group errgroup.Group
	group.SetLimit(most)
	for i := range n {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// byAge takes the shorter path for the older, as that of a copy tends to have something added.
func byAge(a, b *witness) int {
	return cmp.Or(cmp.Compare(a.stat.Modified, b.stat.Modified), cmp.Compare(len(a.path), len(b.path)), strings.Compare(a.path, b.path))
}

// mayBeOneFile reports whether nothing proves that two names are different files. Numbers prove that
// only within one mount: a share may be reached again by another protocol, or be a folder of this very
// machine. Then only the times can tell, which a server may round.
func mayBeOneFile(a, b *witness) bool {
	const coarsest = 2 * time.Second
	x, y := a.stat, b.stat
	switch {
	case a.object == b.object:
		return true
	case x.Device == y.Device && x.Inode != 0 && y.Inode != 0:
		return x.Inode == y.Inode
	case a.hasServer || b.hasServer:
		return time.Duration(x.Modified-y.Modified).Abs() <= coarsest
	}
	return x.Device != y.Device && x.Modified == y.Modified && x.Changed == y.Changed
}
