package legacy

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
)

// Xls reads a workbook of Excel, from version 2 to 2003.
func Xls(d *document.Document) error { return parse(d, readWorkbook) }

// workbook is what the records so far have said of an Excel file.
type workbook struct {
	*storage
	// version is that of BIFF: 2, 3, 4, 5 (also for Excel 95) or 8.
	version int
	// graph tells a chart of Microsoft Graph, whose cells have the header of BIFF2.
	graph bool
	// page is the declared code page, and fontPage stands in for it.
	page, fontPage codePage
	date1904       bool
	// sheets holds the names of the sheets by their offsets.
	sheets map[int]string
	shared []sharedString
	// codes holds number formats by their id, and styles the id of each XF record.
	codes   map[int]string
	styles  []int
	formats map[int]cells.Format
	// note is the comment that the next record may continue, before BIFF8.
	note block
}

type sharedString struct {
	text string
	used bool
}

func readWorkbook(s *storage, stream block) error {
	if !isBOF(stream.u16(0)) {
		return errors.New("no BOF record")
	}
	w := &workbook{storage: s, sheets: map[int]string{}, codes: map[int]string{}, formats: map[int]cells.Format{}}
	w.begin(stream.record())
	end, err := w.substream(stream, 0)
	// Sheets follow one another, but for gaps that some programs leave.
	sheets := slices.Sorted(maps.Keys(w.sheets))
	for err == nil {
		for len(sheets) > 0 && sheets[0] < end {
			sheets = sheets[1:]
		}
		if !isBOF(stream.u16(end)) {
			if len(sheets) == 0 {
				return nil
			}
			end = sheets[0]
		}
		if name, isListed := w.sheets[end]; isListed {
			w.onSheet(name)
		}
		end, err = w.substream(stream, end)
		w.unplaced()
	}
	// These may be the text of the cells that are lost.
	for _, shared := range w.shared {
		if !shared.used {
			w.line(shared.text)
		}
	}
	return err
}

func (w *workbook) begin(bof record) {
	w.version = map[int]int{recBOF2: 2, recBOF3: 3, recBOF4: 4, recBOF: 8}[bof.kind]
	if vers := bof.body.u16(0); bof.kind == recBOF {
		w.graph = bof.body.u16(2) == 0x8000 || vers&0xff == 0x80
		if vers>>8 != 6 && (vers != 0 || len(bof.body) < 16) {
			w.version = 5
		}
	}
}

// substream reads from a BOF record to its EOF, and returns the offset after that.
func (w *workbook) substream(stream block, at int) (int, error) {
	for depth := 0; stream.holds(at, recordHeader); {
		r := stream[at:].record()
		at += recordHeader + len(r.body)
		switch {
		case isBOF(r.kind):
			depth++
		case r.kind == recEOF:
			if depth--; depth <= 0 {
				return at, nil
			}
		case r.kind == recFilePass:
			if !w.decrypt(stream, at, r.body) {
				return 0, document.Encrypted
			}
		default:
			w.setting(r)
			w.cell(r)
			w.annotation(r)
		}
	}
	return 0, errors.New("no EOF record")
}

func (w *workbook) beginSheet(name string) {
	w.onSheet(name)
	w.line(name)
}

// text reads a string whose count of characters takes so many bytes.
func (w *workbook) text(r *record, countSize int) string {
	return w.characters(r, r.number(countSize))
}

func (w *workbook) characters(r *record, count int) string {
	if w.version == 8 {
		return r.unicode(count)
	}
	return w.decode(r.bytes(count))
}

func (w *workbook) decode(text block) string { return cmp.Or(w.page, w.fontPage).decode(text) }

// countSize is for the strings whose count grew to two bytes with BIFF8.
func (w *workbook) countSize() int { return 1 + w.version/8 }

// setting reads the records that hold for the whole workbook.
func (w *workbook) setting(r record) {
	switch r.kind {
	case recCodePage:
		w.page = codePage(r.body.u16(0))
	case recFont:
		if w.version == 5 {
			w.fontPage = cmp.Or(w.fontPage, fontPage(r.body.u8(12)))
		}
	case recDate1904:
		w.date1904 = r.body.u16(0) == 1
	case recBoundSheet:
		if w.version >= 5 {
			offset := r.number(4)
			r.skip(2)
			w.sheets[offset] = w.text(&r, 1)
			w.beginSheet(w.sheets[offset])
			w.unplaced()
		}
	case recSheetHeader4:
		if w.version == 4 {
			// Each sheet has formats of its own.
			w.codes, w.styles, w.formats = map[int]string{}, nil, map[int]cells.Format{}
			r.skip(4)
			w.beginSheet(w.text(&r, 1))
		}
	case recFormat, recFormat2:
		id := len(w.codes)
		if w.version >= 5 {
			id = r.number(2)
		} else if r.kind == recFormat {
			r.skip(2)
		}
		w.codes[id] = w.text(&r, w.countSize())
	case recXF:
		w.styles = append(w.styles, r.body.u16(2))
	case recXF3, recXF4:
		w.styles = append(w.styles, r.body.u8(1))
	case recSST:
		// The counts are often wrong, so the strings end with the records.
		for r.skip(8); !r.exhausted(); {
			w.shared = append(w.shared, sharedString{text: w.text(&r, 2)})
		}
	}
}
