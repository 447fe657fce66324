package office

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"unicode/utf16"

	"dowsefs/index/internal/extract/document"
)

// record is one of a binary part of a workbook, with the names of [MS-XLSB].
type record struct {
	kind int
	document.Cursor
}

var errRecord = errors.New("a record is shorter than its fields, or longer than any")

// records shows each record of a part to visit, which may not keep its bytes.
func (c *container) records(name string, visit func(*record) error) error {
	return c.read(name, func(content io.Reader) error {
		in := bufio.NewReader(content)
		var body bytes.Buffer
		for {
			kind, err := binary.ReadUvarint(in)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			size, err := binary.ReadUvarint(in)
			if err != nil || size > maxToken {
				return errors.Join(errRecord, err)
			}
			body.Reset()
			_, err = io.CopyN(&body, in, int64(size))
			if err != nil {
				return err
			}
			r := &record{int(kind), document.Cursor{Rest: body.Bytes()}}
			err = visit(r)
			if err != nil {
				return err
			}
			if r.Short {
				return errRecord
			}
		}
	})
}

func (r *record) small(size uint32) int {
	var n [2]byte
	copy(n[:], r.Take(size))
	return int(binary.LittleEndian.Uint16(n[:]))
}

func (r *record) float() float64 {
	low := r.Number()
	high := r.Number()
	return math.Float64frombits(uint64(high)<<32 | uint64(low))
}

// text reads an XLWideString, which may be null.
func (r *record) text() string {
	count := r.Number()
	if count == math.MaxUint32 {
		return ""
	}
	data := r.Take(2 * min(count, maxToken))
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// richText reads a RichStr, whose formats and phonetic reading follow its text.
func (r *record) richText() string {
	r.Take(1)
	return r.text()
}
