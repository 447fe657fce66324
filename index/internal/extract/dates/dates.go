// Package dates reads the dates in the properties of documents, pictures and songs.
package dates

import (
	"strings"
	"time"
)

// The forms of ISO 8601 that are in use, and that of EXIF. Any may have a fraction of a second.
var (
	moments = []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
		"2006:01:02T15:04:05",
	}
	days = []string{time.DateOnly, "2006-01-02Z07:00", "20060102", "2006-01", "2006"}
)

// Parse returns the zero time for what is no date, or stands for the lack of one. A time without a
// zone counts as UTC. A day without a time is its noon, which is the same day in nearly every zone.
func Parse(text string) time.Time {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	if moment := parse(text, moments); !moment.IsZero() {
		return moment
	}
	if day := parse(text, days); !day.IsZero() {
		return day.Add(12 * time.Hour)
	}
	return time.Time{}
}

func parse(text string, layouts []string) time.Time {
	for _, layout := range layouts {
		date, err := time.Parse(layout, text)
		if err == nil && !isStandIn(date) {
			return date
		}
	}
	return time.Time{}
}

// isStandIn reports whether a date is what Windows, .NET or calibre write for none.
func isStandIn(date time.Time) bool {
	year := date.UTC().Year()
	return year <= 101 || year == 1600 || year == 1601
}
