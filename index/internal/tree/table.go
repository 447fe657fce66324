package tree

import "iter"

// table is a hash table of numbers from 1 up, whose keys live elsewhere. Chains
// run through a column, so it costs about four bytes a member.
type table struct {
	hash        func(member uint32) uint64
	heads, next column
	count       int
}

// longestMean is the mean length of a chain at which the table doubles.
const longestMean = 2

func newTable(hash func(uint32) uint64) table {
	return table{hash: hash, heads: make(column, 1)}
}

// bucket keeps keys that follow one another together, as new inodes and names do.
func (t *table) bucket(hash uint64) uint32 {
	const golden, run = 0x9e3779b97f4a7c15, 64
	return uint32(hash/run*golden>>32+hash%run) & uint32(len(t.heads)*pageSize-1)
}

// chain yields every member that may have this hash.
func (t *table) chain(hash uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for m := uint32(t.heads.get(t.bucket(hash))); m != 0 && yield(m); {
			m = uint32(t.next.get(m))
		}
	}
}

func (t *table) add(member uint32) {
	t.count++
	if t.count > longestMean*pageSize*len(t.heads) {
		t.grow()
	}
	t.link(member)
}

func (t *table) grow() {
	old := t.heads
	t.heads = make(column, 2*len(old))
	for bucket := range uint32(len(old) * pageSize) {
		for m := uint32(old.get(bucket)); m != 0; {
			following := uint32(t.next.get(m))
			t.link(m)
			m = following
		}
	}
}

func (t *table) link(member uint32) {
	bucket := t.bucket(t.hash(member))
	t.next.set(member, t.heads.get(bucket))
	t.heads.set(bucket, uint64(member))
}

// remove takes out a member whose key has not changed since it was added.
func (t *table) remove(member uint32) {
	holder, at := &t.heads, t.bucket(t.hash(member))
	for uint32(holder.get(at)) != member {
		holder, at = &t.next, uint32(holder.get(at))
	}
	holder.set(at, t.next.get(member))
	t.count--
}
