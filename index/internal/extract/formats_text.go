package extract

import (
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/pdf"
)

var textFormats = []format{
	{"text", plainText, "txt text log", nil, 1},
	{"text", "text/markdown", "md markdown", nil, 0},
	{"text", "text/css", "css", nil, 0},
	{"text", "text/javascript", "js mjs", nil, 0},
	{"text", "text/calendar", "ics", nil, 0},
	{"text", "text/vcard", "vcf", nil, 0},
	{"text", "text/x-diff", "diff patch", nil, 0},
	{"text", "application/json", "json", nil, 0},
	{"text", "application/yaml", "yaml yml", nil, 0},
	{"text", html, "html htm xhtml", markup.HTML, 2},
	{"text", xml, "xml", markup.XML, 1},
	{"document", portable, "pdf", pdf.Parse, 2},
	{"spreadsheet", "text/csv", "csv", nil, 0},
	{"spreadsheet", "text/tab-separated-values", "tsv", nil, 0},
	{"image", "image/svg+xml", "svg", markup.XML, 1},
}
