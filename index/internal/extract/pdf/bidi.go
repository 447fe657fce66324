package pdf

import (
	"slices"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

func classOf(c rune) bidi.Class {
	properties, _ := bidi.LookupRune(c)
	return properties.Class()
}

func isRightToLeft(c rune) bool {
	return c >= 0x590 && unicode.IsLetter(c) && leftwards(classOf(c))
}

func isLeftToRight(c rune) bool { return unicode.IsLetter(c) && !isRightToLeft(c) }

// belongsToRightToLeft also holds for the marks of such scripts.
func belongsToRightToLeft(c rune) bool { return c >= 0x590 && c < 0x900 || isRightToLeft(c) }

func leftwards(class bidi.Class) bool { return class == bidi.R || class == bidi.AL }

// clash reports whether two letters run in opposite directions, and so are not of one word.
func clash(a, b bidi.Class) bool { return a == bidi.L && leftwards(b) || leftwards(a) && b == bidi.L }

func isNumber(class bidi.Class) bool { return class == bidi.EN || class == bidi.AN }

func mostlyRightToLeft(codes []rune) bool {
	balance := 0
	for _, c := range codes {
		if isRightToLeft(c) {
			balance++
		} else if unicode.IsLetter(c) {
			balance--
		}
	}
	return balance > 0
}

// unit is a glyph or a space, as the bidirectional algorithm sees it.
type unit struct {
	text  []rune
	class bidi.Class
}

func (u unit) turns() bool { return leftwards(u.class) || u.class == bidi.AN }

// readingOrder undoes Unicode's bidirectional algorithm for a row. Where its ends do not tell its
// direction, that of the page holds.
func readingOrder(row []glyph, pageRunsLeft bool) []rune {
	var units []unit
	var strong []bidi.Class
	for _, g := range row {
		class := classOf(g.text[0])
		if leftwards(class) && !unicode.IsLetter(g.text[0]) {
			class = bidi.ON
		}
		if g.before != noSpace || units != nil && clash(units[len(units)-1].class, class) {
			units = append(units, unit{[]rune{' '}, bidi.WS})
		}
		units = append(units, unit{g.text, class})
		if class == bidi.L || leftwards(class) {
			strong = append(strong, class)
		}
	}
	runsLeft := pageRunsLeft
	if strong != nil && leftwards(strong[0]) == leftwards(strong[len(strong)-1]) {
		runsLeft = leftwards(strong[0]) || mostlyRightToLeft(spell(row))
	}
	if runsLeft {
		turn(units)
	} else {
		turnInsertions(units)
	}
	var text []rune
	for _, u := range units {
		text = append(text, u.text...)
	}
	for _, pair := range [][2]rune{{'(', ')'}, {'[', ']'}, {'«', '»'}} {
		faceBrackets(text, pair)
	}
	return text
}

// turnInsertions turns the right-to-left stretches of a line that runs from left to right.
func turnInsertions(units []unit) {
	for start := 0; start < len(units); start++ {
		if !units[start].turns() {
			continue
		}
		last := start
		for i := start; i < len(units) && units[i].class != bidi.L; i++ {
			if units[i].turns() {
				last = i
			}
		}
		turn(units[start : last+1])
		start = last
	}
}

// turn reverses right-to-left text, but for the numbers and the left-to-right stretches in it.
func turn(units []unit) {
	arabic := slices.ContainsFunc(units, func(u unit) bool { return u.class == bidi.AL })
	for start := 0; start < len(units); {
		end := start + 1
		switch class := units[start].class; {
		case class == bidi.L:
			end = endOfInsertion(units, start)
		case isNumber(class) || class == bidi.ET && !arabic:
			end = endOfNumber(units, start, arabic)
		}
		slices.Reverse(units[start:end])
		start = end
	}
	slices.Reverse(units)
}

// endOfInsertion takes the numbers after a left-to-right word as part of it.
func endOfInsertion(units []unit, start int) (end int) {
	for i := start; i < len(units) && !leftwards(units[i].class) && units[i].class != bidi.AN; i++ {
		if units[i].class == bidi.L || units[i].class == bidi.EN {
			end = i + 1
		}
	}
	return end
}

// endOfNumber allows for separators and for units. Among Arabic letters a hyphen or a per cent sign is
// not part of a number.
func endOfNumber(units []unit, start int, arabic bool) int {
	end := start + 1
	for ; end < len(units); end++ {
		class := units[end].class
		between := isNumber(units[end-1].class) && end+1 < len(units) && isNumber(units[end+1].class)
		switch {
		case class == bidi.L:
			return endOfInsertion(units, end)
		case isNumber(class), class == bidi.CS && between:
		case arabic, class != bidi.ET && (class != bidi.ES || !between):
			return end
		}
	}
	return end
}

// faceBrackets opens and closes the brackets of a line in turn, unless they match as they are.
// Files name either the bracket that was typed or the mirrored one that is seen.
func faceBrackets(text []rune, pair [2]rune) {
	var found []int
	depth, match := 0, true
	for i, c := range text {
		switch c {
		case pair[0]:
			depth++
		case pair[1]:
			depth--
		default:
			continue
		}
		found = append(found, i)
		match = match && depth >= 0
	}
	if match && depth == 0 || len(found)%2 != 0 {
		return
	}
	for n, i := range found {
		text[i] = pair[n%2]
	}
}
