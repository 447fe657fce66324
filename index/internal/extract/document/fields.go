package document

import (
	"strings"
	"time"

	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// Title adds a line, which title= finds too. So do the next four for their fields.
func (d *Document) Title(value string) { d.field(query.Title, value) }

// Author adds one.
func (d *Document) Author(value string) { d.field(query.Author, value) }

// Subject adds that of a message or a document.
func (d *Document) Subject(value string) { d.field(query.Subject, value) }

// From adds a sender's name, address or both.
func (d *Document) From(value string) { d.field(query.From, value) }

// To adds recipients, of copies too.
func (d *Document) To(value string) { d.field(query.To, value) }

func (d *Document) field(property query.Property, value string) {
	d.Line(value)
	if strings.TrimSpace(value) != "" && !d.layer.isEmbedded {
		d.layer.part.hasFields = true
		d.mark(outline.Field, value, uint64(property))
	}
}

// Written notes the date that a message or a document gives itself. It ignores the zero time.
func (d *Document) Written(date time.Time) {
	if 1 < date.Year() && date.Year() <= 9999 && !d.layer.isEmbedded {
		d.layer.part.hasFields = true
		d.mark(outline.Written, "", uint64(date.Unix()))
	}
}

// OnPage says that the text which follows is on a page, counted from 1.
func (d *Document) OnPage(number int) { d.place(outline.Page, "", uint64(number)) }

// OnSlide is OnPage for a presentation.
func (d *Document) OnSlide(number int) { d.place(outline.Slide, "", uint64(number)) }

// OnSheet is OnPage for a spreadsheet.
func (d *Document) OnSheet(name string) { d.place(outline.Sheet, name) }

// OnLine says that the text which follows starts on a line of the file, and that each newline in it
// is one of the file's.
func (d *Document) OnLine(number int) { d.place(outline.Line, "", uint64(number)) }

// Unplaced says that the text which follows has no place.
func (d *Document) Unplaced() { d.place(outline.Unplaced, "") }

func (d *Document) place(kind outline.Kind, name string, number ...uint64) {
	if !d.layer.isEmbedded {
		d.mark(kind, name, number...)
	}
}
