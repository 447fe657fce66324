package query

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// closers pairs what opens a phrase with what ends it. Typographic quotes are
// what many editors and phones make of plain ones.
var closers = map[rune]string{'{': "}", '"': `"`, '“': "”", '„': "“”"}

// pairBrackets fills p.partner. Brackets inside a phrase are text.
func (p *parser) pairBrackets() {
	p.partner = map[int]int{}
	var open []int
	before := ' '
	for i := 0; i < len(p.text); {
		r, size := utf8.DecodeRuneInString(p.text[i:])
		switch {
		case r == '(':
			open = append(open, i)
		case r == ')' && len(open) > 0:
			opening := open[len(open)-1]
			p.partner[opening], p.partner[i] = i, opening
			open = open[:len(open)-1]
		case closers[r] != "" && (unicode.IsSpace(before) || strings.ContainsRune("(|-!=:", before)):
			if closing := phraseEnd(p.text[i:]); closing > 0 {
				p.partner[i], p.partner[i+closing] = i+closing, i
				i += closing
				r, size = utf8.DecodeRuneInString(p.text[i:])
			}
		}
		i, before = i+size, r
	}
}

// phraseEnd returns the offset of what closes the phrase at the head of text, or
// 0. Braces nest, as in regex={a{2}}, unless they only pair up without that.
func phraseEnd(text string) int {
	opener, size := utf8.DecodeRuneInString(text)
	if opener == '{' {
		depth := 0
		for i := 0; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					return i
				}
			}
		}
	}
	if i := strings.IndexAny(text[size:], closers[opener]); i >= 0 {
		return size + i
	}
	return 0
}

// value is the text of a term, or what follows a field's = sign.
type value struct {
	text   string
	quoted bool
}

// value consumes the rest of the term that began at offset start.
func (p *parser) value(start int, pipeEnds bool) (value, error) {
	from := p.at
	opener, size := utf8.DecodeRuneInString(p.text[from:p.end])
	if closer := closers[opener]; closer != "" {
		closing, ok := p.partner[from]
		if !ok || closing < from || closing >= p.end {
			return value{}, p.fail(start, p.termEnd(from), "this "+string(opener)+" is never closed; add the "+string([]rune(closer)[0]))
		}
		_, closerSize := utf8.DecodeRuneInString(p.text[closing:])
		if p.at = closing + closerSize; p.atEdge(p.at) {
			return value{p.text[from+size : closing], true}, nil
		}
		if strings.ContainsFunc(p.text[from:closing], unicode.IsSpace) {
			return value{}, p.fail(start, p.termEnd(p.at), "text follows the end of this phrase; put a space after it")
		}
	}
	p.at = p.termEnd(from)
	for !pipeEnds && p.at < p.end && p.text[p.at] == '|' {
		p.at = p.termEnd(p.at + 1)
	}
	if last := p.at - 1; last >= from && p.text[last] == ')' {
		if _, ok := p.partner[last]; !ok {
			return value{}, p.fail(start, p.at, "this ) closes nothing; add the ( or remove it")
		}
	}
	return value{text: p.text[from:p.at]}, nil
}
