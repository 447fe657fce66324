// Package cells writes the numbers of a spreadsheet as people type them.
//
// A cell is looked for by what was typed into it or by what it shows, so a value
// has up to three spellings. They are meant to be split into words: padding,
// colours and the separators of the reader's locale are not reproduced.
package cells

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Format is the number format of a cell. Its zero value is General.
type Format struct{ sections []section }

// ParseFormat reads one of Excel's number formats. An empty code stands for the
// built-in format with that id.
func ParseFormat(id int, code string) Format {
	if code == "" {
		code = builtIn(id)
	}
	if code == "" || len(code) > maxCode || strings.EqualFold(code, "General") {
		return Format{}
	}
	return Format{parse(code)}
}

// maxCode bounds the work for each cell. Excel allows 255 characters.
const maxCode = 1024

// Text returns the spellings of a value by which it is to be found, a line each.
func (f Format) Text(value float64, date1904 bool) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return ""
	}
	s := f.sectionFor(value)
	switch {
	case s == nil:
		return typed(value)
	case s.date || s.clock:
		if m, ok := s.moment(value, date1904); ok {
			return distinct(s.iso(m), s.showMoment(m))
		}
		return typed(value)
	case s.percents > 0:
		return distinct(typed(value), typed(value*100)+"%", s.showNumber(math.Abs(value)))
	}
	return distinct(typed(value), s.showNumber(math.Abs(value)))
}

// sectionFor chooses by the sections' conditions, or else by their places:
// positive, negative, zero.
func (f Format) sectionFor(value float64) *section {
	for i := range f.sections {
		s := &f.sections[i]
		switch {
		case s.relation != "":
			if value < s.bound && strings.Contains(s.relation, "<") || value > s.bound && strings.Contains(s.relation, ">") ||
				value == s.bound && strings.Contains(s.relation, "=") {
				return s
			}
		case i == len(f.sections)-1, i == 0 && (value > 0 || value == 0 && len(f.sections) == 2), i == 1 && value < 0:
			return s
		}
	}
	return nil
}

// typed spells a value without an exponent. Past the 15 digits that spreadsheets
// keep, a fraction has only the noise of binary arithmetic; a whole number may be an id.
func typed(value float64) string {
	switch size := math.Abs(value); {
	case size == 0:
		return "0"
	case size >= 1e30 || size < 1e-20:
		return strconv.FormatFloat(significant(value), 'E', -1, 64)
	case value != math.Trunc(value):
		value = significant(value)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func significant(value float64) float64 {
	if rounded, err := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64); err == nil {
		return rounded
	}
	return value
}

// distinct joins the spellings that differ in their words.
func distinct(spellings ...string) string {
	var kept []string
	for _, s := range spellings {
		if w := words(s); len(w) > 0 && !slices.ContainsFunc(kept, func(k string) bool { return slices.Equal(words(k), w) }) {
			kept = append(kept, strings.TrimSpace(s))
		}
	}
	return strings.Join(kept, "\n")
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// builtIn returns the code that files leave out (ECMA-376 part 1, 18.8.30), less
// its signs and colours. Where it depends on the reader's locale, it is that of
// the United States, or ISO for the ids that only Asian locales have.
func builtIn(id int) string {
	switch {
	case id >= 32 && id <= 35, id == 55, id == 56, id == 75, id == 76, id >= 78 && id <= 80:
		return "h:mm:ss"
	case id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return "yyyy-mm-dd"
	}
	return builtIns[id]
}

var builtIns = map[int]string{
	1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "$#,##0", 6: "$#,##0", 7: "$#,##0.00", 8: "$#,##0.00",
	9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
	14: "m/d/yyyy", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
	18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "m/d/yyyy h:mm",
	37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 41: "#,##0", 42: "$#,##0", 43: "#,##0.00", 44: "$#,##0.00",
	45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
	59: "0", 60: "0.00", 61: "#,##0", 62: "#,##0.00", 67: "0%", 68: "0.00%", 69: "# ?/?", 70: "# ??/??",
}
