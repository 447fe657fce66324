// Package sibling knows the names that programs give to the files which they make beside a document.
package sibling

import (
	"path"
	"regexp"
	"strings"
)

// Role is what a sibling is for, as far as its name tells.
type Role uint8

// The roles.
const (
	Other Role = iota
	// Lock marks a document as open. A swap file counts as one.
	Lock
	// Backup has an earlier state of the document.
	Backup
)

// ownerPrefix starts the owner file of Microsoft Office.
const ownerPrefix = "~$"

const swapExtension = `\.(sw[a-px]x?|kate-swp)`

// locks are those of LibreOffice, Microsoft Office and Emacs, and the swap files of Emacs, Vim and Kate.
var locks = regexp.MustCompile(`(?s)^(\.~lock\..+#|~\$.+|\.#.+|#.+#|\..+` + swapExtension + `)$`)

// RoleOf returns the role that a name would have beside some document.
func RoleOf(name string) Role {
	switch {
	case locks.MatchString(name):
		return Lock
	case strings.HasSuffix(name, "~"):
		return Backup
	}
	return Other
}

// temporaries are those of sed, of mkstemp, of the office suites, and Vim's test of a folder.
var temporaries = regexp.MustCompile(`^((sed|tmp)\w{6,8}|.*\.(tmp|TMP)|[0-9A-F]{8}|4913)$`)

// IsTemporary reports whether a name is one that programs give to a file in the midst of a save.
func IsTemporary(name string) bool { return temporaries.MatchString(name) }

// Pattern is how a name is built on that of a document.
type Pattern struct {
	prefix, suffix string
	// isCut is set where Word has dropped the first letters.
	isCut bool
}

var prefixes = []string{".~lock.", ownerPrefix, ".#", "._", ".~", "#", ".", "~", ""}

// Match reports whether a name is built on that of a document, and how.
func Match(name, document string) (_ Pattern, ok bool) {
	if name == document {
		return Pattern{}, false
	}
	if !strings.Contains(name, document) {
		cut := Pattern{prefix: ownerPrefix, isCut: true}
		return cut, strings.HasPrefix(name, ownerPrefix) && strings.HasSuffix(document, name[len(ownerPrefix):]) &&
			cut.On(document) == name
	}
	for _, prefix := range prefixes {
		suffix, fits := strings.CutPrefix(name, prefix+document)
		if fits && isSuffix(suffix) {
			return Pattern{prefix: prefix, suffix: suffix}, true
		}
	}
	return Pattern{}, false
}

// Documents returns some names, among which are all that a name can be built on. If Word may have
// dropped their first letters, it cannot tell, and areAll is false.
func Documents(name string) (documents []string, areAll bool) {
	if strings.HasPrefix(name, ownerPrefix) {
		return nil, false
	}
	for _, prefix := range prefixes {
		rest, fits := strings.CutPrefix(name, prefix)
		for end := 1; fits && end <= len(rest); end++ {
			if isSuffix(rest[end:]) {
				documents = append(documents, rest[:end])
			}
		}
	}
	return documents, true
}

func isSuffix(text string) bool { return text == "" || strings.ContainsAny(text[:1], ".~#_-") }

// Overlap returns how many bytes of a document's name are in one that is built on it.
func Overlap(name, document string) int {
	return min(len(document), len(strings.TrimPrefix(name, ownerPrefix)))
}

// On returns the name that the pattern gives for a document.
func (p Pattern) On(document string) string {
	if !p.isCut {
		return p.prefix + document + p.suffix
	}
	// Word drops a letter from a stem of seven, and two from a longer one.
	const longestUncut = 6
	stem := []rune(strings.TrimSuffix(document, path.Ext(document)))
	dropped := min(max(len(stem)-longestUncut, 0), len(ownerPrefix))
	return ownerPrefix + string([]rune(document)[dropped:])
}

// swapSuffix follows the name of a document, which is hidden by a dot unless it has one.
var swapSuffix = regexp.MustCompile(`^` + swapExtension + `$`)

// Role returns that of the pattern's name for a document.
func (p Pattern) Role(document string) Role {
	switch [2]string{p.prefix, p.suffix} {
	case [2]string{".~lock.", "#"}, [2]string{ownerPrefix, ""}, [2]string{".#", ""}, [2]string{"#", "#"}:
		return Lock
	case [2]string{"", "~"}:
		return Backup
	}
	isHidden := p.prefix == "." || p.prefix == "" && strings.HasPrefix(document, ".")
	if isHidden && swapSuffix.MatchString(p.suffix) {
		return Lock
	}
	return Other
}
