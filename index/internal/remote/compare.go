package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
	"dowsefs/internal/xdgtags"
	"dowsefs/query"
	"dowsefs/walker"
)

// outgoing is an entry as the tree has it. Its Hash and Owners take a look-up each.
type outgoing struct {
	cluster.Entry
	owner    uint32
	isHashed bool
}

func outgoingOf(v *model.View, id tree.ID) outgoing {
	e := v.Get(id)
	o := outgoing{owner: e.Owner, isHashed: v.HashedDoc(id) != 0, Entry: cluster.Entry{
		Path: []byte(v.PathOf(id)), ID: e.Serial, Kind: e.Kind, Size: e.Size, Modified: e.Modified,
		Tags: xdgtags.Split(v.Tags(e.Tags)), Empty: v.IsEmpty(id), MIME: v.Note(e.Note).MIME, Doc: e.Doc,
		Problem: v.IsTroubled(id), Scan: v.Details(id).Scans.Pages > 0,
	}}
	if e.Kind == query.File {
		o.Object = v.Object(id)
	}
	// The format decides how its name is folded.
	o.Sum = cluster.Digest(fmt.Appendln(nil, folder.Format,
		o.ID, o.Kind, o.Size, o.Modified, o.Empty, o.Doc, o.Object, o.owner, o.isHashed, o.MIME, o.Tags, o.Problem, o.Scan)) >> 11
	return o
}

// compare calls put with each entry at the touched places that the cluster may have otherwise, and
// remove with each that it should not have. What changes meanwhile is touched again.
func (p *Publisher) compare(
	ctx context.Context, source *cluster.Source, touched map[string]bool,
	put func(outgoing) error, remove func(cluster.Key) error,
) error {
	const atOnce = 500
	v := p.Model.View()
	ids, tops, gone := touchedEntries(v, touched)
	v.Close()
	sums, err := source.Sums(ctx, tops)
	if err != nil {
		return err
	}
	for _, path := range gone {
		sums[cluster.KeyOf(path)] = 0
	}
	for some := range slices.Chunk(slices.Collect(ids.EachSet()), atOnce) {
		for _, e := range p.outgoing(some) {
			key := cluster.KeyOf(string(e.Path))
			if sums[key] != e.Sum {
				err = put(e)
			}
			if err != nil {
				return err
			}
			delete(sums, key)
		}
	}
	for key := range sums {
		if err := remove(key); err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) outgoing(ids []uint) (entries []outgoing) {
	v := p.Model.View()
	defer v.Close()
	for _, i := range ids {
		if id := tree.ID(i); id != tree.Root && v.Live(id) {
			entries = append(entries, outgoingOf(v, id))
		}
	}
	return entries
}

// touchedEntries includes the folders above each place, whose sizes it is part of.
func touchedEntries(v *model.View, touched map[string]bool) (ids *bitset.BitSet, tops, gone []string) {
	ids = v.NewSet()
	seen := map[string]bool{"": true}
	for path, below := range touched {
		id := v.Find(path)
		ids.Set(uint(id))
		if below {
			tops = append(tops, path)
			for inside := range v.Walk(id) {
				ids.Set(uint(inside))
			}
		} else if id == 0 {
			gone = append(gone, path)
		}
		for path, _ = walker.Split(path); !seen[path]; path, _ = walker.Split(path) {
			seen[path] = true
			ids.Set(uint(v.Find(path)))
		}
	}
	return ids, tops, gone
}

// Difference is an entry that the cluster has otherwise than the model: at a Path, or else one
// with a Key that it should not have.
type Difference struct {
	Path string
	Key  cluster.Key
}

// Verify compares the entries in a scope. It keeps what differs twice running, as the rest was on
// its way. An entry that the cluster rejected is a listed problem, and no difference.
func (p *Publisher) Verify(ctx context.Context, source *cluster.Source, scope string) ([]Difference, error) {
	first, err := p.differences(ctx, source, scope)
	if err != nil || len(first) == 0 {
		return nil, err
	}
	isLasting := map[Difference]bool{}
	for _, d := range first {
		isLasting[d] = true
	}
	second, err := p.differences(ctx, source, scope)
	return slices.DeleteFunc(second, func(d Difference) bool { return !isLasting[d] }), err
}

func (p *Publisher) differences(ctx context.Context, source *cluster.Source, scope string) ([]Difference, error) {
	patient, cancel := p.Contents.UntilHopeless(ctx, time.Now())
	defer cancel()
	if err := p.flush(patient); err != nil {
		return nil, err
	}
	var found []Difference
	rejected := p.rejectedEntries()
	err := p.compare(ctx, source, map[string]bool{scope: true}, func(e outgoing) error {
		_, inside := walker.Below(scope, string(e.Path))
		if inside && rejected[e.ID] == "" {
			found = append(found, Difference{Path: string(e.Path)})
		}
		return nil
	}, func(key cluster.Key) error {
		found = append(found, Difference{Key: key})
		return nil
	})
	return found, err
}
