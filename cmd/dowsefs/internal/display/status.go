package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
)

// Status returns the text of dowsefs status and of @status.txt.
func Status(s control.Health) string {
	var out strings.Builder
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-10s%s\n", name+":", Escape(value))
		}
	}
	state := s.State
	if s.State == "indexing" {
		state += " (" + s.Phase + ")"
	}
	row("State", state)
	row("Error", s.Error)
	row("Reason", s.Reason)
	row("Notice", s.Notice)
	row("Source", s.Source)
	row("Mount", cmp.Or(s.Mountpoint, "none"))
	row("Index", cmp.Or(s.Index, "in memory, until dowsefs promote"))
	row("Log", s.Log)
	row("Mode", string(s.Mode))
	row("Engine", s.Engine)
	if s.State == "failed" {
		return out.String()
	}
	row("Entries", Count(s.Files, "file")+" in "+Count(s.Folders, "folder"))
	if s.Pending > 0 {
		row("Pending", strings.TrimSuffix(Count(s.Pending, "file")+", "+pace(s.Status), ", "))
	}
	row("OCR", scans(s.OCR))
	if s.Skipped > 0 {
		row("Skipped", humanize.Comma(int64(s.Skipped))+" by the rules")
	}
	row("Offline", strings.Join(s.Offline, ", "))
	if s.Mountpoint != "" && s.Watch != "" {
		row("Watch", strings.TrimSuffix(s.Watch+"; "+s.WatchNote, "; "))
	}
	for _, v := range s.Volumes {
		row("Volume", volume(v))
		row("Outage", outage(v))
	}
	for _, d := range s.Data {
		row("Data", data(d))
	}
	if s.Problems > 0 {
		row("Problems", humanize.Comma(int64(s.Problems))+", listed in @problems.txt")
	}
	return out.String()
}

// Count returns a number with its noun, such as "1,024 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func pace(s index.Status) string {
	if s.Phase == "ocr" {
		return pages(s.OCR)
	}
	if s.Rate == 0 {
		return ""
	}
	rate := Count(int(s.Rate+0.5), "file") + "/s"
	if s.ETASeconds == 0 {
		return rate
	}
	left := time.Duration(s.ETASeconds * float64(time.Second)).Round(time.Second)
	return fmt.Sprintf("%s, %s left", rate, max(left, time.Second))
}

func scans(s index.OCRStatus) string {
	switch {
	case s.Error != "":
		return s.Languages + "; scans wait: " + s.Error
	case s.PagesLeft > 0:
		return s.Languages + "; " + pages(s)
	}
	return s.Languages
}

func pages(s index.OCRStatus) string {
	text := Count(s.PagesDone, "page") + " done, " + humanize.Comma(int64(s.PagesLeft)) + " left"
	if left := time.Duration(s.ETASeconds * float64(time.Second)).Round(time.Second); left > 0 {
		text += ", about " + left.String()
	}
	return text
}
