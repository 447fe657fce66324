package segments

import (
	"bytes"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
)

// Build returns the segment of a builder that has some documents. The builder has to be reset then.
func (b *Builder) Build() (*Built, error) {
	size := len(b.stored) + 4*len(b.postings) + 12*len(b.terms) + 2*len(b.text) + 64*len(b.documents) + 4<<10
	w := &writer{out: make([]byte, 0, size), transducer: new(bytes.Buffer), documents: len(b.documents)}
	at, err := w.writeSegment(b)
	if err != nil {
		return nil, err
	}
	crc := crc32.ChecksumIEEE(w.out)
	built, err := zap.InitSegmentBase(w.out, crc, chunkMode, uint64(w.documents), at.stored, at.fields, nil, new(segment.Stats))
	return &Built{built, w.offset(), b.documents[0].id}, err
}

func (b *Builder) eachDocument(yield func(id, value []byte) bool) {
	from := 0
	for _, d := range b.documents {
		if !yield([]byte(d.id), b.stored[from:d.stored]) {
			return
		}
		from = d.stored
	}
}

func (b *Builder) termsOf(field string) iter.Seq2[[]byte, []posting] {
	if field == idField {
		return b.eachID
	}
	return b.eachTerm
}

func (b *Builder) eachID(yield func([]byte, []posting) bool) {
	numbers := make([]int, len(b.documents))
	for i := range numbers {
		numbers[i] = i
	}
	slices.SortFunc(numbers, func(x, y int) int { return strings.Compare(b.documents[x].id, b.documents[y].id) })
	for _, number := range numbers {
		if !yield([]byte(b.documents[number].id), []posting{postingOf(number, 1)}) {
			return
		}
	}
}

func (b *Builder) eachTerm(yield func([]byte, []posting) bool) {
	order := b.sortedTerms()
	inverted, from := b.invert(order), uint32(0)
	for _, k := range order {
		t := &b.terms[k.number]
		if !yield(b.textOf(t), inverted[from:t.documents]) {
			return
		}
		from = t.documents
	}
}
