package mail

import (
	"bytes"
	"io"
	"regexp"
	"strconv"

	"dowsefs/index/internal/extract/document"
)

// countLine has the length of the message that follows it.
var countLine = regexp.MustCompile(`^(\d{1,18}) *\r?\n`)

// afterMessage is the start of the property list, or nothing. All else is text that the length leaves out.
var afterMessage = regexp.MustCompile(`^\s*(<\?xml|<!DOCTYPE plist|<plist|$)`)

// CutCount returns a text without the line that Apple Mail puts before a message, and whether it had one.
func CutCount(text []byte) (message []byte, found bool) {
	if len(text) == 0 || text[0] < '0' || text[0] > '9' {
		return text, false
	}
	line := countLine.Find(text)
	return text[len(line):], line != nil
}

// EMLX reads a message of Apple Mail, which lies between its length and a property list with its flags.
func EMLX(d *document.Document) error {
	head, err := d.Head(64)
	d.Report(err)
	line := countLine.FindSubmatch(head)
	if line == nil {
		return EML(d)
	}
	size, _ := strconv.ParseInt(string(line[1]), 10, 64) // 18 digits fit
	_, _ = io.CopyN(io.Discard, d, int64(len(line[0])))  // the head is in memory
	beforeFlags := findFlags(d) - int64(len(line[0]))
	if beforeFlags >= 0 {
		size = beforeFlags
	}
	message := &io.LimitedReader{R: d, N: size}
	d.Report(EML(d.With(message)))
	_, err = io.CopyN(io.Discard, message, message.N)
	if err != nil {
		return err
	}
	rest, err := io.ReadAll(io.LimitReader(d, lookAhead))
	if !afterMessage.Match(rest) {
		return document.Damaged
	}
	return err
}

// findFlags returns the offset of the property list that ends a file, or -1. It still tells where the
// message ends after a change of line ends has made the length wrong.
func findFlags(d *document.Document) int64 {
	const longestList = 16 << 10
	if !d.IsSeekable() {
		return -1
	}
	file, _ := d.Whole() // it is seekable
	tail := make([]byte, min(file.Size(), longestList))
	tailAt := file.Size() - int64(len(tail))
	n, _ := file.ReadAt(tail, tailAt) // a short read leaves no end of a list
	list := bytes.TrimSpace(tail[:n])
	start := bytes.LastIndex(tail[:n], []byte("<?xml"))
	if start < 0 || !bytes.HasSuffix(list, []byte("</plist>")) {
		return -1
	}
	return tailAt + int64(start)
}
