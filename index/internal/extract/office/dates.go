package office

import (
	"strings"
	"time"
)

// isoDate parts the day from the hour, which the T of ISO 8601 makes one word.
func isoDate(stored string) string {
	day, hour, _ := strings.Cut(strings.TrimSuffix(stored, "Z"), "T")
	if hour, _, _ = strings.Cut(hour, "."); hour == "00:00:00" {
		return day
	}
	return strings.TrimSpace(day + " " + hour)
}

// serialOf turns a date of a strict workbook into the number that formats apply to.
func serialOf(stored string) (float64, bool) {
	const daysBefore1970 = 25569
	for _, layout := range []string{time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, isoDate(stored)); err == nil {
			return float64(t.Unix())/86400 + daysBefore1970, true
		}
	}
	return 0, false
}
