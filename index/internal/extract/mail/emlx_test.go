package mail_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/mail"
	"dowsefs/query"
)

const appleMessage = "From: ann@example.org\nDate: Mon, 3 Mar 2025 10:00:00 +0000\nSubject: Gutter\n\nIt leaks"

func emlx(message string) []byte {
	return fmt.Appendf(nil, "%-10d\n%s<?xml version=\"1.0\"?>\n<plist><dict><key>flags</key></dict></plist>\n", len(message), message)
}

func TestAnEMLXIsItsMessageAlone(t *testing.T) {
	for _, name := range []string{"7.emlx", "7.partial.emlx", "renamed"} {
		extracttest.Read(t, name, emlx(appleMessage)).Reports("").Has("It leaks").HasField(query.Subject, "Gutter").
			Lacks("flags", "xml", fmt.Sprint(len(appleMessage)))
	}
}

func TestAnEMLXHasItsAttachmentsAsParts(t *testing.T) {
	message := "Subject: Plan\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; name=plan.txt\n\nnew pipes\n--b--\n"
	if got := extracttest.Read(t, "7.emlx", emlx(message)).Reports("").Open("plan.txt"); string(got) != "new pipes" {
		t.Errorf("it opens as %q", got)
	}
}

func TestAPartialEMLXNamesTheAttachmentThatIsKeptElsewhere(t *testing.T) {
	const message = "Subject: Plan\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee the drawing\n--b\n" +
		"Content-Disposition: attachment; filename=%s\nContent-Transfer-Encoding: base64\nX-Apple-Content-Length: 13\n\n%s\n--b--\n"
	partial := emlx(fmt.Sprintf(message, "plan.pdf", "\n"))
	extracttest.Read(t, "7.partial.emlx", partial).Reports("").Has("See the drawing", "plan.pdf").HasParts()

	restored := emlx(fmt.Sprintf(message, "plan.txt", "bmV3IHBpcGVz"))
	got := extracttest.Read(t, "7.emlx", restored).Reports("").Has("new pipes").Open("plan.txt")
	if string(got) != "new pipes" {
		t.Errorf("an attachment that was put back opens as %q", got)
	}
}

func TestAnEMLXWhoseLineEndsWereChanged(t *testing.T) {
	longer := bytes.ReplaceAll(emlx(appleMessage), []byte("\n"), []byte("\r\n"))
	shorter := bytes.ReplaceAll(emlx(strings.ReplaceAll(appleMessage, "\n", "\r\n")), []byte("\r"), nil)
	for _, content := range [][]byte{longer, shorter} {
		extracttest.Read(t, "7.emlx", content).Reports("").Has("It leaks").Lacks("flags", "xml")
	}
}

func TestAnEMLXWithoutFlagsGoesByItsCount(t *testing.T) {
	tooLow := fmt.Appendf(nil, "%d\n%s\n", len(appleMessage)-len("leaks"), appleMessage)
	extracttest.Read(t, "7.emlx", tooLow).Reports(document.Damaged).HasField(query.Subject, "Gutter")

	withoutFlags := fmt.Appendf(nil, "%d\n%s\n", len(appleMessage), appleMessage)
	extracttest.Read(t, "7.emlx", withoutFlags).Reports("").Has("It leaks")
}

func TestAnEMLXThatIsCutOrHasNoCount(t *testing.T) {
	extracttest.Read(t, "7.emlx", emlx(appleMessage)[:len(appleMessage)]).Reports(document.Damaged).Has("ann")
	extracttest.Read(t, "7.emlx", []byte(appleMessage)).Reports("").Has("It leaks")
	extracttest.Read(t, "list", []byte("12\nname: value\nother: value\n\nnote")).Reports("").Has("12 name value")
}

func FuzzEMLX(f *testing.F) {
	f.Add(emlx(appleMessage))
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, mail.EMLX, content) })
}
