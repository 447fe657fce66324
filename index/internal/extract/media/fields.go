package media

import (
	"strings"

	"dowsefs/index/internal/extract/dates"
)

// role is what a tag is to a search, besides text.
type role uint8

const (
	plain role = iota
	title
	author
	date
)

// roles has the tags of ID3, Vorbis, RIFF, MP4, PNG and XMP by their names, which do not collide.
var roles = func() map[string]role {
	table := map[string]role{}
	for r, names := range map[role]string{
		title:  "TIT2 TT2 TITLE INAM \xa9nam title",
		author: "TPE1 TP1 ARTIST ARTISTS AUTHOR IART \xa9ART author artist creator",
		date:   "TDRC TYER TYE DATE YEAR ICRD \xa9day DateTimeOriginal DateCreated",
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = r
		}
	}
	return table
}()

// EXIF and IPTC number their tags.
var (
	exifRoles = map[uint16]role{0xa436: title, tagXPTitle: title, 0x013b: author, 0x9c9d: author, 0x9003: date}
	iptcRoles = map[byte]role{5: title, 80: author}
)

// write adds a value in its role. Of several dates, the first counts.
func (t *tags) write(r role, value string) {
	switch r {
	case title:
		t.Title(value)
	case author:
		t.Author(value)
	default:
		t.Line(value)
	}
	if r == date && !t.hasDate {
		written := dates.Parse(value)
		t.hasDate = !written.IsZero()
		t.Written(written)
	}
}
