package markup

import (
	"bytes"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// infoFields are the destinations of the info group that are fields of the document.
var infoFields = map[string]func(*document.Document, string){
	"title": (*document.Document).Title, "subject": (*document.Document).Subject, "author": (*document.Document).Author,
}

// rtfInfo gathers an entry of the info group.
type rtfInfo struct {
	value []byte
	// created has the parts of a date by their control words.
	created map[string]int
}

// endField writes the entry whose group is about to close.
func (p *rtf) endField() {
	p.endRun()
	infoFields[p.field](p.d, charset.Clean(p.d, bytes.TrimSpace(p.value)))
	p.value = p.value[:0]
}

func (p *rtf) endCreationTime() {
	t := p.created
	if t["yr"] > 1601 { // the start of Windows' time stands for none
		p.d.Written(time.Date(t["yr"], time.Month(t["mo"]), t["dy"], t["hr"], t["min"], t["sec"], 0, time.UTC))
	}
	clear(t)
}
