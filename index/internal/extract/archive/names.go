package archive

import (
	"cmp"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/document"
)

// names decodes those of one archive whose encoding is not declared.
type names struct {
	// given is what the user said, or nil, and standard is the format's own default.
	given, standard encoding.Encoding
	isInDoubt       bool
}

// decode takes a name for UTF-8 if it can be, as many programs write that without saying so.
func (n *names) decode(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	decoded, _ := cmp.Or(n.given, n.standard).NewDecoder().String(name) // decoders replace, and do not fail
	n.isInDoubt = n.isInDoubt || n.given == nil || strings.ContainsRune(decoded, utf8.RuneError)
	return decoded
}

// problem is to be reported last, so that it hides no worse one.
func (n *names) problem() error {
	if n.isInDoubt {
		return LegacyNames
	}
	return nil
}

// withSlashes is for a decoded name: in Shift JIS or GBK, a backslash's byte may be half of a letter.
func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// isAppleDouble reports whether a member is the Finder's notes on another.
func isAppleDouble(name string) bool {
	return strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), "._")
}

// mentionLink adds the name of a link whose content is its target.
func mentionLink(d *document.Document, n *names, name string, content *watched) {
	const longestTarget = 4096
	target, _ := io.ReadAll(io.LimitReader(content, longestTarget)) // Read reports
	d.Mention(name)
	d.Mention(n.decode(string(target)))
}
