package tree

import (
	"dowsefs/index/internal/outline"
)

// Note is what reading a file showed. Few distinct notes exist, so entries share
// them.
type Note struct {
	// MIME is the type of the content, whatever the file's name.
	MIME string
	// Method is the way in which it was read.
	Method string
	// Problem gives the cause of missing content, and the remedy.
	Problem      string
	HasThumbnail bool
	Scans        outline.Scans
}

// NoteID stands for a [Note]; 0 is the empty one.
type NoteID uint32

// TagsID stands for a value of the attribute that holds tags; 0 is none.
type TagsID uint32

// shared numbers the values that many entries have in common, and frees each with its last
// user. The zero value is 0.
type shared[T comparable] struct {
	values  []T
	users   []int
	numbers map[T]uint32
	free    []uint32
}

func (s *shared[T]) number(value T) uint32 {
	var none T
	if value == none {
		return 0
	}
	if known := s.numbers[value]; known != 0 {
		return known
	}
	if s.numbers == nil {
		s.numbers = map[T]uint32{}
	}
	if len(s.free) == 0 {
		s.values, s.users = append(s.values, none), append(s.users, 0)
		s.free = append(s.free, uint32(len(s.values)))
	}
	number := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	s.values[number-1], s.numbers[value] = value, number
	return number
}

func (s *shared[T]) value(number uint32) (value T) {
	if number == 0 {
		return value
	}
	return s.values[number-1]
}

func (s *shared[T]) countUsers(number uint32, by int) {
	if number == 0 {
		return
	}
	s.users[number-1] += by
	if s.users[number-1] == 0 {
		var none T
		delete(s.numbers, s.values[number-1])
		s.values[number-1] = none
		s.free = append(s.free, number)
	}
}

func (t *Tree) retain(e Entry) {
	t.notes.countUsers(uint32(e.Note), 1)
	t.tagLists.countUsers(uint32(e.Tags), 1)
}

func (t *Tree) release(id ID) {
	t.notes.countUsers(uint32(t.NoteOf(id)), -1)
	t.tagLists.countUsers(uint32(t.TagsOf(id)), -1)
}

// NoteID returns the number of a note, for an entry that is about to be added or set.
func (t *Tree) NoteID(note Note) NoteID { return NoteID(t.notes.number(note)) }

// TagsID is like [Tree.NoteID], for a list of tags.
func (t *Tree) TagsID(tags string) TagsID { return TagsID(t.tagLists.number(tags)) }

// Note returns the note with a number.
func (t *Reader) Note(id NoteID) Note { return t.notes.value(uint32(id)) }

// Tags returns the list of tags with a number.
func (t *Reader) Tags(id TagsID) string { return t.tagLists.value(uint32(id)) }
