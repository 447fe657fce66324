package extract

import (
	"strings"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/legacy"
	"dowsefs/index/internal/extract/mail"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/media"
	"dowsefs/index/internal/extract/office"
	"dowsefs/index/internal/extract/pdf"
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
	portable  = "application/pdf"
	zip       = "application/zip"
	compound  = "application/x-ole-storage"
	ooxml     = "application/vnd.openxmlformats-officedocument."
	odf       = "application/vnd.oasis.opendocument."
)

var formats = []format{
	{"text", plainText, "txt text log", nil, 1},
	{"text", "text/markdown", "md markdown", nil, 0},
	{"text", "text/css", "css", nil, 0},
	{"text", "text/javascript", "js mjs", nil, 0},
	{"text", "text/calendar", "ics", nil, 0},
	{"text", "text/vcard", "vcf", nil, 0},
	{"text", "text/x-diff", "diff patch", nil, 0},
	{"text", "application/json", "json", nil, 0},
	{"text", "application/yaml", "yaml yml", nil, 0},
	{"text", html, "html htm xhtml", markup.HTML, 1},
	{"text", xml, "xml", markup.XML, 1},
	{"document", portable, "pdf", pdf.Parse, 1},
	{"document", "application/msword", "doc", legacy.Doc, 1},
	{"document", ooxml + "wordprocessingml.document", "docx docm dotx dotm", office.Docx, 1},
	{"document", odf + "text", "odt ott odm", office.ODF, 1},
	{"document", odf + "graphics", "odg otg", office.ODF, 1},
	{"document", rtf, "rtf", markup.RTF, 1},
	{"document", "application/epub+zip", "epub", office.EPUB, 1},
	{"document", "multipart/related", "mht mhtml", mail.EML, 1},
	{"document", "application/postscript", "ps", nil, 0},
	{"document", "image/vnd.djvu", "djvu", nil, 0},
	{"spreadsheet", "application/vnd.ms-excel", "xls xlt", legacy.Xls, 1},
	{"spreadsheet", ooxml + "spreadsheetml.sheet", "xlsx xlsm xltx xltm", office.Xlsx, 1},
	{"spreadsheet", odf + "spreadsheet", "ods ots", office.ODF, 1},
	{"spreadsheet", "text/csv", "csv", nil, 0},
	{"spreadsheet", "text/tab-separated-values", "tsv", nil, 0},
	{"presentation", "application/vnd.ms-powerpoint", "ppt pps", legacy.Ppt, 1},
	{"presentation", ooxml + "presentationml.presentation", "pptx pptm ppsx ppsm potx potm", office.Pptx, 1},
	{"presentation", odf + "presentation", "odp otp", office.ODF, 1},
	{"", compound, "ole", legacy.Wrapper, 1},
	{"image", "image/jpeg", "jpg jpeg", media.Picture, 1},
	{"image", "image/png", "png", media.Picture, 1},
	{"image", "image/gif", "gif", nil, 0},
	{"image", "image/webp", "webp", media.Picture, 1},
	{"image", "image/tiff", "tif tiff dng cr2 nef arw", media.Picture, 1},
	{"image", "image/bmp", "bmp", nil, 0},
	{"image", "image/svg+xml", "svg", markup.XML, 1},
	{"image", "image/heic", "heic heif", media.Picture, 1},
	{"image", "image/avif", "avif", media.Picture, 1},
	{"audio", "audio/mpeg", "mp3", media.Audio, 1},
	{"audio", "audio/flac", "flac", media.Audio, 1},
	{"audio", "audio/ogg", "ogg oga opus", media.Audio, 1},
	{"audio", "audio/wav", "wav", media.Audio, 1},
	{"audio", "audio/mp4", "m4a m4b", media.Audio, 1},
	{"audio", "audio/aac", "aac", nil, 0},
	{"audio", "audio/x-ms-wma", "wma", nil, 0},
	{"video", "video/mp4", "mp4 m4v", nil, 0},
	{"video", "video/x-matroska", "mkv", nil, 0},
	{"video", "video/webm", "webm", nil, 0},
	{"video", "video/quicktime", "mov", nil, 0},
	{"video", "video/x-msvideo", "avi", nil, 0},
	{"video", "video/mpeg", "mpg mpeg", nil, 0},
	{"video", "video/x-ms-wmv", "wmv", nil, 0},
	{"archive", zip, "zip", archive.Zip, 1},
	{"archive", "application/x-tar", "tar", archive.Tar, 1},
	{"archive", "application/gzip", "gz tgz", archive.Gzip, 1},
	{"archive", "application/x-bzip2", "bz2 tbz2", archive.Bzip2, 1},
	{"archive", "application/x-xz", "xz txz", archive.XZ, 1},
	{"archive", "application/zstd", "zst", archive.Zstd, 1},
	{"archive", "application/x-7z-compressed", "7z", nil, 0},
	{"archive", "application/vnd.rar", "rar", nil, 0},
	{"mail", eml, "eml", mail.EML, 1},
	{"mail", mbox, "mbox mbx", mail.Mbox, 1},
	{"mail", "application/vnd.ms-outlook", "msg", mail.Msg, 1},
	{"mail", tnef, "tnef", mail.TNEF, 1},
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
