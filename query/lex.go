package query

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unescape resolves the percent escapes, and gives for each byte of the result
// its character position in the original.
func unescape(text string) (string, []int) {
	const escapable = `:"*?<>|/\%`
	var plain []byte
	var columns []int
	column := 1
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		character, width := text[:size], 1
		if len(text) >= 3 && text[0] == '%' {
			for _, c := range escapable {
				if strings.EqualFold(text[1:3], fmt.Sprintf("%02X", c)) {
					character, size, width = string(c), 3, 3
				}
			}
		}
		plain = append(plain, character...)
		for range len(character) {
			columns = append(columns, column)
		}
		text, column = text[size:], column+width
	}
	return string(plain), append(columns, column)
}

// more skips white space and reports whether text is left.
func (p *parser) more() bool {
	p.at = p.end - len(strings.TrimLeftFunc(p.text[p.at:p.end], unicode.IsSpace))
	return p.at < p.end
}

func (p *parser) operandFollows() bool {
	if !p.more() {
		return false
	}
	next := p.text[p.at:p.termEnd(p.at)]
	return next != "" && next != "OR" && next != "AND"
}

// take consumes an operator, which a bracket may follow without a space.
func (p *parser) take(operator string) bool {
	end := p.at + len(operator)
	if !strings.HasPrefix(p.text[p.at:p.end], operator) || !p.atEdge(end) && p.text[end] != '(' {
		return false
	}
	p.at = end
	p.more()
	return true
}

func (p *parser) takeOr() bool {
	if p.at < p.end && p.text[p.at] == '|' {
		p.at++
		return true
	}
	return p.take("OR")
}

// atEdge reports whether a term cannot go on at offset i.
func (p *parser) atEdge(i int) bool {
	r, _ := utf8.DecodeRuneInString(p.text[i:p.end])
	return i == p.end || r == '|' || unicode.IsSpace(r)
}

func (p *parser) termEnd(i int) int {
	for !p.atEdge(i) {
		i++
	}
	return i
}
