package tree

import (
	"cmp"
	"math"
	"time"

	"dowsefs/query"
)

// Entry is what the tree knows of a file, folder or link, besides its place.
type Entry struct {
	// Serial is the id that users see. It is never given out twice.
	Serial uint64
	// Inode, Changed and Born are 0 where the file system cannot be trusted for them.
	Inode    uint64
	Size     int64 // of a folder: the sum of the files below it
	Modified int64 // nanoseconds since 1970
	// Changed and Born are digests of times that are only tested for equality. A folder has the
	// digest of its file system as Changed, if it is the top of one.
	Changed, Born uint32
	Owner         uint32
	// Doc is the number of the file's content, or 0.
	Doc uint32
	// Skipped counts the names in a folder that the rules leave out.
	Skipped uint32
	Note    NoteID
	Tags    TagsID
	Kind    query.Kind
	Flags   Flags
}

// Flags are an entry's marks.
type Flags uint8

const (
	// Unread marks a file whose Doc and Note may be out of date.
	Unread Flags = 1 << iota
	// Failed marks a file whose last reading failed, so that scans try again.
	Failed
	// MountRoot marks a folder on which a file system is mounted.
	MountRoot
	// Offline marks a folder whose file system is absent.
	Offline
	// Top marks the top of the source, of a mount or of a subvolume.
	Top
)

// entries has a column for each field of [Entry].
type entries struct {
	serial, inode, size, changed, born, owner, doc, skipped, note, tags, kind, flags column
	// Files out of an archive, or on some shares, have no fractions.
	seconds, fraction column
	// docRanges has for each page the lowest and the highest document that it has ever
	// had. Files are read in the order in which they are found, so most are narrow.
	docRanges [][2]uint32
}

const second = int64(time.Second)

// Get returns an entry.
func (t *Reader) Get(id ID) Entry {
	i := uint32(id)
	return Entry{
		Serial: t.serial.get(i), Inode: t.inode.get(i), Size: t.Size(id), Modified: t.Modified(id),
		Changed: uint32(t.changed.get(i)), Born: uint32(t.born.get(i)), Owner: t.Owner(id),
		Doc: t.Doc(id), Skipped: uint32(t.skipped.get(i)), Note: t.NoteOf(id), Tags: t.TagsOf(id),
		Kind: t.Kind(id), Flags: t.Flags(id),
	}
}

func (c *entries) put(id ID, e Entry) {
	i := uint32(id)
	c.serial.set(i, e.Serial)
	c.inode.set(i, e.Inode)
	c.size.set(i, uint64(e.Size))
	c.seconds.set(i, uint64(e.Modified/second))
	c.fraction.set(i, uint64(e.Modified%second))
	c.changed.set(i, uint64(e.Changed))
	c.born.set(i, uint64(e.Born))
	c.owner.set(i, uint64(e.Owner))
	c.doc.set(i, uint64(e.Doc))
	if page := int(i / pageSize); page == len(c.docRanges) {
		c.docRanges = append(c.docRanges, [2]uint32{cmp.Or(e.Doc, math.MaxUint32), e.Doc})
	} else if r := &c.docRanges[page]; e.Doc != 0 {
		r[0], r[1] = min(r[0], e.Doc), max(r[1], e.Doc)
	}
	c.skipped.set(i, uint64(e.Skipped))
	c.note.set(i, uint64(e.Note))
	c.tags.set(i, uint64(e.Tags))
	c.kind.set(i, uint64(e.Kind))
	c.flags.set(i, uint64(e.Flags))
}

// Kind returns one field of an entry, at a fraction of the cost of [Reader.Get].
func (t *Reader) Kind(id ID) query.Kind { return query.Kind(t.kind.get(uint32(id))) }

// Flags is like [Reader.Kind].
func (t *Reader) Flags(id ID) Flags { return Flags(t.flags.get(uint32(id))) }

// Size is like [Reader.Kind].
func (t *Reader) Size(id ID) int64 { return int64(t.size.get(uint32(id))) }

// Modified is like [Reader.Kind].
func (t *Reader) Modified(id ID) int64 {
	return int64(t.seconds.get(uint32(id)))*second + int64(t.fraction.get(uint32(id)))
}

// Owner is like [Reader.Kind].
func (t *Reader) Owner(id ID) uint32 { return uint32(t.owner.get(uint32(id))) }

// Doc is like [Reader.Kind].
func (t *Reader) Doc(id ID) uint32 { return uint32(t.doc.get(uint32(id))) }

// NoteOf is like [Reader.Kind].
func (t *Reader) NoteOf(id ID) NoteID { return NoteID(t.note.get(uint32(id))) }

// TagsOf is like [Reader.Kind].
func (t *Reader) TagsOf(id ID) TagsID { return TagsID(t.tags.get(uint32(id))) }
