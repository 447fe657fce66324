package contents

import (
	"cmp"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/textstore"
)

// spliceAll returns the sections of a successor. Those that it has written have no number yet.
func (s *Store) spliceAll(writer *textstore.Writer, sections []scannedSection, failures Failures) (records []catalog.Content, err error) {
	texts := s.TextReader()
	defer texts.Close()
	var sum outline.Scans
	for _, section := range sections {
		record := section.Content
		if !section.IsSection || section.now != record.Note.Scans {
			record, err = (&splice{store: s, writer: writer, section: section, failures: failures}).run(texts)
		}
		if err != nil {
			return nil, err
		}
		records, sum = append(records, record), sum.Plus(record.Note.Scans)
	}
	records[len(records)-1].Note.Scans = sum
	return records, nil
}

// splice writes the text of a section anew, with that of its scanned pages.
type splice struct {
	store    *Store
	writer   *textstore.Writer
	section  scannedSection
	failures Failures

	// The old text has been passed up to offset, and is left out up to skipped.
	offset, skipped int64
	// lengths has those of the pages that are written, and scans sums them up.
	lengths []int64
	scans   outline.Scans
	size    int64
	err     error
}

func (p *splice) run(texts *TextReader) (record catalog.Content, err error) {
	begin := func(int64) {
		p.writer.Restart()
		p.offset, p.skipped, p.lengths, p.size = 0, 0, nil, 0
		p.scans = outline.Scans{Lack: p.section.lack}
	}
	err = texts.Read(p.section.Doc, begin, func(text []byte, last bool) bool {
		p.take(text, last)
		return p.err == nil
	})
	if err = cmp.Or(p.err, err); err != nil {
		return record, err
	}
	record = p.section.Content
	record.Doc, record.TextSize, record.Note.Scans = 0, p.size, p.scans
	record.Text, record.OutlineLength, err = p.writer.FinishWith(outline.WithLengths(p.section.outline, p.lengths))
	return record, p.store.life.Fail(err)
}

func (p *splice) take(text []byte, last bool) {
	start, end := p.offset, p.offset+int64(len(text))
	copyUpTo := func(to int64) {
		if from := max(p.offset, p.skipped); from < to {
			p.write(text[from-start : to-start])
		}
		p.offset = max(p.offset, to)
	}
	for _, page := range p.section.pages[len(p.lengths):] {
		if page.At >= end && !last {
			break
		}
		copyUpTo(min(page.At, end))
		p.writePage(page)
		p.skipped = page.At + page.Length
	}
	copyUpTo(end)
}

func (p *splice) writePage(page outline.ScannedPage) {
	stored, err := p.store.pageOf(page, p.failures)
	p.err = cmp.Or(p.err, err)
	p.lengths, p.scans = append(p.lengths, int64(len(stored.Text))), p.scans.Plus(scansOf(stored))
	p.write([]byte(stored.Text))
}

func (p *splice) write(text []byte) {
	_, err := p.writer.Write(text)
	p.size, p.err = p.size+int64(len(text)), cmp.Or(p.err, p.store.life.Fail(err))
}
