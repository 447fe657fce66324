package extract

import (
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/index/internal/extract/textfile"
)

var textFormats = []format{
	{"text", plainText, "txt text log", nil, 1},
	{"text", "text/markdown", "md markdown", nil, 0},
	{"text", "text/css", "css", nil, 0},
	{"text", "text/javascript", "js mjs", nil, 0},
	{"text", "text/calendar", "ics ical vcs", readCards, 1},
	{"text", "text/vcard", "vcf vcard", readCards, 1},
	{"text", "application/x-subrip", "srt", filtered(textfile.Subtitles), 1},
	{"text", "text/vtt", "vtt", filtered(textfile.Subtitles), 1},
	{"text", "text/x-ssa", "ass ssa", filtered(textfile.Subtitles), 1},
	{"text", "text/x-subviewer", "sbv sub", filtered(textfile.Subtitles), 1},
	{"text", "text/x-diff", "diff patch", nil, 0},
	{"text", "application/json", "json jsonc json5 har webmanifest arb", filtered(textfile.JSON), 1},
	{"text", "application/x-ndjson", "jsonl ndjson", filtered(textfile.JSON), 1},
	{"text", "application/geo+json", "geojson topojson", filtered(textfile.JSON), 1},
	{"text", "application/ld+json", "jsonld", filtered(textfile.JSON), 1},
	{"text", "application/x-ipynb+json", "ipynb", filtered(textfile.Notebook), 1},
	{"text", "application/yaml", "yaml yml", nil, 0},
	{"text", html, "html htm xhtml", markup.HTML, 2},
	{"text", xml, "xml", markup.XML, 2},
	{"text", "application/vnd.jgraph.mxfile", "drawio dio", markup.XML, 1},
	{"document", portable, "pdf", pdf.Parse, 3},
	{"spreadsheet", "text/csv", "csv", nil, 0},
	{"spreadsheet", "text/tab-separated-values", "tsv", nil, 0},
	{"image", "image/svg+xml", "svg", markup.XML, 2},
}
