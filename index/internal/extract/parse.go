package extract

import (
	"cmp"
	"io"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/legacy"
	"dowsefs/index/internal/extract/office"
)

// Parse writes the text of a file to out, in this process and in deep mode.
func Parse(out io.Writer, name string, file *io.SectionReader) document.Outcome {
	return document.Parse(out, file, nil, func(d *document.Document) error { return parseNamed(d, name) },
		func(d *document.Document) error { return parseNamed(d, d.Name) })
}

func parseNamed(d *document.Document, name string) error {
	head, err := d.Head(HeadSize)
	d.Report(err)
	mime := Identify(head)
	if look := containers[mime]; look != nil {
		whole, err := d.Whole()
		if err != nil {
			return err
		}
		mime = cmp.Or(look(whole), mime)
	}
	switch f := readAs(name, mime); {
	case f == nil:
		return nil
	case f.parser != nil:
		return f.parser(d)
	}
	_, problem, err := Text(d, d, make([]byte, 32<<10))
	if problem != "" {
		return document.Undecodable
	}
	return err
}

// containers tell, of the types that other formats are built on, which of those a
// file is. They return "" for none.
var containers = map[string]func(*io.SectionReader) string{zip: office.Identify, compound: legacy.Identify}
