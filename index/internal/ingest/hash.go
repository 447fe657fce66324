package ingest

import (
	"errors"
	"io"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/schedule"
)

// A section of a mailbox has the hash of all the bytes that it and those before it were read from.
// So the pass that hashes a changed mailbox also shows how many sections still hold, and the rest is
// read from there. A mail program that appends, or marks a late message as read, leaves nearly all.

// known is the start of a file, as far as it has been read before.
type known struct {
	sections []uint32
	// next is the key from which it is read on, and problem is that of the sections.
	next    uint64
	problem string
	scans   outline.Scans
	// hasher has had the file's bytes up to offset.
	hasher *blake3.Hasher
	offset int64
}

// dependsOn returns how many bytes of the file a section was read from.
func dependsOn(section catalog.Content) int64 { return int64(section.Next) + document.KeyReach }

// hashContent also finds what is known of the file.
func (o *opened) hashContent() error {
	earlier, err := o.earlierSections()
	if err != nil {
		return o.Life.Fail(err)
	}
	o.hasher.Reset()
	content, offset := o.bytes(), int64(0)
	var docs []uint32
	var scans outline.Scans
	for _, section := range earlier {
		docs, scans = append(docs, section.Doc), scans.Plus(section.Note.Scans)
		if section.Next == 0 {
			continue // it ends in a message that was fatal, and the next one's hash covers it
		}
		if dependsOn(section) > o.size {
			break
		}
		sum, err := o.hashOn(io.LimitReader(content, dependsOn(section)-offset))
		if err != nil {
			return err
		}
		if sum != section.Hash {
			break
		}
		offset = dependsOn(section)
		o.known = known{docs, section.Next, section.Note.Problem, scans, o.hasher.Clone(), offset}
	}
	o.content.Hash, err = o.hashOn(content)
	return err
}

// earlierSections returns those of the file's last content, if that was read in the same way.
func (o *opened) earlierSections() (sections []catalog.Content, _ error) {
	docs := o.Contents.Sections(o.lastDoc)
	if len(docs) == 1 {
		return nil, nil
	}
	last, err := o.Contents.Record(o.lastDoc)
	if err != nil || last.Note.Method != o.plan.Method {
		return nil, err
	}
	for _, doc := range last.Sections {
		section, err := o.Contents.Record(doc)
		if err != nil {
			return nil, err
		}
		sections = append(sections, section)
	}
	return sections, nil
}

// hashOn returns the hash of all that the hasher has had since it was reset.
func (o *opened) hashOn(content io.Reader) (sum [32]byte, err error) {
	_, err = io.CopyBuffer(o.hasher, content, o.buffer)
	o.hasher.Sum(sum[:0])
	return sum, err
}

// checkHash reads again the bytes that another process has read, and gives their sections their hashes.
func (o *opened) checkHash(sections []catalog.Content) (err error) {
	o.hasher.Reset()
	offset := o.known.offset
	if offset > 0 {
		o.hasher = o.known.hasher.Clone()
	}
	for i := range sections {
		s := &sections[i]
		if s.Next == 0 || dependsOn(*s) > o.size || dependsOn(*s) < offset {
			s.Next = 0
			continue
		}
		s.Hash, err = o.hashOn(o.file.Section(offset, dependsOn(*s)))
		if err != nil {
			return err
		}
		offset = dependsOn(*s)
	}
	sum, err := o.hashOn(o.file.Section(offset, o.size))
	if err == nil && sum != o.content.Hash {
		return errChanged
	}
	return err
}

// errChanged is the error of a reading during which the file was written to.
var errChanged = errors.New("the file changed")

// pausable holds a long hashing while indexing is paused, and ends it when it has become useless.
type pausable struct {
	io.Reader
	reading *reading
}

func (p pausable) Read(into []byte) (int, error) {
	r := p.reading
	if err := r.job.Proceed(r.Life); err != nil {
		return 0, err
	}
	isLive := model.Read(r.Model, func(v *model.View) bool { return v.Live(r.job.Entry) })
	if !isLive {
		return 0, schedule.ErrSuperseded
	}
	return p.Reader.Read(into)
}
