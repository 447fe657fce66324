package dates_test

import (
	"testing"
	"time"

	"dowsefs/index/internal/extract/dates"
)

func TestDatesAreReadInTheirUsualForms(t *testing.T) {
	for text, want := range map[string]string{
		"2025-03-14T09:30:00Z":          "2025-03-14 09:30:00",
		"2025-03-14T09:30:00+02:00":     "2025-03-14 07:30:00",
		"2025-03-14T09:30:00-0100":      "2025-03-14 10:30:00",
		"2025-03-14T09:30:05.123456789": "2025-03-14 09:30:05",
		" 2025-03-14 09:30\n":           "2025-03-14 09:30:00",
		"2025:03:14 09:30:00":           "2025-03-14 09:30:00",
		"2025-03-14":                    "2025-03-14 12:00:00",
		"1851":                          "1851-01-01 12:00:00",
	} {
		if got := dates.Parse(text).UTC().Format(time.DateTime); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

func TestStandInsAreNoDates(t *testing.T) {
	for _, text := range []string{"", "soon", "0000:00:00 00:00:00", "1601-01-01T00:00:00Z", "0101-01-01T00:00:00+00:00", "2025-13-01"} {
		if got := dates.Parse(text); !got.IsZero() {
			t.Errorf("%q is %s", text, got)
		}
	}
}
