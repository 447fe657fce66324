package segments

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// union is the [material] of a merge: the live documents of some segments, one segment after another.
// After an error it yields no more.
type union struct {
	segments []segment.Segment
	deleted  []*roaring.Bitmap
	// numbers has the new number of each document of each segment, or gone.
	numbers   [][]uint64
	documents int

	closed <-chan struct{}
	// read is about how many bytes were read since pages were last unmapped.
	read int
	err  error
}

const gone = math.MaxUint64

func newUnion(segments []segment.Segment, deleted []*roaring.Bitmap, closed <-chan struct{}) *union {
	u := &union{segments: segments, deleted: deleted, closed: closed}
	for i, s := range segments {
		numbers := slices.Repeat([]uint64{gone}, int(s.Count()))
		for old := range numbers {
			if deleted[i] == nil || !deleted[i].ContainsInt(old) {
				numbers[old] = uint64(u.documents)
				u.documents++
			}
		}
		u.numbers = append(u.numbers, numbers)
	}
	return u
}

func (u *union) fail(err error) { u.err = cmp.Or(u.err, err) }

// noteRead ends the merge if the index is closing, and now and then unmaps the pages that were read.
func (u *union) noteRead(size int) {
	select {
	case <-u.closed:
		u.fail(segment.ErrClosed)
	default:
	}
	const interval = 4 << 20
	if u.read += size; u.read < interval {
		return
	}
	u.read = 0
	for _, s := range u.segments {
		Unmap(s)
	}
}

func (u *union) eachDocument(yield func(id, value []byte) bool) {
	var id, value []byte
	take := func(field string, _ byte, stored []byte, _ []uint64) bool {
		if field == idField {
			id = append(id, stored...)
		} else {
			value = append(value, stored...)
		}
		return true
	}
	for i, s := range u.segments {
		for old, number := range u.numbers[i] {
			if number == gone {
				continue
			}
			id, value = id[:0], value[:0]
			u.fail(s.VisitStoredFields(uint64(old), take))
			u.noteRead(len(id) + len(value))
			if u.err != nil || !yield(id, value) {
				return
			}
		}
	}
}

// cursor goes through the terms of a field in one segment.
type cursor struct {
	segment    int
	dictionary segment.TermDictionary
	terms      segment.DictionaryIterator
	term       string
	isDone     bool
	// These two are kept for reuse.
	list     segment.PostingsList
	postings segment.PostingsIterator
}

func (u *union) cursorsOf(field string) (cursors []*cursor) {
	for i, s := range u.segments {
		dictionary, err := s.Dictionary(field)
		if err != nil {
			u.fail(err)
			return nil
		}
		c := &cursor{segment: i, dictionary: dictionary, terms: Terms(dictionary, nil, nil, nil)}
		u.advance(c)
		cursors = append(cursors, c)
	}
	return cursors
}

func (u *union) advance(c *cursor) {
	entry, err := c.terms.Next()
	u.fail(err)
	if c.isDone = entry == nil; !c.isDone {
		c.term = entry.Term
	}
}

func (u *union) termsOf(field string) iter.Seq2[[]byte, []posting] {
	return func(yield func([]byte, []posting) bool) {
		var term []byte
		var postings []posting
		for cursors := u.cursorsOf(field); u.err == nil; {
			cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.isDone })
			if len(cursors) == 0 {
				return
			}
			first := slices.MinFunc(cursors, func(x, y *cursor) int { return cmp.Compare(x.term, y.term) }).term
			term, postings = append(term[:0], first...), postings[:0]
			for _, c := range cursors {
				if c.term == first {
					postings = u.appendPostings(postings, c, term)
					u.advance(c)
				}
			}
			u.noteRead(2*len(term) + 4*len(postings))
			if len(postings) > 0 && !yield(term, postings) {
				return
			}
		}
	}
}

func (u *union) appendPostings(postings []posting, c *cursor, term []byte) []posting {
	list, err := c.dictionary.PostingsList(term, u.deleted[c.segment], c.list)
	if err != nil {
		u.fail(err)
		return postings
	}
	c.list, c.postings = list, list.Iterator(true, false, false, c.postings)
	for {
		p, err := c.postings.Next()
		if err != nil || p == nil {
			u.fail(err)
			return postings
		}
		postings = append(postings, postingOf(int(u.numbers[c.segment][p.Number()]), uint8(min(p.Frequency(), math.MaxUint8))))
	}
}
