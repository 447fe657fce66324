package mail

import (
	"bytes"
	"regexp"

	"dowsefs/index/internal/extract/document"
)

// fromLine starts a message. Some programs do not quote a "From " in a body, so it
// has to bear a time, or to stand before a field that mail starts with.
var fromLine = regexp.MustCompile(`^From (\S+ +\w{3} \w{3} +\d+ \d+:\d\d|.*\d:\d\d.*\n[!-9;-~]+:|` +
	`.*\n(?i:from|to|date|subject|received|return-path|delivered-to|message-id|mime-version|content-type|x-[\w-]+):)`)

// Mbox writes the text of each message of a mailbox.
func Mbox(d *document.Document) error {
	messages := &sections{r: lines(d), inspect: func(ahead []byte) (divider bool, drop int) {
		switch unquoted := bytes.TrimLeft(ahead, ">"); {
		case !bytes.HasPrefix(unquoted, []byte("From ")):
			return false, 0
		case len(unquoted) < len(ahead):
			return false, 1
		}
		return fromLine.Match(ahead), 0
	}}
	for more := true; more; more = messages.next() {
		d.Part(messageName, messages)
	}
	return messages.failure()
}
