package extract

import (
	"path"
	"slices"
	"strings"
)

func extension(name string) string {
	_, name = path.Split(name)
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		return strings.ToLower(name[dot+1:])
	}
	return ""
}

// isTextual reports whether contents of this type are text, whatever else they are.
func isTextual(mime string) bool {
	return slices.Contains([]string{plainText, html, xml, rtf, eml, mbox}, mime)
}

// isWrittenAsText reports whether the format's files are text, whatever else they are.
func (f *format) isWrittenAsText() bool {
	return f.class == "text" || isTextual(f.mime) || strings.HasPrefix(f.mime, "text/") ||
		strings.HasSuffix(f.mime, "+xml") || strings.HasPrefix(f.mime, "multipart/")
}

// readAs returns the format by which a file is read, or nil if it has no text.
//
// A signature decides. Among kinds of text the name does, as a reader of page.txt
// or page.php sees the markup; but Word and Excel open HTML, XML and RTF under their
// own extensions, and mail programs use none.
func readAs(name, identified string) *format {
	ext := extension(name)
	named, found := byExtension[ext], byMIME[identified]
	switch {
	case identified == unknown:
		// Its parser finds the text, or else that the file is damaged.
		found = named
	case !isTextual(identified) || identified == rtf:
	case named != nil && named.isWrittenAsText() && named.mime != rtf:
		if named.parser == nil {
			return byMIME[plainText]
		}
		if identified != mbox {
			return named
		}
	case identified == html && named == nil && ext != "":
		return byMIME[plainText]
	}
	if found == nil || found.parser == nil && identified != plainText {
		return nil
	}
	return found
}

// IsType reports whether a file is of a class, a MIME type or a family such as
// "image/".
func IsType(name []byte, identified, want string) bool {
	f := byExtension[extension(string(name))]
	if f == nil {
		f = byMIME[identified]
	}
	mime := identified
	if f != nil {
		mime = f.mime
	}
	major, _, _ := strings.Cut(mime, "/")
	if strings.Contains(want, "/") {
		return want == mime || want == major+"/"
	}
	return f != nil && f.class == want || want == major && (f == nil || major == "text")
}

// Mismatch returns the problem of a file that is named like text but was not
// read as text, or "".
func Mismatch(name []byte, identified string) string {
	if identified == unknown && IsType(name, identified, "text") {
		return notText
	}
	return ""
}
