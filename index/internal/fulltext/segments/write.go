package segments

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"math"

	index "github.com/blevesearch/bleve_index_api"
	"github.com/blevesearch/vellum"
	zap "github.com/blevesearch/zapx/v17"
)

// A segment is, in this order and with numbers as varints unless said:
//
//   - each document's stored values, then the offsets of those in 64 bits, then 0 nested documents;
//   - for each field, the postings of its terms, a transducer from each term to the offset of its
//     postings, and a header that leads to that;
//   - each field's name, options and header, then the offsets of those in 64 bits;
//   - in a file, a footer.

// chunkMode says that a term's counts are cut into a chunk for every 1,024 of its documents.
const chunkMode, chunkPostings = 1026, 1024

const idField = "_id"

// material is what a segment is written from. What it yields is valid until it yields again.
type material interface {
	// eachDocument yields ids and values.
	eachDocument(yield func(id, value []byte) bool)
	// termsOf yields the terms of a field in order, with their postings.
	termsOf(field string) iter.Seq2[[]byte, []posting]
}

// spool gives back what was written to it, first in, first out.
type spool interface {
	io.ReadWriter
	Len() int
}

type writer struct {
	// out has what follows the bytes that have gone to the file. Without a file, it has the whole segment.
	out   []byte
	file  io.Writer
	filed uint64
	crc   uint32
	err   error
	// transducer holds that of a field until the postings before it are written.
	transducer spool

	documents int
	// singles has the offsets of lists with one posting and a low count, which all such terms share.
	singles [][8]uint32
	// ones is that of the counts for a short list whose every count is 1, which all such terms share.
	ones uint64
}

func (w *writer) offset() uint64 { return w.filed + uint64(len(w.out)) }

func (w *writer) numbers(numbers ...uint64) {
	for _, n := range numbers {
		w.out = binary.AppendUvarint(w.out, n)
	}
}

// Write implements [io.Writer].
func (w *writer) Write(p []byte) (int, error) {
	w.out = append(w.out, p...)
	w.spill()
	return len(p), w.err
}

// spill flushes, if there is a file and enough for it.
func (w *writer) spill() {
	const worthwhile = 1 << 20
	if w.file != nil && len(w.out) >= worthwhile {
		w.flush()
	}
}

func (w *writer) flush() {
	if w.err == nil {
		_, w.err = w.file.Write(w.out)
	}
	w.crc = crc32.Update(w.crc, crc32.IEEETable, w.out)
	w.filed, w.out = w.offset(), w.out[:0]
}

// tables says where the two tables of offsets are.
type tables struct{ stored, fields uint64 }

func (w *writer) writeSegment(m material) (tables, error) {
	w.singles = make([][8]uint32, w.documents)
	storedAt := w.writeStored(m)
	w.writeOnes()
	headers := map[string]uint64{}
	for _, field := range []string{idField, Field} {
		header, err := w.writeField(m.termsOf(field))
		if err != nil {
			return tables{}, err
		}
		headers[field] = header
	}
	return tables{storedAt, w.writeNames(headers)}, w.err
}

// writeStored returns where the offsets are.
func (w *writer) writeStored(m material) uint64 {
	const field, kind, start, positions = 1, 't', 0, 0
	offsets := make([]uint64, 0, w.documents)
	var header, block []byte
	for id, value := range m.eachDocument {
		offsets, header = append(offsets, w.offset()), header[:0]
		for _, n := range []int{len(id), field, kind, start, len(value), positions} {
			header = binary.AppendUvarint(header, uint64(n))
		}
		block = appendSnappyHead(append(block[:0], id...), len(value))
		w.numbers(uint64(len(header)), uint64(len(block)+len(value)))
		w.out = append(append(append(w.out, header...), block...), value...)
		w.spill()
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

// writeField returns where the field's header is.
func (w *writer) writeField(terms iter.Seq2[[]byte, []posting]) (uint64, error) {
	// Like Bleve, it shares no endings, for which the look-ups would take most of the time.
	dictionary, err := vellum.New(w.transducer, &vellum.BuilderOpts{Encoder: 1, RegistryMRUSize: 1})
	if err != nil {
		return 0, err
	}
	for text, postings := range terms {
		if err := dictionary.Insert(text, w.listOf(postings)); err != nil {
			return 0, err
		}
		w.spill()
		if w.err != nil {
			return 0, w.err
		}
	}
	if err := dictionary.Close(); err != nil {
		return 0, err
	}
	dictionaryAt := w.offset()
	w.numbers(uint64(w.transducer.Len()))
	if _, err := io.Copy(w, w.transducer); err != nil {
		return 0, err
	}
	const noDocValues = math.MaxUint64
	headerAt := w.offset()
	w.numbers(noDocValues, noDocValues, dictionaryAt)
	return headerAt, nil
}

// writeNames returns where the offsets are.
func (w *writer) writeNames(headers map[string]uint64) uint64 {
	var offsets []uint64
	for _, name := range []string{idField, Field} {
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

// writeFooter ends a file. Its numbers have a fixed size, and the last is the checksum of all before it.
func (w *writer) writeFooter(at tables) error {
	const noCipher = 0
	w.out = binary.BigEndian.AppendUint32(w.out, noCipher)
	for _, n := range []uint64{uint64(w.documents), at.stored, at.fields} {
		w.out = binary.BigEndian.AppendUint64(w.out, n)
	}
	w.out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(w.out, chunkMode), zap.Version)
	w.flush()
	w.out = binary.BigEndian.AppendUint32(w.out, w.crc)
	w.flush()
	return w.err
}
