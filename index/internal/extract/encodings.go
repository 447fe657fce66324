package extract

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-pkgs/gitignore"

	"dowsefs/index/internal/extract/markup/charset"
)

// Encodings say how text that does not declare its encoding is decoded.
type Encodings struct {
	// specs are PATTERN=LABEL, and the last that matches holds.
	specs    []string
	patterns []*gitignore.Matcher
	labels   []string
}

// maxEncodings bounds the bytes of all specs, which each job carries.
const maxEncodings = 8 << 10

// ParseEncodings reads values of --encoding.
func ParseEncodings(specs []string) (Encodings, error) {
	e := Encodings{specs: specs}
	if len(strings.Join(specs, " ")) > maxEncodings {
		return e, fmt.Errorf("the encodings take more than %d bytes; use fewer and wider patterns", maxEncodings)
	}
	for _, spec := range specs {
		sign := strings.LastIndexByte(spec, '=')
		if sign <= 0 || strings.ContainsAny(spec, "\r\n") || strings.ContainsAny(spec[:1], "#!") || !utf8.ValidString(spec) {
			return e, fmt.Errorf("%q is not PATTERN=LABEL; write it as '*.csv=windows-1252'", spec)
		}
		pattern, label := gitignore.New(""), strings.ToLower(strings.TrimSpace(spec[sign+1:]))
		// Old programs write LETTER.TXT.
		if pattern.AddPatterns([]byte(strings.ToLower(spec[:sign])), ""); len(pattern.Errors()) > 0 {
			return e, fmt.Errorf("the pattern %q cannot be read: %s", spec[:sign], pattern.Errors()[0].Message)
		}
		if charset.Registered(label) == nil {
			return e, fmt.Errorf("there is no encoding %q; give a label such as windows-1252, iso-8859-2, ibm850, shift_jis, gbk or utf-16le", label)
		}
		e.patterns, e.labels = append(e.patterns, pattern), append(e.labels, label)
	}
	return e, nil
}

// IsEmpty reports whether there are none.
func (e Encodings) IsEmpty() bool { return len(e.specs) == 0 }

// labelOf returns the label for a path, or "".
func (e Encodings) labelOf(path string) string {
	for i, pattern := range slices.Backward(e.patterns) {
		if pattern.Match(strings.ToLower(path)) {
			return e.labels[i]
		}
	}
	return ""
}
