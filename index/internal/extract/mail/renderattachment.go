package mail

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// attachments are those of a message, sorted by how they are rendered.
type attachments struct {
	files []attachment
	// secured is the signed or encrypted form of the message, which Outlook keeps as an attachment.
	secured mimePart
	// links has a line for each attachment whose content is not in the message.
	links string
}

// attachment is a file or a message.
type attachment struct {
	name, kind, contentID string
	data                  value
	embedded              func() *item
}

var pictureExtensions = document.Set(".png .jpg .jpeg .gif .bmp .webp .svg")

// isPicture reports whether the HTML of the message can show it.
func (a attachment) isPicture() bool {
	isImage := strings.HasPrefix(a.kind, "image/") || pictureExtensions[strings.ToLower(path.Ext(a.name))]
	return isImage && a.contentID != "" && a.embedded == nil
}

func (s scope) attachments(it *item) attachments {
	var sorted attachments
	var links strings.Builder
	isSecured := strings.Contains(strings.ToUpper(s.line(it, tagClass)), ".SMIME") && len(it.attachments) == 1
	for _, stored := range it.attachments {
		a := s.attachment(stored)
		switch {
		case a.embedded != nil:
			sorted.files = append(sorted.files, a)
		case a.data.open == nil:
			links.WriteString(labelled("Attachment", strings.TrimSpace(a.name+" "+s.line(stored, tagLinkedPath))))
		case isSecured && startsWithHeader(a.data):
			sorted.secured = func() { s.verbatim(a.data.open()) }
		case isSecured && startsWithEnvelope(a.data):
			a.name, a.kind = "smime.p7m", "application/pkcs7-mime"
			sorted.secured = s.attachmentPart(a, "attachment")
		default:
			sorted.files = append(sorted.files, a)
		}
	}
	sorted.links = links.String()
	return sorted
}

func (s scope) attachment(stored *item) attachment {
	a := attachment{
		name:      s.line(stored, tagLongName, tagDisplayName, tagShortName),
		kind:      strings.ToLower(s.line(stored, tagMIMEType)),
		contentID: messageIDs("<"+strings.Trim(s.line(stored, tagContentID), "<>")+">", 1),
		embedded:  stored.embedded,
	}
	// In TNEF, an object follows the file that stands in for it.
	for _, v := range stored.values[tagData] {
		a.data = v
	}
	return a
}

func headOf(v value, size int64) []byte {
	head, _ := io.ReadAll(io.LimitReader(v.open(), size)) // the next read meets the error again
	return head
}

func startsWithHeader(v value) bool { return fieldStart.Match(headOf(v, foldAt)) }

func startsWithEnvelope(v value) bool { return bytes.Contains(headOf(v, 32), []byte(pkcs7)) }

var mediaType = regexp.MustCompile(`^(application|audio|font|image|model|text|video)/[a-z0-9.+_-]{1,127}$`)

func (s scope) attachmentPart(a attachment, disposition string) mimePart {
	return func() {
		kind := a.kind
		switch {
		case a.embedded != nil:
			kind = "message/rfc822"
		case strings.HasPrefix(kind, "multipart/") && startsWithHeader(a.data):
			s.verbatim(a.data.open())
			return
		case kind == "message/rfc822" && path.Ext(strings.ToLower(a.name)) != ".eml":
			// It could not keep that type in base64, so its name has to tell it.
			a.name += ".eml"
			fallthrough
		case !mediaType.MatchString(kind):
			kind = "application/octet-stream"
		}
		s.write("Content-Type: " + kind + "\r\nContent-Disposition: " + disposition + fileNameParameter(a.name) + "\r\n")
		if a.contentID != "" {
			s.write("Content-ID: " + a.contentID + "\r\n")
		}
		if a.embedded != nil {
			s.embeddedMessage(a)
			return
		}
		if strings.HasSuffix(a.name, ".rpmsg") { // under rights management
			s.report(document.Encrypted)
		}
		s.base64Body(a.data.open())
	}
}

func (s scope) embeddedMessage(a attachment) {
	s.write("\r\n")
	s.depth++
	if s.depth > document.MaxDepth {
		s.report(document.TooDeep)
		s.message(newItem())
		return
	}
	s.message(a.embedded())
}

// fileNameParameter follows RFC 2231. Package mime would put a long name on one line.
func fileNameParameter(name string) string {
	const shortName, bytesPerLine = 64, 20
	if name == "" {
		return ""
	}
	if len(name) <= shortName && standsForItself(name) && !strings.ContainsAny(name, `"\`) {
		return ";\r\n filename=\"" + name + `"`
	}
	var parameter strings.Builder
	label := "utf-8''"
	for i, piece := range pieces(name, bytesPerLine) {
		escaped := strings.ReplaceAll(url.QueryEscape(piece), "+", "%20")
		fmt.Fprintf(&parameter, ";\r\n filename*%d*=%s%s", i, label, escaped)
		label = ""
	}
	return parameter.String()
}

// verbatim writes an entity as it is, so that its signature holds. Only what would reach
// beyond the part is changed: fields that are not about its content, and our own boundaries.
func (r *rendering) verbatim(entity io.Reader) {
	const longestHeader = 64 << 10
	lines := bufio.NewReader(entity)
	var header strings.Builder
	for header.Len() < longestHeader {
		line, err := lines.ReadSlice('\n')
		header.Write(line)
		if len(bytes.TrimRight(line, "\r\n")) == 0 || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	var w fieldWriter
	for _, f := range splitFields(header.String()) {
		if strings.HasPrefix(strings.ToLower(f.name), "content-") && isFoldable(f.name+f.value) {
			w.field(f.name, f.value)
		}
	}
	r.write(w.String() + "\r\n")
	delimiter := []byte("--" + r.boundaryStart())
	for {
		line, err := lines.ReadSlice('\n')
		if bytes.HasPrefix(line, delimiter) {
			r.write(" ")
		}
		_, _ = r.out.Write(line)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			r.report(err)
			return
		}
	}
}
