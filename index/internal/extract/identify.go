// Package extract tells what a file is, and turns its bytes into the text that a
// reader sees.
package extract

import (
	"bytes"
	"io"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// HeadSize is how much of a file [Identify] wants to see.
const HeadSize = 8 << 10

const (
	plainText = "text/plain"
	unknown   = "application/octet-stream"
)

// Identify returns the MIME type of a content from its head alone, so that equal
// bytes get the same answer under any name.
//
// Text comes first: the signatures of some formats are letters that a note may
// well start with, such as BM or MZ.
func Identify(head []byte) string {
	text, _ := io.ReadAll(decode(bytes.NewReader(head))) // fails only if the reader does
	stretches, controls := controlsIn(text)
	if controls == 0 && !bytes.HasPrefix(head, []byte("%PDF-")) {
		return plainText
	}
	mime, _, _ := strings.Cut(mimetype.Detect(head).String(), ";")
	// In compressed data one byte in ten is a control character. In damaged text
	// they come in a few stretches.
	sparse := stretches <= 1+(len(text)-controls)/64 && controls < len(text)
	if (mime == unknown || strings.HasPrefix(mime, "text/")) && sparse {
		return plainText
	}
	if strings.HasPrefix(mime, "text/") {
		return unknown
	}
	return mime
}

// HasText reports whether [Text] reads contents of this type.
func HasText(mime string) bool { return mime == plainText }

// controlsIn counts the control characters that text files do not use, and the
// stretches in which they come.
func controlsIn(text []byte) (stretches, controls int) {
	const usual = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1a | 1<<0x1b | 0xf<<0x1c
	last := -2
	for i, b := range text {
		if b < ' ' && uint32(usual)>>b&1 == 0 {
			if controls++; i != last+1 {
				stretches++
			}
			last = i
		}
	}
	return stretches, controls
}
