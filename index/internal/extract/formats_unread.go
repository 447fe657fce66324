package extract

import (
	"io"
	"maps"
	"slices"

	"github.com/richardlehane/mscfb"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/legacy"
)

// unreadFormat is a type of document, mail or archive that no parser reads. Where the package mimetype
// knows it, it has that one's MIME type, which is what older indexes hold.
type unreadFormat struct {
	class, mime, extensions string
	noun, remedy            string
}

const (
	toPDF    = "export it as PDF"
	toSheet  = "save it as xlsx or ods"
	toText   = "save it as docx or odt"
	toEPUB   = "convert it to EPUB"
	toMbox   = "export its messages as mbox or eml"
	toFiles  = "unpack it, or pack it again as zip or 7z,"
	toCopies = "copy its files out"
)

const (
	postScript  = "application/postscript"
	publisher   = "application/vnd.ms-publisher"
	visio       = "application/vnd.visio"
	project     = "application/vnd.ms-project"
	works       = "application/vnd.ms-works"
	worksSheet  = "application/vnd.ms-works-spreadsheet"
	quattro     = "application/x-quattro-pro"
	hangul      = "application/x-hwp"
	starOffice  = "application/x-staroffice"
	wordPerfect = "application/vnd.wordperfect"
	wordPro     = "application/vnd.lotus-wordpro"
	lotus       = "application/vnd.lotus-1-2-3"
	notes       = "application/vnd.lotus-notes"
	write       = "application/x-mswrite"
	winHelp     = "application/winhlp"
	dvi         = "application/x-dvi"
	inDesign    = "application/x-indesign"
	dwg         = "image/vnd.dwg"
	dbx         = "application/x-outlook-express"
	lz4         = "application/x-lz4"
	lzop        = "application/x-lzop"
	lha         = "application/x-lzh-compressed"
	compress    = "application/x-compress"
	ace         = "application/x-ace-compressed"
	arj         = "application/x-arj"
	stuffIt     = "application/x-stuffit"
	wim         = "application/x-ms-wim"
	diskImage   = "application/x-apple-diskimage"
)

var unreadFormats = []unreadFormat{
	{"document", "application/onenote", "one onepkg", "a OneNote notebook", toPDF},
	{"document", wordPerfect, "wpd wp5 wp6", "a document of WordPerfect or its suite", toPDF},
	{"document", works, "wps wdb", "a Works document", toText},
	{"document", write, "wri", "a Windows Write document", toText},
	{"document", wordPro, "lwp", "a Lotus Word Pro document", toText},
	{"document", hangul, "hwp hwpx", "a Hangul document", toPDF},
	{"document", starOffice, "sdw sdc sdd", "a StarOffice 5 document", toPDF},
	{"document", "application/clarisworks", "cwk", "an AppleWorks document", toPDF},
	{"document", publisher, "", "a Publisher document", toPDF},
	{"document", inDesign, "indd", "an InDesign document", toPDF},
	{"document", "application/vnd.framemaker", "", "a FrameMaker document", toPDF},
	{"document", project, "mpp", "a Microsoft Project plan", toPDF},
	{"document", visio, "vsd vss vst", "a drawing of Visio before 2013", "save it as vsdx"},
	{"document", dwg, "dwg", "a DWG drawing", toPDF},
	{"document", "application/x-msaccess", "accdb", "an Access database", "export its tables as xlsx or CSV"},
	{"document", "application/vnd.ms-htmlhelp", "chm", "a CHM help file", "unpack its pages"},
	{"document", winHelp, "", "a Windows help file", "convert it to RTF"},
	{"document", "image/vnd.djvu", "djvu djv", "a DjVu document", "convert it to PDF"},
	{"document", postScript, "ps", "binary PostScript", "convert it to PDF"},
	{"document", dvi, "dvi", "a DVI document", "convert it to PDF"},
	{"document", "application/vnd.ms-xpsdocument", "xps oxps", "an XPS document", "convert it to PDF"},
	{"document", "application/x-mobipocket-ebook", "mobi azw azw3 azw4 kfx", "a MOBI or Kindle book", toEPUB},
	{"document", "application/x-ms-reader", "lit", "a Microsoft Reader book", toEPUB},
	{"spreadsheet", lotus, "123 wk1 wk3 wk4 wks", "a Lotus 1-2-3 spreadsheet", toSheet},
	{"spreadsheet", quattro, "qpw wb1 wb2 wb3 wq1 wq2", "a Quattro Pro spreadsheet", toSheet},
	{"spreadsheet", worksSheet, "", "a Works spreadsheet", toSheet},
	{"presentation", "application/vnd.lotus-freelance", "prz", "a Lotus Freelance presentation", toPDF},
	{"mail", "application/vnd.ms-outlook-olm", "olm", "an OLM archive of Outlook for Mac", toMbox},
	{"mail", notes, "nsf", "a Lotus Notes database (NSF)", toMbox},
	{"mail", dbx, "dbx", "a DBX folder of Outlook Express", toMbox},
	{"archive", "application/vnd.ms-cab-compressed", "cab", "a cab archive", toFiles},
	{"archive", "application/x-cpio", "cpio", "a cpio archive", toFiles},
	{"archive", "application/x-xar", "xar", "a xar archive", toFiles},
	{"archive", arj, "arj", "an arj archive", toFiles},
	{"archive", lha, "lzh lha", "an LHA archive", toFiles},
	{"archive", ace, "ace", "an ACE archive", toFiles},
	{"archive", stuffIt, "sit sitx", "a StuffIt archive", toFiles},
	{"archive", lz4, "lz4", "an lz4 file", toFiles},
	{"archive", "application/lzip", "lz", "an lzip file", toFiles},
	{"archive", "application/x-lzma", "lzma tlz", "an lzma file", toFiles},
	{"archive", lzop, "lzo", "an lzop file", toFiles},
	{"archive", compress, "taz", "a .Z file of compress", toFiles},
	{"archive", "application/x-iso9660-image", "iso", "an ISO disc image", toCopies},
	{"archive", diskImage, "dmg", "a DMG disk image", toCopies},
	{"archive", wim, "wim", "a WIM disk image", toCopies},
}

