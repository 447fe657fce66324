package integration

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"mime"
	"strings"
	"testing"
	"time"
)

// letter is a message to be written as MIME.
type letter struct {
	from, to, subject, body string
	date                    time.Time
	// attached has names and contents in turn. One without a name is a message.
	attached []string
}

func (l letter) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "From: %s\nTo: %s\nSubject: %s\n", l.from, l.to, mime.BEncoding.Encode("utf-8", l.subject))
	if !l.date.IsZero() {
		fmt.Fprintf(&out, "Date: %s\n", l.date.Format(time.RFC1123Z))
	}
	body := "Content-Type: text/plain; charset=utf-8\n" + inBase64(l.body)
	if len(l.attached) == 0 {
		return out.String() + body
	}
	// That of an inner message is shorter.
	boundary := fmt.Sprint("b", len(strings.Join(l.attached, "")), "b")
	fmt.Fprintf(&out, "Content-Type: multipart/mixed; boundary=%s\n\n--%[1]s\n%s", boundary, body)
	for i := 0; i < len(l.attached); i += 2 {
		name, content := l.attached[i], l.attached[i+1]
		if name == "" {
			fmt.Fprintf(&out, "--%s\nContent-Type: message/rfc822\n\n%s\n", boundary, content)
		} else {
			disposition := mime.FormatMediaType("attachment", map[string]string{"filename": name})
			fmt.Fprintf(&out, "--%s\nContent-Type: application/octet-stream\nContent-Disposition: %s\n%s", boundary, disposition, inBase64(content))
		}
	}
	return out.String() + "--" + boundary + "--\n"
}

func inBase64(content string) string {
	var out strings.Builder
	out.WriteString("Content-Transfer-Encoding: base64\n\n")
	for rest := base64.StdEncoding.EncodeToString([]byte(content)); rest != ""; rest = rest[min(76, len(rest)):] {
		out.WriteString(rest[:min(76, len(rest))] + "\n")
	}
	return out.String()
}

func note(subject, body string, attached ...string) string {
	return letter{from: "ann@example.org", to: "bob@example.org", subject: subject, body: body, attached: attached}.String()
}

func mailboxOf(messages ...string) string {
	var out strings.Builder
	for _, message := range messages {
		out.WriteString("From ann@example.org Mon Mar  3 10:00:00 2025\n" + message + "\n")
	}
	return out.String()
}

// tarGzOf packs names and contents, given in turn.
func tarGzOf(t *testing.T, members ...string) string {
	t.Helper()
	var packed strings.Builder
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for i := 0; i < len(members); i += 2 {
		check(t, archive.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1])), Mode: 0o644}))
		_, err := archive.Write([]byte(members[i+1]))
		check(t, err)
	}
	check(t, archive.Close())
	check(t, compressed.Close())
	return packed.String()
}
