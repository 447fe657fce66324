package index

import (
	"fmt"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// outgoing is an entry as the tree has it. Its Hash and Owners take a look-up each.
type outgoing struct {
	cluster.Entry
	owner  uint32
	hashed bool
}

func (ix *Index) outgoing(id tree.ID) outgoing {
	e := ix.tree.Get(id)
	o := outgoing{owner: e.Owner, hashed: ix.hashedDoc(id) != 0, Entry: cluster.Entry{
		Path: []byte(ix.tree.Path(tree.Root, id)), ID: e.Serial, Kind: e.Kind, Size: e.Size, Modified: e.Modified,
		Tags: splitTags(ix.tree.Tags(e.Tags)), Empty: ix.isEmpty(id), MIME: ix.tree.Note(e.Note).MIME, Doc: e.Doc,
	}}
	if e.Kind == query.File {
		o.Object = ix.object(id)
	}
	o.Sum = digestOf(fmt.Appendln(nil, o.ID, o.Kind, o.Size, o.Modified, o.Empty, o.Doc, o.Object, o.owner, o.hashed, o.MIME, o.Tags)) >> 11
	return o
}

// compareEntries calls put with each entry at the touched places that the cluster may
// have otherwise, and remove with each that it should not have. What changes meanwhile
// is touched again.
func (ix *Index) compareEntries(s *session, touched map[string]bool, put func(outgoing) error, remove func(cluster.Key) error) error {
	ids, tops, gone := ix.touchedEntries(touched)
	sums, err := s.cluster.Sums(s.ctx, tops)
	if err != nil {
		return err
	}
	for _, path := range gone {
		sums[cluster.KeyOf(path)] = 0
	}
	var some []outgoing
	for next := uint(0); ; {
		var chunk []uint
		if next, chunk = ids.NextSetMany(next, make([]uint, 500)); len(chunk) == 0 {
			break
		}
		next, some = next+1, some[:0]
		ix.mu.RLock()
		for _, i := range chunk {
			if id := tree.ID(i); id != tree.Root && ix.tree.Live(id) {
				some = append(some, ix.outgoing(id))
			}
		}
		ix.mu.RUnlock()
		for _, e := range some {
			key := cluster.KeyOf(string(e.Path))
			sum := sums[key]
			if delete(sums, key); sum != e.Sum {
				if err := put(e); err != nil {
					return err
				}
			}
		}
	}
	for key := range sums {
		if err := remove(key); err != nil {
			return err
		}
	}
	return nil
}

// touchedEntries includes the folders above each place, whose sizes it is part of.
func (ix *Index) touchedEntries(touched map[string]bool) (ids *bitset.BitSet, tops, gone []string) {
	// The catalog may be told of a change before the tree.
	ix.writer.Lock()
	defer ix.writer.Unlock()
	ids = ix.tree.NewSet()
	seen := map[string]bool{"": true}
	for path, below := range touched {
		id := ix.tree.Find(path)
		if below {
			tops = append(tops, path)
		} else if id == 0 {
			gone = append(gone, path)
		}
		if id != 0 {
			for inside := range ix.tree.Walk(id) {
				if ids.Set(uint(inside)); !below {
					break
				}
			}
		}
		for path, _ = walker.Split(path); !seen[path]; path, _ = walker.Split(path) {
			seen[path] = true
			ids.Set(uint(ix.tree.Find(path)))
		}
	}
	return ids, tops, gone
}
