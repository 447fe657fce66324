package legacy

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf16"
)

// The characters to which Word gives a meaning of its own.
const (
	picture           = 0x01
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
	*wordFile
	// fields holds, for each open field, where its code starts in code, or inResult.
	fields []int
	// code is the text of the open codes, of which there are so many.
	code  []byte
	codes int
	// last is the latest look that has data, as the end of a form field's code does.
	last look
	// high is the first half of a surrogate pair, which a run may end with.
	high rune
}

const inResult = -1

func (s *story) add(text block, width int, l look) {
	if l.hasData {
		s.last = l
	}
	if width == 1 {
		for _, r := range l.page.decode(text) {
			s.character(r, l)
		}
		return
	}
	for i := 0; i < len(text); i += 2 {
		switch r := rune(text.u16(i)); {
		case !utf16.IsSurrogate(r):
			s.character(r, l)
		case r < 0xdc00:
			s.high = r
		default:
			s.character(utf16.DecodeRune(s.high, r), l)
		}
	}
}

func (s *story) character(r rune, l look) {
	switch {
	case r == fieldBegin:
		s.fields, s.codes = append(s.fields, len(s.code)), s.codes+1
	case r == fieldSeparator || r == fieldEnd:
		s.endCode(r == fieldEnd)
	case r == cellMark:
		s.show('\n')
	case l.deleted, r == optionalHyphen, r == commentMark, r == drawingAnchor:
	case r == picture && l.hasData && s.codes == 0:
		s.line(s.inlineArt(l.dataAt))
		s.show(' ')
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
	buttonField = regexp.MustCompile(`^ *\S+ +\S+ (.*)`)
	rubyField   = regexp.MustCompile(`(?i)\\s\\up ?\d+\((.*)\)[,;](.*)\)`)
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
	if s.code, s.codes = s.code[:start], s.codes-1; s.codes > 0 {
		return
	}
	switch name, _, _ := bytes.Cut(bytes.TrimSpace(code), []byte(" ")); strings.ToUpper(string(name)) {
	case "FORMDROPDOWN":
		if s.last.hasData {
			s.line(s.chosenEntry(s.last.dataAt))
		}
	case "MACROBUTTON", "GOTOBUTTON":
		if match := buttonField.FindSubmatch(code); match != nil && endsField {
			s.Add(string(match[1]))
		}
	case "EQ":
		if match := rubyField.FindSubmatch(code); match != nil && endsField {
			s.Add(string(match[2]) + " " + string(match[1]) + " ")
		}
	}
	s.last = look{}
}

// end finishes a story. What follows a field mark that was never closed is text.
func (s *story) end() {
	s.Line(strings.TrimSpace(string(s.code)))
	s.Break()
	*s = story{wordFile: s.wordFile}
}