// unreadRows are their rows in the table of formats, and unreadProblems their problems by MIME type.
var unreadRows, unreadProblems = func() (rows []format, problems map[string]document.Problem) {
	problems = map[string]document.Problem{}
	for _, u := range unreadFormats {
		rows = append(rows, format{class: u.class, mime: u.mime, extensions: u.extensions})
		problems[u.mime] = document.Problem("it is " + u.noun + ", whose text is not read; " + u.remedy + " to search it")
	}
	return rows, problems
}()

// unreadSignatures are those that the package mimetype lacks.
var unreadSignatures = []struct {
	offset      int
	bytes, mime string
}{
	{0, "AC10", dwg},
	{0, "WordPro\x00", wordPro},
	{0, "\x31\xbe\x00\x00\x00\xab", write},
	{0, "\x32\xbe\x00\x00\x00\xab", write},
	{0, "HWP Document File", hangul},
	{0, "\x06\x06\xed\xf5\xd8\x1d\x46\xe5", inDesign},
	{0, "?_\x03\x00", winHelp},
	{0, "\xf7\x02\x01\x83\x92\xc0", dvi},
	{0, "\x04%!PS", postScript},
	{0, "\x1a\x00\x00\x04\x00\x00", notes},
	{0, "\xcf\xad\x12\xfe\xc5", dbx},
	{0, "\x04\x22\x4d\x18", lz4},
	{0, "\x89LZO\x00", lzop},
	{0, "\x1f\x9d\x90", compress},
	{0, "StuffIt (c)", stuffIt},
	{0, "MSWIM\x00\x00\x00", wim},
	{2, "-lh0-", lha},
	{2, "-lh1-", lha},
	{2, "-lh5-", lha},
	{2, "-lh6-", lha},
	{2, "-lh7-", lha},
	{2, "-lhd-", lha},
	{7, "**ACE**", ace},
}

// byUnreadSignature returns the type of binary data, or "".
func byUnreadSignature(head []byte) string {
	for _, s := range unreadSignatures {
		end := s.offset + len(s.bytes)
		if end <= len(head) && string(head[s.offset:end]) == s.bytes {
			return s.mime
		}
	}
	// Two bytes are too few, so the first header has to be small and of the main kind.
	const arjMainHeader = 2
	if len(head) > 10 && string(head[:2]) == "\x60\xea" && head[3] <= 10 && head[10] == arjMainHeader {
		return arj
	}
	return ""
}

// byOLEEntry tells an OLE file's type by a name at its top.
var byOLEEntry = map[string]string{
	"VisioDocument": visio, "Quill": publisher, "MatOST": works, "SPELLING": works, "WksSSWorkBook": worksSheet,
	"Props9": project, "Props12": project, "Props14": project,
	"PerfectOffice_MAIN": wordPerfect, "NativeContent_MAIN": quattro, "HwpSummaryInformation": hangul,
	"StarWriterDocument": starOffice, "StarCalcDocument": starOffice, "StarDrawDocument3": starOffice,
}

// identifyOLE returns the type of an OLE file, or "".
func identifyOLE(file *io.SectionReader) string {
	if mime := legacy.Identify(file); mime != "" {
		return mime
	}
	ole, err := mscfb.New(file)
	if err != nil {
		return ""
	}
	for _, entry := range ole.File {
		if mime := byOLEEntry[entry.Name]; mime != "" && len(entry.Path) == 0 {
			return mime
		}
	}
	return ""
}

// oleTypes are the unread types whose files may have OLE's properties, such as a title.
var oleTypes = slices.Collect(maps.Values(byOLEEntry))

// unreadProblem returns the problem of a file whose type no parser reads, or "". A signature decides,
// and else the extension, unless the content is text or of another known type.
func unreadProblem(name, identified string) document.Problem {
	if problem := unreadProblems[identified]; problem != "" {
		return problem
	}
	ext := extension(name)
	named := byExtension[ext]
	switch {
	case ext == "pub" && identified == compound: // any other is a public key
		return unreadProblems[publisher]
	case named == nil:
		return ""
	case identified == unknown || containers[identified] != nil:
	case named.mime == diskImage && slices.Contains([]string{"application/zlib", bzip2, xz}, identified): // its first block
	default:
		return ""
	}
	return unreadProblems[named.mime]
}
