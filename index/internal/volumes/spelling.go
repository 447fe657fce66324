package volumes

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"dowsefs/walker"
)

// Fold returns what all spellings of a path have in common on any volume that ignores case. Windows
// also drops dots and spaces from the end of a name, and macOS takes an accent either way.
func Fold(path string) string {
	names := strings.Split(strings.ToUpper(norm.NFC.String(path)), "/")
	for i, name := range names {
		names[i] = cmp.Or(strings.TrimRight(name, ". "), name)
	}
	return strings.Join(names, "/")
}

// shortName matches the second name that FAT and Windows give to a long one, such as REPORT~1.TXT.
var shortName = regexp.MustCompile(`^[^.~]{1,6}~[^.~]{1,6}(\.[^.]{1,3})?$`)

// Speller knows a file by the one name that its folder lists, on volumes where many lead to it.
// It lists a folder once, so it serves a short run of looks on one goroutine.
type Speller struct {
	volumes  *Volumes
	listings map[string]*names
}

// names are those that a folder lists.
type names struct {
	listed map[string]bool
	// byFold is filled once a name is not among them.
	byFold map[string]string
}

// Speller returns one that has listed nothing.
func (v *Volumes) Speller() *Speller { return &Speller{volumes: v} }

// mayRespell reports whether a name in a folder may stand for another.
func (s *Speller) mayRespell(path string) bool {
	_, name := walker.Split(path)
	m := s.volumes.At(path)
	// While the volume has yet to show how it treats case, only a name with letters is worth a listing.
	isTelling := m.Case == "" && strings.ToUpper(name) != strings.ToLower(name)
	return m.Path != path && (m.Case == walker.CaseIgnored || isTelling)
}

// namesIn returns nil for a folder that does not ignore case, or cannot be listed.
func (s *Speller) namesIn(ctx context.Context, folder string) *names {
	if n, isKnown := s.listings[folder]; isKnown {
		return n
	}
	listed, _ := askAbout(ctx, s.volumes, folder, func() []string {
		listed, err := s.volumes.source.Names(folder)
		if err != nil {
			return nil // a part of a listing would prove that the rest is not there
		}
		return listed
	})
	var n *names
	if listed != nil && s.volumes.At(folder).Case == walker.CaseIgnored {
		n = &names{listed: make(map[string]bool, len(listed))}
		for _, name := range listed {
			n.listed[name] = true
		}
	}
	if s.listings == nil {
		s.listings = map[string]*names{}
	}
	s.listings[folder] = n
	return n
}

func (n *names) spell(name string) string {
	if n.listed[name] {
		return name
	}
	if n.byFold == nil {
		n.byFold = make(map[string]string, len(n.listed))
		for listed := range n.listed {
			n.byFold[Fold(listed)] = listed
		}
	}
	return n.byFold[Fold(name)]
}

// Listed returns the last name of a path as its folder lists it. That is "" if the volume ignores
// case, and lists no such name.
func (s *Speller) Listed(ctx context.Context, path string) string {
	folder, name := walker.Split(path)
	if !s.mayRespell(path) {
		return name
	}
	if n := s.namesIn(ctx, folder); n != nil {
		return n.spell(name)
	}
	return name
}

// IsShortName reports whether a name that is not listed may lead to any file in its folder.
func IsShortName(name string) bool { return shortName.MatchString(name) }

// Look is [Volumes.Look], but finds nothing under a name that only stands for another. A listing may
// miss a name, so that it lacks one proves nothing by itself.
func (s *Speller) Look(ctx context.Context, path string) (walker.Sighting, error) {
	seen, err := s.volumes.Look(ctx, path)
	if path == "" || cmp.Or(err, seen.FolderErr, seen.Err) != nil {
		return seen, err
	}
	listed := s.Listed(ctx, path)
	if listed != seen.Name && (listed != "" || IsShortName(seen.Name)) {
		seen.Entry = walker.Entry{Name: seen.Name, Err: syscall.ENOENT}
	}
	return seen, nil
}

// Folders yields those that it has listed, and that ignore case.
func (s *Speller) Folders() iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := range s.listings {
			if s.HasListed(folder) && !yield(folder) {
				return
			}
		}
	}
}

// HasListed reports whether a folder is among [Speller.Folders].
func (s *Speller) HasListed(folder string) bool { return s.listings[folder] != nil }

// Lists reports whether one of those has a name, in this very spelling.
func (s *Speller) Lists(folder, name string) bool { return s.listings[folder].listed[name] }
