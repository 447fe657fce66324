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

// isLitter knows the files that programs leave beside documents: the locks of the office suites, and
// what file managers note of a folder. A real document may have a name that starts as Office's locks do.
func isLitter(name, identified string) bool {
	name = path.Base(name)
	if strings.HasPrefix(name, "~$") {
		return identified == "" || identified == unknown || isTextual(identified)
	}
	isNamed := func(litter string) bool { return strings.EqualFold(name, litter) }
	return strings.HasPrefix(name, ".~lock.") && strings.HasSuffix(name, "#") || slices.ContainsFunc(folderNotes, isNamed)
}

var folderNotes = []string{"Thumbs.db", "ehthumbs.db", "desktop.ini", ".DS_Store"}

// isTextual reports whether contents of this type are text, whatever else they are.
func isTextual(mime string) bool {
	return slices.Contains([]string{plainText, html, xml, rtf, eml, emlx, mbox}, mime)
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
	case isLitter(name, identified):
		return nil
	case identified == unknown && isZipPiece(name):
		return byMIME[zip]
	case slices.Contains(oleTypes, identified):
		return byMIME[compound]
	case identified == plainText && named == byMIME[envelope]:
		return named // it may be in base64
	case identified == unknown:
		// Its parser finds the text, or else that the file is damaged.
		found = named
	case !isTextual(identified) || identified == rtf:
	case named != nil && named.isWrittenAsText() && named.mime != rtf:
		if named.parser == nil {
			return byMIME[plainText]
		}
		if identified != mbox && identified != emlx {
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

// IsType reports whether a file is of a class, a MIME type or a family such as "image/".
func IsType(name []byte, identified, want string) bool {
	return typeOf(string(name), identified).is(identified, want)
}

// Classes returns those for which [IsType] holds. Most files have one, and the rest is empty.
func Classes(name, identified string) (classes [2]string) {
	f := typeOf(name, identified)
	if f != nil {
		classes[0] = f.class
	}
	for _, family := range []string{"text", "image", "audio", "video"} {
		if family != classes[0] && f.is(identified, family) {
			classes[1] = family
		}
	}
	return classes
}

// typeOf returns nil for an unknown format. A signature in the content decides, unless many formats
// share it. Then the extension does, and last the kind of text that the file holds.
func typeOf(name, identified string) *format {
	named, found := byExtension[extension(name)], byMIME[identified]
	switch {
	case named == nil:
		return found
	case isTextual(identified) && named.mime != postScript && unreadProblems[named.mime] != "":
		return found
	case found == nil || isTextual(identified) || containers[identified] != nil:
	case found.class == "video" && named.class == "audio", found.class == "audio" && named.class == "video": // MP4 or Ogg
	default:
		return found
	}
	return named
}

func (f *format) is(identified, want string) bool {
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
