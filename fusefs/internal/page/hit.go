package page

import (
	"encoding/base64"
	"html/template"
	"path"
	"strings"
	"time"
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
	// Holder is the file that a part lies in.
	Holder   link
	Passages []passage
}

// passage has no URL unless it lies in another part than the hit.
type passage struct {
	Place   link
	Snippet []stretch
}

// stretch is a part of a snippet.
type stretch struct {
	Text    string
	IsMatch bool
}

func (p Place) hitOf(h query.Hit) hit {
	folder, name := walker.Split(h.Path)
	shown := hit{
		URL: inScope(h.Path), FolderURL: inScope(folder, ""), Modified: h.Modified,
		IsFolder: h.Kind == query.Folder, Offline: h.Offline, Passages: p.passagesOf(h),
	}
	if h.Part != nil {
		inside, partName := walker.Split(h.Part.Path)
		shown.Holder = link{Text: walker.Join(name, inside), URL: shown.URL}
		name, shown.URL = partName, p.partURL(h.Path, *h.Part)
	}
	shown.Name = name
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

func (p Place) passagesOf(h query.Hit) (passages []passage) {
	for _, s := range h.Snippet.Split() {
		place, part := s.Passages[0].Place, s.Passages[0].Part
		if h.Part != nil {
			place.Part, part = "", nil
		}
		shown := passage{Place: link{Text: place.String()}, Snippet: stretchesOf(s)}
		if part != nil {
			shown.Place.URL = p.partURL(h.Path, *part)
		}
		passages = append(passages, shown)
	}
	return passages
}

func stretchesOf(s query.Snippet) (stretches []stretch) {
	at := 0
	for _, mark := range s.Marks {
		stretches = append(stretches, stretch{Text: s.Text[at:mark.Start]}, stretch{s.Text[mark.Start:mark.End], true})
		at = mark.End
	}
	return append(stretches, stretch{Text: s.Text[at:]})
}
