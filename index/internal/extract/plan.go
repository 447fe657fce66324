package extract

import (
	"fmt"
	"hash/crc32"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
	"dowsefs/index/internal/extract/media"
)

// Options are the user's say in how files are read.
type Options struct {
	// Deep adds the tags of pictures and sound, and thumbnails.
	Deep      bool
	Encodings Encodings
	Pictures  Pictures
}

// DependOnPaths reports whether a file that is moved may have to be read in another way.
func (o Options) DependOnPaths() bool { return !o.Encodings.IsEmpty() || len(o.Pictures.patterns) > 0 }

// Plan is the way in which one file is read.
type Plan struct {
	// Method names it, and changes whenever the same bytes may give another text.
	Method string
	format *format // nil if there is no text
	label  string
	// specs and pictures are the options for the files inside.
	specs, pictures []string
	// isScan is set for a picture that is for OCR to read.
	isScan bool
	// drawnAs is the type of a content that gets a thumbnail.
	drawnAs string
}

// noText is the method of files that have none.
const noText = "none"

// Plan returns the way to read the file at a path, whose content is of the type
// identified.
func (o Options) Plan(path, identified string) Plan {
	p := o.planText(path, identified)
	if o.Deep && getsThumbnail(identified) {
		p.Method, p.drawnAs = p.Method+thumbnailMethod, identified
	}
	return p
}

// scanMethod is part of the method of a picture for OCR.
const scanMethod = " scan/1"

func (o Options) planText(path, identified string) Plan {
	p := o.planParser(path, identified)
	if len(o.Pictures.patterns) == 0 {
		return p
	}
	if isPicture(identified) && o.Pictures.match(path) {
		p.Method, p.isScan = p.Method+scanMethod, true
	}
	if p.format != nil && (p.format.holdsFiles() || p.format.mime == portable) {
		p.pictures = o.Pictures.inside(path)
		p.Method += " pictures " + digestOf(p.pictures)
	}
	return p
}

func digestOf(options []string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(options, "\n"))))
}

func (o Options) planParser(path, identified string) Plan {
	f := readAs(path, identified)
	var label string
	if !o.Encodings.IsEmpty() && (f == nil || f.holdsFiles() || f.isWrittenAsText()) {
		label = o.Encodings.labelOf(path)
	}
	if identified == unknown && f == nil && hidesText(label) {
		f = byMIME[plainText]
	}
	if f == nil || !o.Deep && f.isMedia() {
		return Plan{Method: noText}
	}
	p := Plan{Method: methods[f], format: f, label: label}
	if label != "" {
		p.Method += " " + label
	}
	if f.holdsFiles() && !o.Encodings.IsEmpty() {
		p.specs = o.Encodings.specs
		p.Method += " " + digestOf(p.specs)
	}
	return p
}

// hidesText reports whether text in this encoding looks like binary data.
func hidesText(label string) bool {
	if label == "" {
		return false
	}
	space, _ := charset.Registered(label).NewEncoder().String(" ")
	return space != " "
}

// HasText reports whether there is anything to read.
func (p Plan) HasText() bool { return p.format != nil || p.isScan }

// IsPlain reports whether [Plan.Text] reads the file, rather than [Parsers.Read].
func (p Plan) IsPlain() bool { return p.format != nil && p.format.parser == nil }

// parse is for a plan that has text, and is not plain.
func (p Plan) parse(d *document.Document) error {
	if p.format == nil {
		return media.Scan(d)
	}
	if p.isScan {
		d.Report(media.Scan(d))
	}
	return p.format.parser(d)
}

func (f *format) holdsFiles() bool {
	return f.class == "archive" || f.class == "mail" || f.mime == envelope
}

func (f *format) isMedia() bool {
	return (f.class == "audio" || f.class == "image") && !f.isWrittenAsText()
}

// methods has a name and a version for each format. That of an archive or a mail
// follows the versions of all that may be inside.
var methods = func() map[*format]string {
	all := 0
	for _, f := range formats {
		if !f.isMedia() {
			all += f.version
		}
	}
	methods := map[*format]string{}
	for i := range formats {
		f := &formats[i]
		name, _, _ := strings.Cut(f.extensions, " ")
		if methods[f] = fmt.Sprintf("%s/%d", name, f.version); f.holdsFiles() {
			methods[f] = fmt.Sprintf("%s/%d", name, all)
		}
	}
	return methods
}()
