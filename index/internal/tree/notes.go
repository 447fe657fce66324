package tree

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
}

// NoteID stands for a [Note]; 0 is the empty one.
type NoteID uint32

// TagsID stands for a value of the attribute that holds tags; 0 is none.
type TagsID uint32

// shared numbers the values that many entries have in common. The zero value is 0.
type shared[T comparable] struct {
	values  []T
	numbers map[T]uint32
}

func (s *shared[T]) number(value T) uint32 {
	var none T
	if value == none {
		return 0
	}
	if s.numbers[value] == 0 {
		if s.values = append(s.values, value); s.numbers == nil {
			s.numbers = map[T]uint32{}
		}
		s.numbers[value] = uint32(len(s.values))
	}
	return s.numbers[value]
}

func (s *shared[T]) value(number uint32) (value T) {
	if number == 0 {
		return value
	}
	return s.values[number-1]
}

// NoteID returns the number of a note. It may change the tree.
func (t *Tree) NoteID(note Note) NoteID { return NoteID(t.notes.number(note)) }

// Note returns the note with a number.
func (t *Tree) Note(id NoteID) Note { return t.notes.value(uint32(id)) }

// TagsID returns the number of a list of tags. It may change the tree.
func (t *Tree) TagsID(tags string) TagsID { return TagsID(t.tagLists.number(tags)) }

// Tags returns the list of tags with a number.
func (t *Tree) Tags(id TagsID) string { return t.tagLists.value(uint32(id)) }
