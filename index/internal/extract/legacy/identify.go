// Package legacy reads the binary formats of Word, Excel and PowerPoint, and the OLE
// compound files that hold them and the objects embedded in them.
//
// The names of records and fields are those of [MS-DOC], [MS-XLS], [MS-PPT],
// [MS-ODRAW], [MS-OLEPS] and [MS-OFFCRYPTO]. A stream is read into memory whole, as
// a block.
package legacy

import (
	"io"

	"dowsefs/index/internal/extract/document"
)

// TooOld is the problem of a format that is recognised, but read in part at best.
const TooOld document.Problem = "it is in an Office format from before 1997 that is not fully read, so its text may be missing; open it and save it in a newer format"

const (
	word       = "application/msword"
	excel      = "application/vnd.ms-excel"
	powerPoint = "application/vnd.ms-powerpoint"
	outlook    = "application/vnd.ms-outlook"
)

// Identify returns the MIME type of an OLE file of Word, Excel, PowerPoint or
// Outlook, and "" for any other.
func Identify(file *io.SectionReader) string {
	root, err := openStorage(nil, file)
	if err != nil {
		return ""
	}
	return root.mime()
}

func (s *storage) mime() string {
	switch {
	case s.has("WordDocument"):
		return word
	case s.has("Workbook"), s.has("Book"):
		return excel
	case s.has("PowerPoint Document"), s.has("PP40"):
		return powerPoint
	case s.has("__properties_version1.0"), s.child("__nameid_version1.0") != nil:
		return outlook
	}
	return ""
}
