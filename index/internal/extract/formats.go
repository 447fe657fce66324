package extract

import (
	"slices"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// format is a row of the table of file types.
type format struct {
	class, mime, extensions string
	// parser is nil for plain text, and for what has no text.
	parser document.Parser
	// version grows whenever the parser's output changes, which has the files of
	// this format read again.
	version int
}

const (
	plainText = "text/plain"
	unknown   = "application/octet-stream"
	html      = "text/html"
	xml       = "text/xml"
	rtf       = "application/rtf"
	eml       = "message/rfc822"
	mbox      = "application/mbox"
	tnef      = "application/vnd.ms-tnef"
	mailStore = "application/vnd.ms-outlook-pst"
	portable  = "application/pdf"
	zip       = "application/zip"
	compound  = "application/x-ole-storage"
	ooxml     = "application/vnd.openxmlformats-officedocument."
	odf       = "application/vnd.oasis.opendocument."
)

var formats = slices.Concat(textFormats, officeFormats, mediaFormats, archiveFormats, mailFormats, unreadRows)

var byExtension, byMIME = func() (extensions, mimes map[string]*format) {
	extensions, mimes = map[string]*format{}, map[string]*format{}
	for i, f := range formats {
		mimes[f.mime] = &formats[i]
		for ext := range strings.FieldsSeq(f.extensions) {
			extensions[ext] = &formats[i]
		}
	}
	return extensions, mimes
}()
