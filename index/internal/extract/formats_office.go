package extract

import (
	"dowsefs/index/internal/extract/legacy"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/office"
)

var officeFormats = []format{
	{"document", "application/msword", "doc", legacy.Doc, 2},
	{"document", ooxml + "wordprocessingml.document", "docx docm dotx dotm", office.Docx, 2},
	{"document", odf + "text", "odt ott odm", office.ODF, 2},
	{"document", odf + "graphics", "odg otg", office.ODF, 2},
	{"document", odf + "formula", "odf", office.ODF, 1},
	{"document", rtf, "rtf", markup.RTF, 2},
	{"document", "application/epub+zip", "epub", office.EPUB, 2},
	{"spreadsheet", "application/vnd.ms-excel", "xls xlt", legacy.Xls, 2},
	{"spreadsheet", ooxml + "spreadsheetml.sheet", "xlsx xlsm xltx xltm", office.Xlsx, 2},
	{"spreadsheet", odf + "spreadsheet", "ods ots", office.ODF, 2},
	{"presentation", "application/vnd.ms-powerpoint", "ppt pps", legacy.Ppt, 2},
	{"presentation", ooxml + "presentationml.presentation", "pptx pptm ppsx ppsm potx potm", office.Pptx, 2},
	{"presentation", odf + "presentation", "odp otp", office.ODF, 2},
	{"spreadsheet", "application/vnd.ms-excel.sheet.binary.macroenabled.12", "xlsb", office.Xlsb, 1},
	{"document", "application/vnd.ms-visio.drawing", "vsdx vsdm vstx vstm vssx vssm", office.Vsdx, 1},
	// The usual extensions of iWork are not listed, as they promise nothing: most files named .key are private keys.
	{"document", "application/vnd.apple.pages", "pages-tef", office.IWork, 1},
	{"spreadsheet", "application/vnd.apple.numbers", "numbers-tef nmbtemplate", office.IWork, 1},
	{"presentation", "application/vnd.apple.keynote", "key-tef kth", office.IWork, 1},
	{"document", "application/x-iwork", "iwork", office.IWork, 1},
	{"", compound, "ole", legacy.Wrapper, 2},
}
