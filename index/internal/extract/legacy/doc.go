package legacy

import (
	"cmp"
	"fmt"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// Doc reads a document of Word for Windows, from version 1 to 2003.
func Doc(d *document.Document) error {
	return parse(d, func(s *storage, file block) error { return readWord(s, file, western) })
}

// The signatures with which the main stream starts.
const (
	word1, word2, word6, word97 = 0xa59b, 0xa5db, 0xa5dc, 0xa5ec
	wordForDOS, wordForMac      = 0xbe31, 0x37fe
)

// The places of tables in the FIB's list of them.
const (
	fcPlcfBteChpx = 12
	fcSttbfFfn    = 15
	fcClx         = 33
	fcAtnOwners   = 36
	fcDggInfo     = 50
)

// wordFile is a Word document. Its main stream starts with the FIB, which tells where
// all else is.
type wordFile struct {
	*storage
	main, tables block
	// data is the Data stream, once a picture or a form field has needed it.
	data block
	// version is 2, 6 (also for Word 95) or 8 (from Word 97 on).
	version int
	// page is that of text in single bytes, unless its font has another.
	page      codePage
	fontPages []codePage
}

func readWord(s *storage, main block, system codePage) error {
	const fEncrypted, fWhichTblStm = 0x100, 0x200
	w := &wordFile{storage: s, main: main, tables: main, page: western}
	switch signature, nFib := main.u16(0), main.u16(2); {
	case signature == wordForDOS || signature == wordForMac:
		return TooOld
	case signature == word1 || signature == word2:
		w.version = 2
	// East Asian editions have signatures of their own.
	case signature>>12 != 0xa && signature>>12 != 0x8, nFib < 101, len(main) < 128:
		return fmt.Errorf("no Word signature: %#x", signature)
	case nFib >= 101 && nFib <= 105:
		w.version = 6
	default:
		w.version = 8
	}
	switch flags := main.u16(10); {
	case flags&fEncrypted != 0:
		return document.Encrypted
	case w.version < 8:
		w.readCodePages(system)
	case flags&fWhichTblStm != 0:
		w.tables = s.stream("1Table")
	default:
		w.tables = s.stream("0Table")
	}
	w.text()
	if w.version == 8 {
		for owners := w.table(fcAtnOwners); len(owners) > 0; { // the authors of comments
			var name block
			name, owners = owners.counted()
			s.line(name.unicode(2))
		}
		// After the drawing group, each drawing has a byte before it.
		for rest := w.table(fcDggInfo); len(rest) > 0; rest = rest.from(atomHeader + rest.u32(4) + 1) {
			s.drawing(rest.atom().body)
		}
	}
	return nil
}

func (w *wordFile) table(index int) block {
	switch w.version {
	case 2:
		return w.tables.cut(w.main.u32(88+6*index), w.main.u16(92+6*index))
	case 6:
		return w.tables.cut(w.main.u32(88+8*index), w.main.u32(92+8*index))
	}
	return w.tables.cut(w.main.u32(154+8*index), w.main.u32(158+8*index))
}

// storyEnds returns the positions at which the body, the footnotes, the headers, the
// macros, the comments, the endnotes and the two kinds of text boxes end.
func (w *wordFile) storyEnds() []int {
	at, ends := 76, make([]int, 8)
	if w.version < 8 {
		at = 52
	}
	if w.version == 2 {
		ends = ends[:5]
	}
	end := 0
	for i := range ends {
		end += w.main.u32(at + 4*i)
		ends[i] = end
	}
	return ends
}

// readCodePages finds how the text is encoded before Word 97, which has no one field
// for it: a font's character set decides, then the language, then the system.
func (w *wordFile) readCodePages(system codePage) {
	w.page = cmp.Or(codePage(charset.LanguagePage(w.main.u16(6))), system)
	if chse := w.main.u16(20); chse == 256 {
		w.page = macRoman
	}
	if w.version == 6 {
		for fonts := w.table(fcSttbfFfn).from(2); len(fonts) > 0; fonts = fonts.from(1 + fonts.u8(0)) {
			w.fontPages = append(w.fontPages, fontPage(fonts.u8(4)))
		}
	}
	if len(w.fontPages) > 0 {
		w.page = cmp.Or(w.fontPages[0], w.page) // that of text that names no font
	}
}

// text writes all the stories, which are numbered as one text.
func (w *wordFile) text() {
	ends, runs := w.storyEnds(), w.runs()
	out := story{wordFile: w}
	position := 0
	for _, p := range w.pieces(ends[len(ends)-1]) {
		if !w.main.holds(p.at, p.length*p.width) {
			w.report(fmt.Errorf("a piece of text at %d lies outside the stream", p.at))
		}
		text := w.main.cut(p.at, p.length*p.width)
		w.Unpacked(int64(len(text))) // pieces may overlap
		for at := p.at; len(text) >= p.width; {
			for len(ends) > 0 && ends[0] <= position {
				out.end()
				ends = ends[1:]
			}
			look, size := runs.at(at)
			count := max(1, min(size, len(text))/p.width)
			if len(ends) > 0 {
				count = min(count, ends[0]-position)
			}
			look.deleted, look.page = look.deleted || p.deleted, cmp.Or(look.page, w.page)
			out.add(text[:count*p.width], p.width, look)
			text, at, position = text[count*p.width:], at+count*p.width, position+count
		}
	}
	out.end()
}
