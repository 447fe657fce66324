package extract

import (
	"dowsefs/index/internal/extract/legacy"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/office"
)

var officeFormats = []format{
	{"document", "application/msword", "doc", legacy.Doc, 2},
	{"document", ooxml + "wordprocessingml.document", "docx docm dotx dotm", office.Docx, 1},
	{"document", odf + "text", "odt ott odm", office.ODF, 1},
	{"document", odf + "graphics", "odg otg", office.ODF, 1},
	{"document", rtf, "rtf", markup.RTF, 2},
	{"document", "application/epub+zip", "epub", office.EPUB, 1},
	{"spreadsheet", "application/vnd.ms-excel", "xls xlt", legacy.Xls, 2},
	{"spreadsheet", ooxml + "spreadsheetml.sheet", "xlsx xlsm xltx xltm", office.Xlsx, 1},
	{"spreadsheet", odf + "spreadsheet", "ods ots", office.ODF, 1},
	{"presentation", "application/vnd.ms-powerpoint", "ppt pps", legacy.Ppt, 2},
	{"presentation", ooxml + "presentationml.presentation", "pptx pptm ppsx ppsm potx potm", office.Pptx, 1},
	{"presentation", odf + "presentation", "odp otp", office.ODF, 1},
	{"", compound, "ole", legacy.Wrapper, 2},
}
