package extract

import (
	"bytes"
	"strings"
)

// format is a row of the table of file types.
type format struct{ class, mime, extensions string }

const (
	office = "application/vnd.openxmlformats-officedocument."
	odf    = "application/vnd.oasis.opendocument."
)

var formats = []format{
	{"text", plainText, "txt text log"},
	{"text", "text/markdown", "md markdown"},
	{"text", "text/html", "html htm xhtml"},
	{"text", "text/css", "css"},
	{"text", "text/javascript", "js mjs"},
	{"text", "text/calendar", "ics"},
	{"text", "text/vcard", "vcf"},
	{"text", "text/xml", "xml"},
	{"text", "application/json", "json"},
	{"text", "application/yaml", "yaml yml"},
	{"document", "application/pdf", "pdf"},
	{"document", "application/msword", "doc"},
	{"document", office + "wordprocessingml.document", "docx docm dotx"},
	{"document", odf + "text", "odt ott"},
	{"document", "application/rtf", "rtf"},
	{"document", "application/epub+zip", "epub"},
	{"document", "application/postscript", "ps"},
	{"document", "image/vnd.djvu", "djvu"},
	{"spreadsheet", "application/vnd.ms-excel", "xls"},
	{"spreadsheet", office + "spreadsheetml.sheet", "xlsx xlsm xltx"},
	{"spreadsheet", odf + "spreadsheet", "ods ots"},
	{"spreadsheet", "text/csv", "csv"},
	{"spreadsheet", "text/tab-separated-values", "tsv"},
	{"presentation", "application/vnd.ms-powerpoint", "ppt pps"},
	{"presentation", office + "presentationml.presentation", "pptx pptm ppsx potx"},
	{"presentation", odf + "presentation", "odp otp"},
	{"image", "image/jpeg", "jpg jpeg"},
	{"image", "image/png", "png"},
	{"image", "image/gif", "gif"},
	{"image", "image/webp", "webp"},
	{"image", "image/tiff", "tif tiff dng cr2 nef arw"},
	{"image", "image/bmp", "bmp"},
	{"image", "image/svg+xml", "svg"},
	{"image", "image/heic", "heic heif"},
	{"image", "image/avif", "avif"},
	{"audio", "audio/mpeg", "mp3"},
	{"audio", "audio/flac", "flac"},
	{"audio", "audio/ogg", "ogg oga opus"},
	{"audio", "audio/wav", "wav"},
	{"audio", "audio/mp4", "m4a m4b"},
	{"audio", "audio/aac", "aac"},
	{"audio", "audio/x-ms-wma", "wma"},
	{"video", "video/mp4", "mp4 m4v"},
	{"video", "video/x-matroska", "mkv"},
	{"video", "video/webm", "webm"},
	{"video", "video/quicktime", "mov"},
	{"video", "video/x-msvideo", "avi"},
	{"video", "video/mpeg", "mpg mpeg"},
	{"video", "video/x-ms-wmv", "wmv"},
	{"archive", "application/zip", "zip"},
	{"archive", "application/x-tar", "tar"},
	{"archive", "application/gzip", "gz tgz"},
	{"archive", "application/x-bzip2", "bz2"},
	{"archive", "application/x-xz", "xz txz"},
	{"archive", "application/zstd", "zst"},
	{"archive", "application/x-7z-compressed", "7z"},
	{"archive", "application/vnd.rar", "rar"},
	{"mail", "message/rfc822", "eml"},
	{"mail", "application/mbox", "mbox"},
	{"mail", "application/vnd.ms-outlook", "msg"},
}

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

func formatOfName(name []byte) *format {
	dot := bytes.LastIndexByte(name, '.')
	if dot <= 0 {
		return nil
	}
	return byExtension[strings.ToLower(string(name[dot+1:]))]
}

// IsType reports whether a file is of a class, a MIME type or a family such as
// "image/". Its extension decides; where that says nothing, the type that
// [Identify] found does.
func IsType(name []byte, identified, want string) bool {
	f := formatOfName(name)
	if f == nil {
		f = byMIME[identified]
	}
	mime := identified
	if f != nil {
		mime = f.mime
	}
	major, _, _ := strings.Cut(mime, "/")
	if strings.Contains(want, "/") {
		return want == mime || want == major+"/"
	}
	return f != nil && f.class == want || want == major && (f == nil || major == "text")
}

// Mismatch returns the problem of a file that is named like text but was not
// read as text, or "".
func Mismatch(name []byte, identified string) string {
	if identified == unknown && IsType(name, identified, "text") {
		return notText
	}
	return ""
}
