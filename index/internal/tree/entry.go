package tree

import "dowsefs/query"

// Entry is what the tree knows of a file, folder or link, besides its place.
type Entry struct {
	// Serial is the id that users see. It is never given out twice.
	Serial   uint64
	Inode    uint64
	Size     int64 // of a folder: the sum of the files below it
	Modified int64 // nanoseconds since 1970
	// Changed and Born are digests of times that are only tested for equality. A
	// folder has the digest of its file system as Changed, if it is the top of one.
	Changed, Born uint32
	// Doc is the number of the file's content, or 0.
	Doc   uint32
	Note  NoteID
	Kind  query.Kind
	Flags Flags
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
)

// Note is what reading a file showed. Few distinct notes exist, so entries share
// them.
type Note struct {
	// MIME is the type of the content, whatever the file's name.
	MIME string
	// Method is the way in which it was read.
	Method string
	// Problem gives the cause of missing content, and the remedy.
	Problem string
}

// NoteID stands for a [Note]; 0 is the empty one.
type NoteID uint16

// NoteID returns the number of a note.
func (t *Tree) NoteID(note Note) NoteID {
	id, ok := t.noteIDs[note]
	if !ok {
		id = NoteID(len(t.notes))
		t.notes, t.noteIDs[note] = append(t.notes, note), id
	}
	return id
}

// Note returns the note of an entry.
func (t *Tree) Note(id NoteID) Note { return t.notes[id] }
