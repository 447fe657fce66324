package tesseract

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowsefs/index/internal/extract/hyphens"
)

// Reading is what the program has made of one page.
type Reading struct {
	lines [][]word
}

type word struct {
	text    string
	letters int
	// confidence runs up to 100.
	confidence float64
}

// isSure leaves out short words, which the program also sees in specks and in writing that is upside down.
func (w word) isSure() bool { return w.confidence >= 85 && w.letters >= 3 }

// Parse reads the program's table, which has a row for each block, line and word.
func Parse(table string) (r Reading) {
	const levelColumn, confidenceColumn, textColumn = 0, 10, 11
	const lineLevel, wordLevel = "4", "5"
	for row := range strings.Lines(strings.ToValidUTF8(table, "")) {
		cells := strings.Split(row, "\t")
		switch {
		case cells[levelColumn] == lineLevel:
			r.lines = append(r.lines, nil)
		case cells[levelColumn] == wordLevel && len(cells) > textColumn && len(r.lines) > 0:
			confidence, _ := strconv.ParseFloat(cells[confidenceColumn], 64)
			r.add(strings.TrimSpace(cells[textColumn]), confidence)
		}
	}
	return r
}

func (r *Reading) add(text string, confidence float64) {
	w := word{text: text, confidence: confidence}
	for _, c := range text {
		switch {
		case unicode.In(c, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana):
			w.letters += 2
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			w.letters++
		}
	}
	if last := len(r.lines) - 1; text != "" {
		r.lines[last] = append(r.lines[last], w)
	}
}

// tally counts the letters of all words, and of those that are sure.
func tally(lines ...[]word) (all, sure int) {
	for _, w := range slices.Concat(lines...) {
		all += w.letters
		if w.isSure() {
			sure += w.letters
		}
	}
	return all, sure
}

// IsGood reports whether the page is plainly writing, and the right way up.
func (r Reading) IsGood() bool {
	all, sure := tally(r.lines...)
	return sure > 0 && 2*sure >= all
}

// IsBlank reports whether nothing on the page looks like writing.
func (r Reading) IsBlank() bool {
	all, _ := tally(r.lines...)
	return all == 0
}

// Beats reports whether more of it is sure than of another reading of the page.
func (r Reading) Beats(other Reading) bool {
	_, ours := tally(r.lines...)
	_, theirs := tally(other.lines...)
	return ours > theirs
}

// Text returns the lines. Of a page that is not good, such as a photograph, it has only those with some sure words.
func (r Reading) Text() string {
	isGood := r.IsGood()
	var page strings.Builder
	for _, line := range r.lines {
		all, sure := tally(line)
		if all == 0 || !isGood && (sure < 4 || 4*sure < all) {
			continue
		}
		page.WriteString(joined(line))
	}
	text := hyphens.Join(page.String())
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// joined returns a line with its end.
func joined(line []word) string {
	texts := make([]string, len(line))
	for i, w := range line {
		texts[i] = w.text
	}
	text := strings.Join(texts, " ")
	head, isDivided := strings.CutSuffix(text, "-")
	if last, _ := utf8.DecodeLastRuneInString(head); isDivided && unicode.IsLetter(last) {
		return head + hyphens.Break
	}
	return text + "\n"
}
