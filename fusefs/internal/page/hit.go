package page

import (
	"encoding/base64"
	"html/template"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"dowsefs/query"
	"dowsefs/walker"
)

// hit is what a page shows of one.
type hit struct {
	Name string
	URL  template.URL
	// Folders has the names on the way to it, and FolderURL leads to the last.
	Folders   []string
	FolderURL template.URL
	Modified  time.Time
	// Size is empty for all but files.
	Size string
	// Label stands in for a Preview that is missing.
	Preview           template.URL
	Label             string
	IsFolder, Offline bool
	Snippet           []stretch
}

// stretch is a part of a snippet.
type stretch struct {
	Text    string
	IsMatch bool
}

func hitOf(h query.Hit) hit {
	folder, name := walker.Split(h.Path)
	shown := hit{
		Name: name, URL: inScope(h.Path), FolderURL: inScope(folder, ""), Modified: h.Modified,
		IsFolder: h.Kind == query.Folder, Offline: h.Offline, Snippet: stretchesOf(h.Snippet),
	}
	if folder != "" {
		shown.Folders = strings.Split(folder, "/")
	}
	if h.Kind == query.File {
		shown.Size, shown.Label = humanize.IBytes(uint64(h.Size)), labelOf(name)
	}
	if h.Preview != nil {
		shown.Preview = template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(h.Preview))
	}
	return shown
}

// labelOf returns an extension that is short enough to be read at a glance.
func labelOf(name string) string {
	const longest = 4
	extension := strings.TrimPrefix(path.Ext(name), ".")
	if utf8.RuneCountInString(extension) > longest {
		return ""
	}
	return extension
}

func stretchesOf(s query.Snippet) (stretches []stretch) {
	if s.Text == "" {
		return nil
	}
	at := 0
	for _, mark := range s.Marks {
		stretches = append(stretches, stretch{Text: s.Text[at:mark.Start]}, stretch{s.Text[mark.Start:mark.End], true})
		at = mark.End
	}
	return append(stretches, stretch{Text: s.Text[at:]})
}

// visible replaces bytes that are no text, control characters, and the two overrides of direction
// by which a name can pass for another.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u202d' || r == '\u202e' {
			return utf8.RuneError
		}
		return r
	}, text)
}
