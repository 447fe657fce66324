package outline

import (
	"cmp"
	"slices"
)

// Digest is the BLAKE3 hash of a PDF or a picture, wherever that lies.
type Digest [32]byte

// Form says how a scanned page is given to OCR. The numbers are stored in every index.
type Form uint8

// The forms. OCR does not take the last two.
const (
	PDFPage Form = iota
	Picture
	HugePicture
	OddPicture
)

// Lack says how much a PDF lacks without OCR. The numbers are stored in every index.
type Lack uint8

// The lacks, each worse than the one before.
const (
	LacksLittle Lack = iota
	LacksLetters
	LacksPages
	LacksAll
)

// Original is a PDF or a picture that has pages for OCR.
type Original struct {
	Digest Digest
	Size   int64
}

// ScannedPage is a page for OCR, and the stretch of the text that OCR has given it so far.
type ScannedPage struct {
	Original
	// Locator leads to the original, and is empty for the file itself.
	Locator Locator
	// Number counts from 1.
	Number     uint32
	Form       Form
	At, Length int64
}

// The keys of a Scan follow its length, page, form and size.
const scanNumbers = 4

// Numbers returns those of the page's mark. The locator starts at the part around it.
func (p ScannedPage) Numbers() []uint64 {
	return append([]uint64{uint64(p.Length), uint64(p.Number), uint64(p.Form), uint64(p.Size)}, p.Locator...)
}

func (m Mark) scannedPage(inside *Part) ScannedPage {
	p := ScannedPage{At: m.At, Length: int64(uint32(m.number(0))), Number: uint32(m.number(1)), Form: Form(m.number(2))}
	p.Size = int64(m.number(3))
	p.Locator = append(inside.Locator(), m.Numbers[min(scanNumbers, len(m.Numbers)):]...)
	copy(p.Digest[:], m.Text)
	return p
}

// WithLengths returns the outline of a text whose scanned pages have been given other lengths.
func WithLengths(stored []byte, lengths []int64) (changed []byte) {
	var at, growth int64
	for m := range Marks(stored) {
		distance := max(m.At-at+growth, 0)
		at, growth = m.At, 0
		if m.Kind == Scan && len(m.Numbers) > 0 {
			growth = lengths[0] - int64(m.Numbers[0])
			m.Numbers[0] = uint64(lengths[0])
		}
		if m.Kind == Scan {
			lengths = lengths[1:]
		}
		changed = Append(changed, distance, m.Kind, string(m.Text), m.Numbers...)
	}
	return changed
}

// Scans sums up the scanned pages of a text.
type Scans struct {
	// Pages counts them, and Read those that OCR has had.
	Pages, Read uint32
	Lack        Lack
	// Languages are those that OCR has read all of them in, or "" if it has not had them all.
	Languages string
	// Problem says why it could not read one.
	Problem string
}

// severalSets stands for the languages of pages that were not all read in the same.
const severalSets = "several sets of languages"

// Plus returns the sum of two texts.
func (s Scans) Plus(other Scans) Scans {
	switch {
	case s.Pages == 0 || other.Pages > 0 && other.Languages == "":
		s.Languages = other.Languages
	case other.Pages > 0 && s.Languages != "" && s.Languages != other.Languages:
		s.Languages = severalSets
	}
	return Scans{s.Pages + other.Pages, s.Read + other.Read, max(s.Lack, other.Lack), s.Languages, cmp.Or(s.Problem, other.Problem)}
}

// Await reports whether some pages are not read in these languages. Without any, a reading in others will do.
func (s Scans) Await(languages string) bool {
	return s.Pages > 0 && (s.Languages == "" || languages != "" && s.Languages != languages)
}

// Originals returns the digests of those that the scanned pages are from.
func (o *Outline) Originals() (digests []Digest) {
	for _, page := range o.Scanned {
		digests = append(digests, page.Digest)
	}
	return slices.Compact(digests)
}
