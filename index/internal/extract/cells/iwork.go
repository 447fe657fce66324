package cells

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// Notation is the way in which a table of Apple's iWork shows a number.
type Notation int

// The notations, numbered as in iWork's files.
const (
	Decimal Notation = iota
	Currency
	Percentage
	Scientific
)

// NumberFormat returns a format of iWork. More places than a number has digits stand for as many as it needs.
func NumberFormat(notation Notation, places int, isGrouped bool) Format {
	const maxPlaces = 30
	code := "0"
	if isGrouped {
		code = "#,##0"
	}
	switch {
	case places > maxPlaces:
		code += ".##########"
	case places > 0:
		code += "." + strings.Repeat("0", places)
	}
	switch notation {
	case Decimal, Currency:
	case Percentage:
		code += "%"
	case Scientific:
		code += "E+00"
	default:
		return Format{}
	}
	return ParseFormat(0, code)
}

var (
	quoted      = regexp.MustCompile(`'[^']*'`)
	datePattern = regexp.MustCompile(`'[^']*'|y+|[ML]+|d+|E+|[HhKk]+|m+|s+|a+|[^-/:., ]`)
)

// NumberPattern reads a number format of Unicode's TR 35, as iWork stores the user's own.
func NumberPattern(pattern string) Format {
	return ParseFormat(0, quoted.ReplaceAllStringFunc(pattern, literalCode))
}

// DatePattern is NumberPattern for a date.
func DatePattern(pattern string) Format {
	return ParseFormat(0, datePattern.ReplaceAllStringFunc(pattern, dateCode))
}

func literalCode(text string) string {
	return `"` + strings.ReplaceAll(strings.Trim(text, "'"), `"`, " ") + `"`
}

// dateCode translates a field of a date pattern into Excel's code.
func dateCode(field string) string {
	switch letter := field[0]; {
	case field == "y":
		return "yyyy"
	case letter == 'y', letter == 'd', letter == 'm', letter == 's':
		return field
	case letter == 'M', letter == 'L':
		return strings.Repeat("m", len(field))
	case letter == 'E':
		return strings.Repeat("d", max(len(field), 3))
	case strings.IndexByte("HhKk", letter) >= 0:
		return strings.Repeat("h", len(field))
	case letter == 'a':
		return "AM/PM"
	case 'a' <= letter|0x20 && letter|0x20 <= 'z': // an era, a week or a zone
		return " "
	}
	return literalCode(field)
}

const secondsPerDay = 86400

// DateText is [Format.Text] for a date of iWork, which counts seconds from the start of 2001.
func (f Format) DateText(seconds float64) string {
	const daysFrom1904 = 35430
	if len(f.sections) == 0 || !f.sections[0].date && !f.sections[0].clock {
		f = dayAndTime
	}
	return f.Text(seconds/secondsPerDay+daysFrom1904, true)
}

var dayAndTime, elapsed = ParseFormat(0, "yyyy-mm-dd hh:mm:ss"), ParseFormat(0, "[h]:mm:ss")

// DurationText spells a length of time as 26:30:00, and as iWork does: 1d 2h 30m.
func DurationText(seconds float64) string {
	if math.IsInf(seconds, 0) {
		return ""
	}
	var shown strings.Builder
	rest := math.Round(math.Abs(seconds))
	for i, size := range []float64{7 * secondsPerDay, secondsPerDay, 3600, 60, 1} {
		if rest >= size {
			fmt.Fprintf(&shown, "%.0f%c ", math.Floor(rest/size), "wdhms"[i])
			rest = math.Mod(rest, size)
		}
	}
	return distinct(elapsed.Text(seconds/secondsPerDay, true), shown.String())
}
