package mail

import (
	"bufio"
	"bytes"
	"io"
	"regexp"

	"dowsefs/index/internal/extract/document"
)

// fromLine starts a message. Some programs do not quote a "From " in a body, so it
// has to bear a time, or to stand before a field that mail starts with.
var fromLine = regexp.MustCompile(`^From (\S+ +\w{3} \w{3} +\d+ \d+:\d\d|.*\d:\d\d.*\n[!-9;-~]+:|` +
	`.*\n(?i:from|to|date|subject|received|return-path|delivered-to|message-id|mime-version|content-type|x-[\w-]+):)`)

// Mbox reads each message of a mailbox. Its key is one more than the offset of its "From " line.
func Mbox(d *document.Document) error {
	d.Collects()
	r, offset := mailboxLines(d)
	messages := &sections{r: r, inspect: inspectMailbox, offset: offset, keepsLastLineEnd: true}
	message := bufio.NewReader(messages)
	if lead, _ := message.Peek(lookAhead); offset == 0 && len(bytes.TrimSpace(lead)) > 0 {
		d.Member(document.Member{IsMessage: true, Key: 1}, message) // one that lacks its "From " line
	}
	for messages.next() {
		d.Member(document.Member{IsMessage: true, Key: uint64(messages.dividerAt) + 1}, messages)
	}
	return messages.failure()
}

// mailboxLines starts at the first message that is wanted, if the lines are the file's own bytes.
func mailboxLines(d *document.Document) (_ *bufio.Reader, offset int64) {
	r, isVerbatim := lines(d)
	if !isVerbatim || !d.IsSeekable() {
		return bufio.NewReaderSize(r, mailboxBuffer), 0
	}
	d.KeysAreOffsets()
	whole, _ := d.Whole() // it is seekable
	offset = int64(min(max(d.Start(), 1)-1, uint64(whole.Size())))
	return bufio.NewReaderSize(io.NewSectionReader(whole, offset, whole.Size()-offset), mailboxBuffer), offset
}

const mailboxBuffer = 64 << 10

func inspectMailbox(ahead []byte) (divider bool, drop int) {
	switch unquoted := bytes.TrimLeft(ahead, ">"); {
	case !bytes.HasPrefix(unquoted, []byte("From ")):
		return false, 0
	case len(unquoted) < len(ahead):
		return false, 1
	}
	return fromLine.Match(ahead), 0
}
