// Package query turns the text of a search into a syntax tree, defines what a
// word is, and holds the plain data that a search exchanges. It does no I/O.
//
// The terms that a [Tokenizer] yields are stored in every index, so a change to
// them is a change of the index format.
package query

import (
	"fmt"
	"time"
)

// Query is a parsed search.
type Query struct {
	Root    Node
	Order   Order
	Reverse bool
	Limit   int // 0 for every hit
	View    View
	Match   Match
	// Exact is what Root was before [Query.Loosen], or nil.
	Exact Node
	// Timely is set when the hits change with the clock, as for date=today.
	Timely bool
	// FindsCopies is set by is=copy, which only the index of one source can answer.
	FindsCopies bool
	// NeedsContent is the refusal for an index that has names alone, or nil.
	NeedsContent *Error
}

// Order is the value of sort=.
type Order uint8

// The orders, each in the direction it has without a minus sign.
const (
	ByRank Order = iota // best first
	ByDate              // newest first
	BySize              // largest first
	ByName              // A to Z
)

// View is the value of view=: how a result folder shows its hits.
type View uint8

// The views; the first is the default.
const (
	ViewFiles View = iota
	ViewLinks
	ViewTree
	// ViewParts matches each message, attachment and member by itself.
	ViewParts
)

// Node is a test of one entry: [And], [Or], [Not], [*Content], [*Name],
// [Below], [Type], [Size], [Date], [Owner], [Tag], [Is], [Hash], [*Field] or [Written].
type Node interface{ node() }

// And holds when all of its members do. An empty one always holds.
type And []Node

// Or holds when one of its members does.
type Or []Node

// Not holds when its operand does not.
type Not struct{ Operand Node }

// Below holds for entries that lie under a run of consecutive folders.
type Below struct {
	Folders []*Name
	// FromTop is set when the run must begin at the top of the source.
	FromTop bool
}

// Type is a class such as "image" or "folder", a MIME type, or the first half
// of one with its slash, such as "audio/".
type Type string

// Kind returns the kind of the entries of this type, and whether all of that kind have it.
func (t Type) Kind() (kind Kind, suffices bool) {
	switch t {
	case "folder", "inode/directory":
		return Folder, true
	case "link", "inode/symlink":
		return Link, true
	}
	return File, t == "file"
}

// Size holds for sizes from Min to Max bytes, both included.
type Size struct{ Min, Max int64 }

// Contains reports whether a size lies in the range.
func (s Size) Contains(size int64) bool { return s.Min <= size && size <= s.Max }

// Date holds for entries modified at or after From and before Until. A zero
// time leaves that end open.
type Date struct{ From, Until time.Time }

// Contains reports whether a time lies in the period.
func (d Date) Contains(t time.Time) bool {
	return !t.Before(d.From) && (d.Until.IsZero() || t.Before(d.Until))
}

func (And) node()      {}
func (Or) node()       {}
func (Not) node()      {}
func (*Content) node() {}
func (*Name) node()    {}
func (Below) node()    {}
func (Type) node()     {}
func (Size) node()     {}
func (Date) node()     {}

// Error is a refused query.
type Error struct {
	// Column counts characters from 1. It is 0 for a fault of the whole query.
	Column int
	// Term is the text at that place.
	Term string
	// Reason says what is wrong and how to mend it.
	Reason string
}

func (e *Error) Error() string {
	if e.Column == 0 {
		return "bad query: " + e.Reason
	}
	return fmt.Sprintf("bad query at character %d, %q: %s", e.Column, e.Term, e.Reason)
}
