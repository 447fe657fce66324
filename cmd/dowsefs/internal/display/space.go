package display

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"dowsefs/index"
	"dowsefs/query"
)

const offlineMark = " (offline)"

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Path returns the path of a hit for a person to read.
func Path(hit query.Hit) string {
	if hit.Offline {
		return Escape(hit.Path) + offlineMark
	}
	return Escape(hit.Path)
}

// Usage returns the text of dowsefs du. A bar shows each child's share of the whole.
func Usage(top string, u index.Usage, bars bool) string {
	var out strings.Builder
	whole := u.Entries[0]
	fmt.Fprintf(&out, "%9s  %s, in %s\n", size(whole.Size), Path(query.Hit{Path: top, Offline: whole.Offline}), Count(whole.Files, "file"))
	for _, e := range u.Entries[1:] {
		if fmt.Fprintf(&out, "%9s  ", size(e.Size)); bars {
			out.WriteString(bar(float64(e.Size)/float64(max(whole.Size, 1))) + "  ")
		}
		if e.Kind == query.Folder {
			e.Path += "/"
		}
		out.WriteString(Path(query.Hit{Path: e.Path, Offline: e.Offline && !whole.Offline}) + "\n")
	}
	if whole.Skipped > 0 {
		such := ""
		if len(u.LeftOut) > 0 {
			such = ", such as " + Escape(strings.Join(u.LeftOut, ", "))
		}
		fmt.Fprintf(&out, "Not counted: %s that the rules left out%s. dowsefs why names the rule.\n", Count(whole.Skipped, "name"), such)
	}
	return out.String()
}

func bar(share float64) string {
	const width = 24
	eighths := int(share*width*8 + 0.5)
	filled := []rune(strings.Repeat("█", eighths/8))
	if eighths%8 > 0 {
		filled = append(filled, []rune("▏▎▍▌▋▊▉")[eighths%8-1])
	}
	return string(filled) + strings.Repeat("·", max(width-len(filled), 0))
}

// Duplicates returns the text of dowsefs dupes.
func Duplicates(sets []query.DuplicateSet) string {
	var out strings.Builder
	var wasted int64
	for _, set := range sets {
		wasted += set.Wasted()
		fmt.Fprintf(&out, "%s wasted: %d copies of %s\n", size(set.Wasted()), set.Copies, size(set.Hits[0].Size))
		seen := map[uint64]bool{}
		for _, hit := range set.Hits {
			if out.WriteString("    " + Path(hit)); seen[hit.Object] {
				out.WriteString(" (another name of a file above)")
			}
			seen[hit.Object] = true
			out.WriteString("\n")
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "%s wasted in %s\n", size(wasted), Count(len(sets), "set"))
	return out.String()
}
