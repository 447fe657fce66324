package contents

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/fulltext"
)

// layouts is what searches need to know of contents beyond their numbers. It needs the store's mu.
type layouts struct {
	withParts roaring.Bitmap
	// earlier has the earlier sections of each content that has several, and uses counts the contents of each.
	earlier map[uint32][]uint32
	uses    map[uint32]int
	// lengths has that of each document's text with its earlier sections, in eighths of a doubling.
	lengths fulltext.Counts
}

func newLayouts() layouts { return layouts{earlier: map[uint32][]uint32{}, uses: map[uint32]int{}} }

func (l *layouts) add(content catalog.Content) {
	if content.HasParts {
		l.withParts.Add(content.Doc)
	}
	if len(content.Sections) > 0 {
		l.earlier[content.Doc] = content.Sections
	}
	length := float64(content.TextSize)
	for _, section := range content.Sections {
		l.uses[section]++
		length += l.lengthOf(section)
	}
	if length > 0 {
		l.lengths.Add(content.Doc, uint64(math.Round(8*math.Log2(length)))+1)
	}
}

func (l *layouts) lengthOf(doc uint32) float64 {
	if l.lengths.Of(doc) == 0 {
		return 0
	}
	return math.Exp2(float64(l.lengths.Of(doc)-1) / 8)
}

// Length returns that of a content's text in bytes, to within a twentieth.
func (s *Store) Length(doc uint32) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.layouts.lengthOf(doc)
}

// remove returns the sections that no content has any more.
func (l *layouts) remove(doc uint32) (unused []uint32) {
	l.withParts.Remove(doc)
	for _, section := range l.earlier[doc] {
		l.uses[section]--
		if l.uses[section] == 0 {
			delete(l.uses, section)
			unused = append(unused, section)
		}
	}
	delete(l.earlier, doc)
	return unused
}

// addOwners adds to some documents the contents that have one of them as a section.
func (l *layouts) addOwners(docs *roaring.Bitmap) {
	if docs.IsEmpty() {
		return
	}
	for doc, sections := range l.earlier {
		if slices.ContainsFunc(sections, docs.Contains) {
			docs.Add(doc)
		}
	}
}

// HasParts reports whether a content has messages, attachments or members.
func (s *Store) HasParts(doc uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.layouts.withParts.Contains(doc)
}

// Sections returns the documents that have the text of a content, in order. The last is its own.
func (s *Store) Sections(doc uint32) []uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(slices.Clip(s.layouts.earlier[doc]), doc)
}

// WithOwners returns some documents, after the contents that have one of them as a section.
func (s *Store) WithOwners(docs []uint32) []uint32 {
	all := roaring.BitmapOf(docs...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.layouts.addOwners(all)
	withOwners := all.ToArray()
	slices.Reverse(withOwners) // a content is numbered after its sections
	return withOwners
}

// gather has the count of each content cover all its sections.
func (s *Store) gather(counts *fulltext.Counts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for doc, sections := range s.layouts.earlier {
		counts.Gather(doc, sections)
	}
}
