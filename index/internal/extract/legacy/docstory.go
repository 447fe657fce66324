package legacy

import (
	"regexp"
	"strings"
	"unicode/utf16"
)

// The characters to which Word gives a meaning of its own.
const (
	commentMark       = 0x05
	cellMark          = 0x07
	drawingAnchor     = 0x08
	fieldBegin        = 0x13
	fieldSeparator    = 0x14
	fieldEnd          = 0x15
	nonBreakingHyphen = 0x1e
	optionalHyphen    = 0x1f
)

// story turns Word's characters into the text that it shows. A field is a code and
// then, mostly, a result, and either may hold other fields.
type story struct {
	*storage
	// fields holds, for each open field, where its code starts in code, or inResult.
	fields []int
	// code is the text of the open codes, of which there are so many.
	code  []byte
	codes int
	// high is the first half of a surrogate pair, which a run may end with.
	high rune
}

const inResult = -1

func (s *story) add(text block, width int, page codePage, deleted bool) {
	if width == 1 {
		for _, r := range page.decode(text) {
			s.character(r, deleted)
		}
		return
	}
	for i := 0; i < len(text); i += 2 {
		switch r := rune(text.u16(i)); {
		case !utf16.IsSurrogate(r):
			s.character(r, deleted)
		case r < 0xdc00:
			s.high = r
		default:
			s.character(utf16.DecodeRune(s.high, r), deleted)
		}
	}
}

func (s *story) character(r rune, deleted bool) {
	switch {
	case r == fieldBegin:
		s.fields, s.codes = append(s.fields, len(s.code)), s.codes+1
	case r == fieldSeparator || r == fieldEnd:
		s.endCode(r == fieldEnd)
	case r == cellMark:
		s.show('\n')
	case deleted, r == optionalHyphen, r == commentMark, r == drawingAnchor:
	case r == nonBreakingHyphen:
		s.show('-')
	default:
		s.show(r)
	}
}

func (s *story) show(r rune) {
	switch r = visible(r); {
	case r < 0:
	case s.codes > 0:
		s.code = append(s.code, string(r)...)
	default:
		s.AddRune(r)
	}
}

// The fields that have no result, but show a part of their code.
var (
	buttonField = regexp.MustCompile(`(?i)^ *(?:MACRO|GOTO)BUTTON +\S+ (.*)`)
	rubyField   = regexp.MustCompile(`(?i)^ *EQ .*\\s\\up ?\d+\((.*)\)[,;](.*)\)`)
)

func (s *story) endCode(endsField bool) {
	last := len(s.fields) - 1
	if last < 0 {
		return
	}
	start := s.fields[last]
	if s.fields[last] = inResult; endsField {
		s.fields = s.fields[:last]
	}
	if start == inResult {
		return
	}
	code := s.code[start:]
	if s.code, s.codes = s.code[:start], s.codes-1; !endsField || s.codes > 0 {
		return
	}
	if match := buttonField.FindSubmatch(code); match != nil {
		s.Add(string(match[1]))
	} else if match := rubyField.FindSubmatch(code); match != nil {
		s.Add(string(match[2]) + " " + string(match[1]) + " ")
	}
}

// end finishes a story. What follows a field mark that was never closed is text.
func (s *story) end() {
	s.Line(strings.TrimSpace(string(s.code)))
	s.Break()
	*s = story{storage: s.storage}
}
