package iwa

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"dowsefs/index/internal/extract/document"
)

type cellKind byte

const (
	numberCell   cellKind = 2
	textCell     cellKind = 3
	dateCell     cellKind = 5
	boolCell     cellKind = 6
	durationCell cellKind = 7
	richTextCell cellKind = 9
	currencyCell cellKind = 10
)

// cell is a value, or the result of a formula. It is stored as a version, a kind, flags, and then
// a field for each flag that is set.
type cell struct {
	kind            cellKind
	number, seconds float64
	// These are keys in the table's lists.
	text, richText, format uint32
	// isOld is set before version 5, which has a list of formats of its own.
	isOld bool
}

func parseCell(data []byte) (c cell, _ error) {
	const newest = 5
	if len(data) < 8 {
		return c, errors.New("a cell lies outside its row")
	}
	f := &fields{Cursor: document.Cursor{Rest: data}}
	switch version := data[0]; {
	case version < newest:
		c = f.oldCell(version)
	case version == newest:
		c = f.newCell()
	default:
		return c, fmt.Errorf("a cell has version %d", version)
	}
	if f.Short {
		return c, errors.New("a cell is cut short")
	}
	return c, nil
}

// fields reads those of a cell, each if its flag is set.
type fields struct {
	document.Cursor
	flags uint32
}

func (f *fields) key(flag uint32) uint32 {
	if f.flags&flag == 0 {
		return 0
	}
	return f.Number()
}

func (f *fields) float(flag uint32) float64 {
	low := f.key(flag)
	high := f.key(flag)
	return math.Float64frombits(uint64(high)<<32 | uint64(low))
}

func (f *fields) skipKeys(flags uint32) { f.Take(4 * uint32(bits.OnesCount32(f.flags&flags))) }

func (f *fields) newCell() (c cell) {
	const decimal, double, seconds, text, richText, stylesAndFormulas = 0x1, 0x2, 0x4, 0x8, 0x10, 0x1fe0
	const numberFormat, currencyFormat, dateFormat = 0x2000, 0x4000, 0x8000
	c.kind = cellKind(f.Take(8)[1])
	f.flags = f.Number()
	if f.flags&decimal != 0 {
		c.number = decimal128(f.Take(16))
	}
	if f.flags&double != 0 {
		c.number = f.float(double)
	}
	c.seconds = f.float(seconds)
	c.text = f.key(text)
	c.richText = f.key(richText)
	f.skipKeys(stylesAndFormulas)
	c.format = f.key(numberFormat)
	asCurrency := f.key(currencyFormat)
	asDate := f.key(dateFormat)
	switch c.kind {
	case currencyCell:
		c.format = asCurrency
	case dateCell:
		c.format = asDate
	}
	return c
}

func (f *fields) oldCell(version byte) cell {
	const styles, format, formulas, richText, notes, text, double, seconds = 0xc82, 0x4, 0x108, 0x200, 0x3000, 0x10, 0x20, 0x40
	header := f.Take(4)
	c := cell{kind: cellKind(header[2]), isOld: true}
	if version == 4 {
		c.kind = cellKind(header[1])
	}
	f.flags = f.Number()
	if version > 1 {
		f.Take(4)
	}
	f.skipKeys(styles)
	c.format = f.key(format)
	f.skipKeys(formulas)
	c.richText = f.key(richText)
	f.skipKeys(notes)
	c.text = f.key(text)
	c.number = f.float(double)
	c.seconds = f.float(seconds)
	return c
}

// decimal128 reads IEEE 754's binary form: from the top a sign, 14 bits of exponent and 113 of significand.
func decimal128(data []byte) float64 {
	const bias = 6176
	if len(data) < 16 {
		return 0
	}
	top := binary.LittleEndian.Uint16(data[14:])
	significand := slices.Clone(data[:15])
	significand[14] &= 1
	slices.Reverse(significand)
	exponent := int(top>>1&0x3fff) - bias
	// Beyond the range of a float this gives infinity, which has no text.
	value, _ := strconv.ParseFloat(new(big.Int).SetBytes(significand).String()+"e"+strconv.Itoa(exponent), 64)
	if top>>15 != 0 {
		return -value
	}
	return value
}
