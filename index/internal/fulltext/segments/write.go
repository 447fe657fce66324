package segments

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zap "github.com/blevesearch/zapx/v17"
)

// A segment is, in this order and with numbers as varints unless said:
//
//   - each document's stored values, then the offsets of those in 64 bits, then 0 nested documents;
//   - for each field, the postings of its terms, a transducer from each term to the offset of its
//     postings, and a header that leads to that;
//   - each field's name, options and header, then the offsets of those in 64 bits.
//
// Bleve adds a footer when it writes the segment to a file.

// chunkMode says that a term's counts are cut into a chunk for every 1,024 of its documents.
const chunkMode, chunkPostings = 1026, 1024

type writer struct {
	out       []byte
	documents int
	// singles has the offsets of lists with one posting and a low count, which all such terms share.
	singles [][8]uint32
	// ones is that of the counts for a short list whose every count is 1, which all such terms share.
	ones uint64
}

func (w *writer) offset() uint64 { return uint64(len(w.out)) }

func (w *writer) numbers(numbers ...uint64) {
	for _, n := range numbers {
		w.out = binary.AppendUvarint(w.out, n)
	}
}

// Build returns the segment of a builder that has some documents. The builder has to be reset then.
func (b *Builder) Build() (*Built, error) {
	size := len(b.stored) + 4*len(b.postings) + 12*len(b.terms) + 2*len(b.text) + 64*len(b.documents) + 4<<10
	w := &writer{out: make([]byte, 0, size), documents: len(b.documents), singles: make([][8]uint32, len(b.documents))}
	storedAt := b.writeStored(w)
	w.writeOnes()
	ids, err := w.writeField(b.eachID)
	if err != nil {
		return nil, err
	}
	texts, err := w.writeField(b.eachTerm)
	if err != nil {
		return nil, err
	}
	fieldsAt := w.writeNames(map[string]uint64{"_id": ids, Field: texts})
	crc := crc32.ChecksumIEEE(w.out)
	built, err := zap.InitSegmentBase(w.out, crc, chunkMode, uint64(w.documents), storedAt, fieldsAt, nil, new(segment.Stats))
	return &Built{built, w.offset(), b.documents[0].id}, err
}

// writeStored returns where the offsets are.
func (b *Builder) writeStored(w *writer) uint64 {
	const field, kind, start, positions = 1, 't', 0, 0
	offsets, from := make([]uint64, len(b.documents)), 0
	var header, block []byte
	for i, d := range b.documents {
		value := b.stored[from:d.stored]
		offsets[i], from = w.offset(), d.stored
		header = header[:0]
		for _, n := range []int{len(d.id), field, kind, start, len(value), positions} {
			header = binary.AppendUvarint(header, uint64(n))
		}
		block = appendSnappyHead(append(block[:0], d.id...), len(value))
		w.numbers(uint64(len(header)), uint64(len(block)+len(value)))
		w.out = append(append(append(w.out, header...), block...), value...)
	}
	at := w.offset()
	for _, offset := range offsets {
		w.out = binary.BigEndian.AppendUint64(w.out, offset)
	}
	w.numbers(0)
	return at
}

// appendSnappyHead starts a Snappy block that is one literal. The values are filters, which do not compress.
func appendSnappyHead(block []byte, size int) []byte {
	const literalOf32Bits = 63 << 2
	block = binary.AppendUvarint(block, uint64(size))
	if size == 0 {
		return block
	}
	return binary.LittleEndian.AppendUint32(append(block, literalOf32Bits), uint32(size-1))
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

// writeField takes the terms in order, and returns where the field's header is.
func (w *writer) writeField(terms func(yield func([]byte, []posting) bool)) (uint64, error) {
	var transducer bytes.Buffer
	// Like Bleve, it shares no endings, for which the look-ups would take most of the time.
	dictionary, err := vellum.New(&transducer, &vellum.BuilderOpts{Encoder: 1, RegistryMRUSize: 1})
	if err != nil {
		return 0, err
	}
	for text, postings := range terms {
		if err := dictionary.Insert(text, w.listOf(postings)); err != nil {
			return 0, err
		}
	}
	if err := dictionary.Close(); err != nil {
		return 0, err
	}
	dictionaryAt := w.offset()
	w.numbers(uint64(transducer.Len()))
	w.out = append(w.out, transducer.Bytes()...)
	const noDocValues = math.MaxUint64
	headerAt := w.offset()
	w.numbers(noDocValues, noDocValues, dictionaryAt)
	return headerAt, nil
}

// writeNames returns where the offsets are.
func (w *writer) writeNames(headers map[string]uint64) uint64 {
	var offsets []uint64
	for _, name := range []string{"_id", Field} {
		const sections = 1
		offsets = append(offsets, w.offset())
		w.numbers(uint64(len(name)))
		w.out = append(w.out, name...)
		w.numbers(uint64(index.IndexField|index.StoreField), sections)
		w.out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(w.out, zap.SectionInvertedTextIndex), headers[name])
	}
	at := w.offset()
	w.numbers(uint64(len(offsets)))
	for _, offset := range offsets {
		w.out = binary.BigEndian.AppendUint64(w.out, offset)
	}
	return at
}
