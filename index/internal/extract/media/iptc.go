package media

import (
	"bytes"
	"slices"

	"dowsefs/index/internal/extract/document"
)

// photoshop finds the IPTC among Photoshop's resources.
func (t *tags) photoshop(data []byte) {
	for len(data) >= 12 && bytes.HasPrefix(data, []byte("8BIM")) {
		id := bigEndian(data[4:6])
		f := &fields{after(data, 6+(int(data[6])+2)&^1)} // past a name, padded to an even size
		size := int(min(f.next(4), maxTag))
		if id == 0x0404 {
			t.iptc(f.rest[:min(size, len(f.rest))])
		}
		data = after(f.rest, size+size&1)
	}
}

// iptcTexts are the datasets of the application record that people fill in.
var iptcTexts = []byte{
	5, 105, 120, 40, // title, headline, caption, instructions
	20, 25, 55, // categories, keywords, date
	80, 85, 110, 115, 116, 118, 122, // creator and job title, credit, source, copyright, contact, writer
	27, 90, 92, 95, 101, // places
}

func (t *tags) iptc(data []byte) {
	for len(data) >= 5 && data[0] == 0x1c {
		f := &fields{data[3:]}
		size := f.next(2)
		if size >= 0x8000 { // the size of the size
			size = f.next(min(size-0x8000, 4))
		}
		if size > int64(len(f.rest)) {
			t.Report(document.Damaged)
			return
		}
		switch value := f.rest[:size]; {
		case data[1] != 2 || !slices.Contains(iptcTexts, data[2]):
		case data[2] == 55 && size == 8:
			t.addAs(date, string(value[:4])+"-"+string(value[4:6])+"-"+string(value[6:]))
		default:
			t.addAs(iptcRoles[data[2]], t.legacy(value))
		}
		data = f.rest[size:]
	}
}
