package query

import (
	"fmt"
	"time"
)

// Caller is the user on whose behalf a search runs.
type Caller struct {
	UID uint32
	// Groups holds the primary group, and then the supplementary ones.
	Groups []uint32
}

// Request asks for a search.
type Request struct {
	// Text is the query as the user wrote it.
	Text string
	// Scope is the folder to search below, relative to the source; "" is its
	// top. The path of a file searches that file alone.
	Scope  string
	Caller Caller
	// Patience is how long to wait for earlier writes to become searchable.
	Patience time.Duration
	// Details asks for Hit.Hash, Object and Thumbnail, and for the sizes of folders,
	// which cost more.
	Details bool
	// Snippets asks for Hit.Snippet.
	Snippets bool
	// Page, if it has a size, asks for only those hits and their Hit.Preview, and for the
	// Result.Overview of all.
	Page Page
	// Loose is the default for a query without match=.
	Loose bool
	// Suggest asks for Result.Suggestion.
	Suggest bool
	// Lines asks for Hit.Lines.
	Lines bool
	// Depth is how many levels of folders a request for their sizes covers. At 0 it is one.
	Depth int
}

// Page is a run of hits, in the order of the query.
type Page struct{ Offset, Size int }

// Kind tells files, folders and links apart.
type Kind uint8

// The kinds of entry.
const (
	File Kind = iota
	Folder
	Link
	Special // a device, pipe or socket
)

// Hit is an entry that matched.
type Hit struct {
	// Path is relative to the scope, with the bytes of each name untouched.
	Path string
	// Host is only set in a search of a whole cluster.
	Host string
	// ID stays with the entry across renames, saves and restarts.
	ID       uint64
	Inode    uint64
	Kind     Kind
	Size     int64
	Modified time.Time
	// Offline is set when the entry lies on a share that is absent.
	Offline bool
	// Hash is the BLAKE3 hash of the content, or nil while it is unknown.
	Hash []byte
	// Object is equal for all the names of one file.
	Object uint64
	Tags   []string
	// Thumbnail is the path of a small PNG of the content, for the index's owner.
	Thumbnail string
	// Preview is a JPEG of a few kilobytes that shows the same, for whoever gets the hit.
	Preview []byte
	// Snippet is empty unless the content matched.
	Snippet Snippet
	// IsLoose is set, in the order by rank, if an exact search would not have found it.
	IsLoose bool
	// Part is set if the hit is a part of the file at Path. Size is then the part's, and there is no Hash.
	Part *Part
	// Lines has those of its text in which a word of the query matches, in order.
	Lines []Line
}

// Line is a line of a text, without its end.
type Line struct {
	Place Place
	Text  string
}

// FullPath is Path, and after it that of the part if the hit is one.
func (h Hit) FullPath() string {
	if h.Part == nil {
		return h.Path
	}
	return h.Path + "/" + h.Part.Path
}

// Part is a message, an attachment or a member of an archive.
type Part struct {
	// Path is inside its file, and has only names that a file could have.
	Path string
	// Locator leads to it in that file, and is made of digits and hyphens.
	Locator string
	// Size and CRC tell its bytes from whatever has taken its place.
	Size int64
	CRC  uint32
	// InMessage is set if a name in Path is a subject, which other messages may have too.
	InMessage bool
}

// Snippet is the passages of a text that matched, as one line.
type Snippet struct {
	Text string
	// Marks are the matches in it, in order and apart.
	Marks []Span
	// Passages has them in order.
	Passages []Passage
}

// Split returns each passage as a snippet of its own.
func (s Snippet) Split() (passages []Snippet) {
	if len(s.Passages) == 0 && s.Text != "" { // from a mount of the first release
		s.Passages = []Passage{{Span: Span{0, len(s.Text)}}}
	}
	for _, p := range s.Passages {
		one := Snippet{Text: s.Text[p.Start:p.End], Passages: []Passage{{Span{0, p.End - p.Start}, p.Place, p.Part}}}
		for _, mark := range s.Marks {
			if mark.Start < p.End && mark.End > p.Start {
				one.Marks = append(one.Marks, Span{max(mark.Start, p.Start) - p.Start, min(mark.End, p.End) - p.Start})
			}
		}
		passages = append(passages, one)
	}
	return passages
}

// Passage is a stretch of a snippet that has one place.
type Passage struct {
	Span
	Place Place
	// Part is that which the place names, if it can be opened.
	Part *Part
}

// Place is where in a file some text stands. What is not known of it is zero.
type Place struct {
	// Part is the path inside the file of the part that has the text.
	Part              string
	Page, Slide, Line int
	Sheet             string
}

// String gives such as "Roof.eml/offer.pdf, page 2", or "" if nothing is known.
func (p Place) String() string {
	var within string
	switch {
	case p.Page > 0:
		within = fmt.Sprint("page ", p.Page)
	case p.Slide > 0:
		within = fmt.Sprint("slide ", p.Slide)
	case p.Line > 0:
		within = fmt.Sprint("line ", p.Line)
	case p.Sheet != "":
		within = "sheet " + p.Sheet
	}
	if p.Part == "" || within == "" {
		return p.Part + within
	}
	return p.Part + ", " + within
}

// Result is the answer to a [Request].
type Result struct {
	Hits []Hit
	// Gaps has a sentence for each reason why hits may be missing or stale.
	Gaps     []string
	Overview Overview
	// Suggestion is, for a query without hits, one that is spelled a little otherwise and has some.
	Suggestion string
}

// Overview counts all the hits of a search, and those that each way of narrowing it would leave.
type Overview struct {
	Hits int
	// Types and Years go by the values of type= and date=.
	Types, Years map[string]int
	// Folders has paths in the scope: those just below the deepest folder that holds all hits.
	Folders map[string]int
}
