// Package extract tells what a file is, and turns its bytes into the text that a
// reader sees.
package extract

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"regexp"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/transform"

	"dowsefs/index/internal/extract/mail"
	"dowsefs/index/internal/extract/office"
)

// HeadSize is how much of a file [Identify] wants to see.
const HeadSize = 8 << 10

// Identify returns the MIME type of a content from its head alone, so that equal
// bytes get the same answer under any name. Of the formats that are built on zip or
// on OLE it names only that base.
//
// Text comes first: the signatures of some formats are letters that a note may
// well start with, such as BM or MZ.
func Identify(head []byte) string {
	mime := bySignature(head)
	// PDF readers allow for what comes before the signature. In an archive, that is its header.
	before, after, found := bytes.Cut(head[:min(len(head), 1100)], []byte("%PDF-"))
	leads := len(bytes.Trim(before, "\ufeff\x00 \t\r\n")) == 0 && !pdfInProse.Match(after)
	if found && (leads || (mime == plainText || mime == unknown) && pdfBinaryMark.Match(after)) {
		return portable
	}
	return mime
}

func bySignature(head []byte) string {
	text := head
	if mayHaveMark(head) {
		text, _, _ = transform.Bytes(decoder(nil), head) // it replaces what it cannot read
	}
	if bytes.HasPrefix(head, []byte(mail.TNEFSignature)) {
		return tnef
	}
	if bytes.HasPrefix(head, []byte("!BDN")) && bytes.IndexByte(head, 0) > 0 {
		return mailStore
	}
	if mail.IsEnvelope(head) {
		return envelope
	}
	stretches, controls := controlsIn(text)
	if controls == 0 || bytes.HasPrefix(text, []byte(`{\rtf`)) {
		return kindOfText(text)
	}
	if mime := byUnreadSignature(head); mime != "" {
		return mime
	}
	detected := mimetype.Detect(head)
	mime, _, _ := strings.Cut(detected.String(), ";")
	textual := mime == unknown || strings.HasPrefix(mime, "text/")
	for m := detected; m != nil; m = m.Parent() {
		switch {
		case m.Is(zip):
			return zip
		case m.Is(compound):
			return compound
		case m.Is(plainText):
			textual = true
		}
	}
	// In compressed data one byte in ten is a control character. In damaged text
	// they come in a few stretches, and a binary header has several close together.
	early, _ := controlsIn(text[:min(len(text), 128)])
	switch sparse := early <= 1 && stretches <= 1+(len(text)-controls)/64 && controls < len(text); {
	case textual && sparse:
		return kindOfText(text)
	case textual:
		return unknown
	}
	for m := detected; m != nil; m = m.Parent() {
		if f := byExtension[strings.TrimPrefix(m.Extension(), ".")]; f != nil {
			return f.mime
		}
	}
	return mime
}

var (
	// pdfBinaryMark is the second line of a PDF. A byte that is not UTF-8 counts as U+FFFD.
	pdfBinaryMark = regexp.MustCompile(`^\d\.\d[ \r\n]+% ?[^\x00-\x7f]{2}`)
	pdfInProse    = regexp.MustCompile(`^[\d.]*,? [A-Za-z]`)
	htmlStart     = regexp.MustCompile(`(?is)^(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype\s+html|html|head|body|meta|table)[\s>]`)
	mailHeaders   = regexp.MustCompile(`^([!-9;-~]+:.*\n([ \t].*\n)*){2,}`)
	mailOrigin    = regexp.MustCompile(`(?im)^(received|return-path|message-id|mime-version|delivered-to):|^from:.*@.*\n(.*\n)*(date|subject):|^(date|subject):.*\n(.*\n)*from:.*@`)
)

// kindOfText tells markup and mail from plain text.
func kindOfText(text []byte) string {
	switch start := bytes.TrimLeft(text, " \t\r\n"); {
	case bytes.HasPrefix(start, []byte(`{\rtf`)):
		return rtf
	case bytes.HasPrefix(start, []byte("<")) && htmlStart.Match(start):
		return html
	case bytes.HasPrefix(start, []byte("<?xml")):
		return cmp.Or(office.IdentifyXML(start), xml)
	}
	kind := eml
	if bytes.HasPrefix(text, []byte("From ")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
		kind = mbox
	} else if message, found := mail.CutCount(text); found {
		text, kind = message, emlx
	}
	if colon := bytes.IndexAny(text, ": \n"); colon > 0 && text[colon] == ':' {
		// A note may look like a header, but has no empty line and body after it.
		header := mailHeaders.Find(text)
		if rest := text[len(header):]; mailOrigin.Match(header) && (len(header) > HeadSize/2 || len(rest) > 0 && rest[0] <= '\r') {
			return kind
		}
	}
	return plainText
}

// controlsIn counts the control characters that text files do not use, and the
// stretches in which they come.
func controlsIn(text []byte) (stretches, controls int) {
	const usual = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1a | 1<<0x1b | 0xf<<0x1c
	last := -2
	for i := plainStart(text); i < len(text); i++ {
		if ^uint32(usual)>>text[i]&1 != 0 { // one test, which line ends pass too
			if controls++; i != last+1 {
				stretches++
			}
			last = i
		}
	}
	return stretches, controls
}

// plainStart returns how many bytes at the start hold no control characters but tabs and
// line ends. It looks at eight at a time, since most files are so throughout.
func plainStart(text []byte) (length int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; length+8 <= len(text); length += 8 {
		eight := binary.LittleEndian.Uint64(text[length:])
		atLeast := func(least uint64) uint64 { return ((eight | tops) - least*ones) | eight }
		if (^atLeast('\t')|atLeast('\r'+1)&^atLeast(' '))&tops != 0 {
			break
		}
	}
	return length
}
