package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
)

// The problems that follow from a file's name.
const (
	notText = "it is named like text but holds binary data, or UTF-16 without a byte-order mark; " +
		"name its encoding with --encoding, as in --encoding '*.txt=utf-16le', or save it as UTF-8"
	notAsNamed = "it is not the kind of file that its extension says, as after a failed download; fetch it again, or rename it"
)

// Problem says why a file's text is missing, or returns "". It adds what the name and the type tell to
// the problem that the reading found, so none of that needs the file to be read again.
func Problem(name []byte, identified, method, found string) string {
	if isLitter(string(name), identified) {
		return ""
	}
	// What looks like damage to a parser, which does not know the name, may have another cause.
	if identified == "" || found != "" && found != document.Damaged.Error() {
		return found
	}
	cause := foreseen(string(name), identified)
	if f := byMIME[identified]; cause == archive.Split && found == "" && f != nil && f.class == "archive" {
		return "" // a first piece that was read to its end is the only one
	}
	return cmp.Or(cause.Error(), found, mismatch(string(name), identified, method))
}

// foreseen returns the problem that a file has by its name and type alone, or "".
func foreseen(name, identified string) document.Problem {
	switch {
	case isTextual(identified):
		return ""
	case isZipPiece(name) || endsInDigit(name) && otherPiece.MatchString(name):
		return archive.Split
	}
	return unreadProblem(name, identified)
}

// The names of the pieces of a split archive. Those of rar tell by their content.
var (
	zipPiece   = regexp.MustCompile(`(?i)\.(zip\.\d{3}|z[0-5]\d)$`)
	otherPiece = regexp.MustCompile(`(?i)\.(7z|rar|tar|tgz|gz|bz2|xz|zst)\.\d{3}$`)
)

func endsInDigit(name string) bool {
	return name != "" && '0' <= name[len(name)-1] && name[len(name)-1] <= '9'
}

func isZipPiece(name string) bool { return endsInDigit(name) && zipPiece.MatchString(name) }

// mismatch returns the problem of a file that lacks the text which its name
// promises, or "". Word and Excel open plain text under their old extensions too.
func mismatch(name, identified, method string) string {
	ext := extension(name)
	switch named := byExtension[ext]; {
	case named == nil:
	case method == noText && identified == unknown && named.isWrittenAsText():
		return notText
	case named.parser == nil || named.isWrittenAsText() || named.isMedia() || named.mime == envelope:
	case isTextual(identified) && !slices.Contains([]string{"doc", "xls", "msg"}, ext):
		return notAsNamed
	case identified == zip && named.class != "archive":
		return notAsNamed
	}
	return ""
}

// Unread says why the text of a file without a problem is not searched, or returns "" if it is.
func Unread(path, identified, method string) string {
	f := readAs(path, identified)
	hasText := !strings.HasPrefix(method, noText)
	switch {
	case strings.Contains(method, scanMethod):
		return ""
	case hasText && f == byMIME[compound]:
		return "only the title, the author and an embedded file are read from OLE files of this kind"
	case hasText && f != nil && f.isMedia():
		return "only the tags are read from files of the type " + identified
	case hasText:
		return ""
	case isLitter(path, identified):
		return "no text is read from the locks and notes that programs leave in a folder"
	case f == nil:
		return "no text is read from files of the type " + identified
	case f.isMedia():
		return "the tags in files of the type " + identified + " are read with --mode deep"
	}
	return "its content waits to be read by a parser that is new in this release"
}
