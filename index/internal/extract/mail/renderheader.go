package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// RFC 5322 would have lines of 78 bytes, and allows 998.
const foldAt, longestWord = 76, 900

// fieldWriter writes the fields of a header.
type fieldWriter struct {
	bytes.Buffer
	// names has those that are written, in small letters.
	names []string
}

// field writes printable ASCII, and folds it at its spaces. It leaves out an empty value.
func (w *fieldWriter) field(name, value string) {
	if value == "" {
		return
	}
	w.names = append(w.names, strings.ToLower(name))
	w.WriteString(name + ":")
	column := len(name) + 1
	for i, word := range strings.Split(value, " ") {
		if i > 0 && word != "" && column+1+len(word) > foldAt {
			w.WriteString("\r\n")
			column = 0
		}
		w.WriteByte(' ')
		w.WriteString(word)
		column += 1 + len(word)
	}
	w.WriteString("\r\n")
}

// isFoldable reports whether a text is printable ASCII that fits in the lines of a header.
func isFoldable(text string) bool {
	unbroken := 0
	for i := range len(text) {
		if text[i] != ' ' && i > 0 && text[i-1] == ' ' {
			unbroken = 0
		}
		unbroken++
		if text[i] < ' ' || text[i] > '~' || unbroken > longestWord {
			return false
		}
	}
	return true
}

// standsForItself reports whether a text needs no encoding in a header.
func standsForItself(text string) bool { return isFoldable(text) && !strings.Contains(text, "=?") }

// unstructured gives a text for a field such as Subject.
func unstructured(text string) string {
	if standsForItself(text) {
		return text
	}
	return encodedWords(text)
}

// encodedWords follows RFC 2047. Package mime would leave as it is a text that only looks encoded.
func encodedWords(text string) string {
	const bytesPerWord = 39
	var words []string
	for _, piece := range pieces(text, bytesPerWord) {
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(piece))+"?=")
	}
	return strings.Join(words, " ")
}

// pieces cuts a text between its characters.
func pieces(text string, size int) []string {
	var cut []string
	for len(text) > size {
		end := size
		for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		cut, text = append(cut, text[:end]), text[end:]
	}
	return append(cut, text)
}

// header returns the fields of a message, less those of MIME.
func (s scope) header(it *item) []byte {
	var w fieldWriter
	original := s.transportHeader(it)
	s.writeAddresses(&w, it, original)
	w.field("Subject", unstructured(s.subject(it)))
	w.field("Date", sentDate(it, original))
	w.field("Message-ID", messageIDs(s.line(it, tagMessageID), 1))
	w.field("In-Reply-To", messageIDs(s.line(it, tagInReplyTo), -1))
	w.field("References", messageIDs(s.line(it, tagReferences), -1))
	w.field("Keywords", unstructured(oneLine(strings.Join(s.texts(it, tagKeywords), ", "))))
	written := slices.Clone(w.names)
	for _, f := range original {
		name := strings.ToLower(f.name)
		if !slices.Contains(written, name) && !strings.HasPrefix(name, "content-") && name != "mime-version" {
			w.field(f.name, f.value)
		}
	}
	return w.Bytes()
}

func (s scope) subject(it *item) string {
	subjects := s.texts(it, tagSubject)
	if len(subjects) == 0 {
		return s.line(it, tagDisplayName)
	}
	// In a store, a mark and the length of a prefix such as "Re: " may come first.
	subject, isMarked := strings.CutPrefix(subjects[0], "\x01")
	if isMarked {
		_, size := utf8.DecodeRuneInString(subject)
		subject = subject[size:]
	}
	return oneLine(subject)
}

// sentDate keeps the sender's time zone, which only the original header has.
func sentDate(it *item, original transportHeader) string {
	date := cmp.Or(it.times[tagSent], it.times[tagDelivered], it.times[tagCreated])
	if spelled := original.get("date"); spelled != "" {
		stated, err := mail.ParseDate(spelled)
		if err == nil && (stated.Equal(date) || it.times[tagSent].IsZero()) {
			date = stated
		}
	}
	if date.IsZero() {
		return ""
	}
	return date.Format(time.RFC1123Z)
}

var messageID = regexp.MustCompile(`<[!-;=?-~]+>`)

// messageIDs returns the first n that are well formed, or all for -1.
func messageIDs(text string, n int) string {
	ids := slices.DeleteFunc(messageID.FindAllString(text, n), func(id string) bool { return len(id) > longestWord })
	return strings.Join(ids, " ")
}

// transportHeader has the fields with which a message arrived, as far as they are well formed.
type transportHeader []field

func (s scope) transportHeader(it *item) transportHeader {
	var fields transportHeader
	for _, text := range s.texts(it, tagTransportHeader) {
		for _, f := range splitFields(text) {
			if len(f.name) < foldAt && isFoldable(f.name) && isFoldable(f.value) {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

var unfolding = strings.NewReplacer("\n ", " ", "\n\t", " ", "\t", " ")

// splitFields returns the fields of a header, and passes over the lines that are none.
func splitFields(header string) []field {
	header = strings.TrimLeft(strings.ReplaceAll(header, "\r\n", "\n"), "\n")
	header, _, _ = strings.Cut(header, "\n\n")
	var fields []field
	for line := range strings.Lines(unfolding.Replace(header)) {
		name, value, found := strings.Cut(line, ":")
		if found && name != "" && !strings.Contains(name, " ") && !strings.HasPrefix(name, "-") {
			fields = append(fields, field{name, strings.TrimSpace(value)})
		}
	}
	return fields
}

func (h transportHeader) get(name string) string {
	for _, f := range h {
		if strings.EqualFold(f.name, name) {
			return f.value
		}
	}
	return ""
}
