package ingest

import (
	"cmp"
	"errors"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/textstore"
)

// text takes that of one file into the store, a section at a time. It fails the index on the store's
// errors, which so are told from those of the file being read.
type text struct {
	life   *life.Life
	folder *folder.Folder
	writer *textstore.Writer
	// sections are finished, and size and outline are those of the one after them.
	sections []catalog.Content
	size     int64
	outline  []byte
	// followsOthers is set if the content shares earlier sections.
	followsOthers bool
}

func (t *text) Write(p []byte) (int, error) {
	n, err := t.writer.Write(p)
	t.size += int64(n)
	return n, t.life.Fail(err)
}

func (t *text) Take(text, outline []byte) error {
	t.outline = append(t.outline, outline...)
	_, err := t.Write(text)
	return err
}

// errNoRoom ends the reading of an archive or a mailbox, whose text may be far more than the disk's reserve.
var errNoRoom = errors.New("its text does not fit on the disk of the index")

func (t *text) Cut(next uint64, problem string) error {
	if !t.folder.HasRoomFor(t.size) {
		return errNoRoom
	}
	section := catalog.Content{IsSection: true, Next: next}
	section.Note.Problem = problem
	if len(t.sections) > 0 {
		section.Note.Problem = cmp.Or(t.sections[len(t.sections)-1].Note.Problem, problem)
	}
	err := t.finish(&section)
	t.sections = append(t.sections, section)
	return err
}

func (t *text) Reset() {
	t.writer.Reset()
	t.sections, t.size, t.outline = nil, 0, nil
}

// finish stores the outline after the text, and tells a record of both.
func (t *text) finish(record *catalog.Content) (err error) {
	record.HasParts = record.IsSection || t.followsOthers || len(t.sections) > 0 ||
		outline.Has(t.outline, outline.Member, outline.Message)
	if t.size == 0 && (record.HasParts || outline.Has(t.outline, outline.Written, outline.Scan)) {
		_, err = t.Write([]byte("\n")) // only what has text is in the text index
	}
	if err != nil || t.size == 0 {
		return err
	}
	record.TextSize = t.size
	if outline.Has(t.outline, outline.Scan) {
		read := outline.Read(t.outline)
		record.Note.Scans, record.Originals = outline.Scans{Pages: uint32(len(read.Scanned)), Lack: read.Lack}, read.Originals()
	}
	record.Text, record.OutlineLength, err = t.writer.FinishWith(t.outline)
	t.size, t.outline = 0, t.outline[:0]
	return t.life.Fail(err)
}

// keep comes before the records are admitted. What is not kept leaves the disk at its release.
func (t *text) keep() {
	if t.writer != nil {
		t.writer.Keep()
	}
}

func (t *text) release() {
	if t.writer != nil {
		t.writer.Release()
	}
}
