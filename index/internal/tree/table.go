package tree

import "iter"

// table is a hash table of numbers from 1 up, whose keys live elsewhere. Chains
// run through a column, so it costs about eight bytes a member.
type table struct {
	hash  func(member uint32) uint64
	heads []uint32
	next  []uint32
	count int
}

func newTable(hash func(uint32) uint64) table {
	return table{hash: hash, heads: make([]uint32, 256)}
}

func (t *table) head(hash uint64) *uint32 {
	const golden = 0x9e3779b97f4a7c15
	return &t.heads[(hash*golden>>32)&uint64(len(t.heads)-1)]
}

// chain yields every member that may have this hash.
func (t *table) chain(hash uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for m := *t.head(hash); m != 0 && yield(m); {
			m = t.next[m]
		}
	}
}

func (t *table) add(member uint32) {
	for int(member) >= len(t.next) {
		t.next = append(t.next, 0)
	}
	if t.count++; t.count > len(t.heads) {
		old := t.heads
		t.heads = make([]uint32, 2*len(old))
		for _, m := range old {
			for m != 0 {
				following := t.next[m]
				t.link(m)
				m = following
			}
		}
	}
	t.link(member)
}

func (t *table) link(member uint32) {
	head := t.head(t.hash(member))
	t.next[member], *head = *head, member
}

// remove takes out a member whose key has not changed since it was added.
func (t *table) remove(member uint32) {
	at := t.head(t.hash(member))
	for *at != member {
		at = &t.next[*at]
	}
	*at = t.next[member]
	t.count--
}
