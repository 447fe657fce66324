package extract

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/git-pkgs/gitignore"
)

// Pictures say which pictures are scans, and so for OCR to read.
type Pictures struct {
	patterns []string
	matcher  *gitignore.Matcher
}

// maxPictures bounds the bytes of all patterns, which each job carries.
const maxPictures = 8 << 10

// ParsePictures reads values of --ocr-pictures.
func ParsePictures(patterns []string) (Pictures, error) {
	if len(strings.Join(patterns, " ")) > maxPictures {
		return Pictures{}, fmt.Errorf("the patterns take more than %d bytes; use fewer and wider ones", maxPictures)
	}
	p := Pictures{patterns, gitignore.New("")}
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "\r\n") || strings.HasPrefix(pattern, "#") || !utf8.ValidString(pattern) {
			return Pictures{}, fmt.Errorf("%q is no pattern; write it as '*.tif' or 'Scans/'", pattern)
		}
		p.matcher.AddPatterns([]byte(strings.ToLower(pattern)), "") // scanners write SCAN0001.TIF
		if faults := p.matcher.Errors(); len(faults) > 0 {
			return Pictures{}, fmt.Errorf("the pattern %q cannot be read: %s", pattern, faults[0].Message)
		}
	}
	return p, nil
}

func (p Pictures) match(path string) bool {
	return len(p.patterns) > 0 && p.matcher.Match(strings.ToLower(path))
}

// inside returns the patterns for the members of a file. All pictures in one that matches are scans.
func (p Pictures) inside(path string) []string {
	if p.match(path) {
		return append([]string{"*.*"}, p.patterns...)
	}
	return p.patterns
}

func isPicture(identified string) bool {
	return strings.HasPrefix(identified, "image/") && byMIME[identified] != nil && byMIME[identified].isMedia()
}
