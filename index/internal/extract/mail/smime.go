package mail

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"io"
	"path"
	"regexp"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// The content types of RFC 5652 and RFC 3274, as encoded. Those that are not named here are encrypted.
const (
	pkcs7          = "\x2a\x86\x48\x86\xf7\x0d\x01\x07"
	smimeTypes     = "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01"
	plainData      = pkcs7 + "\x01"
	signedData     = pkcs7 + "\x02"
	digestedData   = pkcs7 + "\x05"
	compressedData = smimeTypes + "\x09"
	authEnveloped  = smimeTypes + "\x17"
)

// armour matches the start of an envelope in base64, with or without PEM's first line.
var armour = regexp.MustCompile(`^\s*(-----BEGIN (PKCS ?#?7|CMS)[A-Z ]*-----\s*)?M[A-I]`)

// startsEntity matches what a mail program signs.
var startsEntity = regexp.MustCompile(`^(?i:content-[a-z-]+|mime-version):`)

// IsEnvelope reports whether a file starts as a CMS envelope with something inside. A bare signature or
// a bundle of certificates has nothing.
func IsEnvelope(head []byte) bool {
	start := bytes.TrimLeft(head, " \t\r\n")
	if len(start) == 0 || start[0] != sequence && start[0] != 'M' && start[0] != '-' {
		return false
	}
	envelope := unarmoured(bufio.NewReader(bytes.NewReader(head)))
	kind := contentType(envelope)
	return kind != "" && (isEncrypted(kind) || findContent(envelope, kind))
}

// Signed reads the file in a CMS envelope by its own type. Its signature is not checked.
func Signed(d *document.Document) error {
	head, err := d.Head(lookAhead)
	d.Report(err)
	isText := !bytes.ContainsAny(head, "\x00\x01\x02\x06")
	if isText && contentType(unarmoured(bufio.NewReader(bytes.NewReader(head)))) == "" {
		unwrap(d, "text", d)
		return nil
	}
	return openEnvelope(d, d, strings.TrimSuffix(d.Name, path.Ext(d.Name)))
}

// smime reads a message that is signed in such a way that it lies inside its signature.
func smime(d *document.Document, r io.Reader) error { return openEnvelope(d, r, messageName) }

func openEnvelope(d *document.Document, r io.Reader, name string) error {
	envelope := unarmoured(bufio.NewReader(r))
	kind := contentType(envelope)
	switch {
	case kind == "":
		return document.Damaged
	case isEncrypted(kind):
		return document.Encrypted
	case !findContent(envelope, kind):
		return envelope.err
	}
	var content io.Reader = envelope
	if kind == compressedData {
		unpacked, err := zlib.NewReader(content)
		if err != nil {
			return err
		}
		content = d.Unpacking(unpacked)
	}
	unwrap(d, name, content)
	_, _ = io.Copy(io.Discard, envelope) // it keeps the error
	return envelope.err
}

func unwrap(d *document.Document, name string, r io.Reader) {
	content := bufio.NewReader(r)
	head, _ := content.Peek(64) // the next read meets the error again
	if startsEntity.Match(head) {
		name = messageName
	}
	d.Unwrap(name, content)
}

// unarmoured undoes base64, if that is what an envelope is in.
func unarmoured(r *bufio.Reader) *berReader {
	head, _ := r.Peek(128) // the next read meets the error again
	start := armour.Find(head)
	if start == nil {
		return &berReader{r: r}
	}
	_, _ = r.Discard(len(start) - len("MI")) // these are buffered
	return &berReader{r: bufio.NewReader(&lineDecoder{r: r, decode: new(base64Decoder).decode})}
}

// contentType reads that of an envelope, or returns "" for what is none.
func contentType(envelope *berReader) string {
	if envelope.next() != sequence || envelope.next() != identifier {
		return ""
	}
	kind := envelope.value(len(authEnveloped))
	isPKCS7 := len(kind) == len(plainData) && strings.HasPrefix(kind, pkcs7)
	if !isPKCS7 && kind != compressedData && kind != authEnveloped {
		return ""
	}
	return kind
}

func isEncrypted(kind string) bool {
	return kind != plainData && kind != signedData && kind != digestedData && kind != compressedData
}

// findContent goes to the first octets of the content, and reports whether there are any. They follow
// the identifier of their own type, and only a version and some algorithms come before that.
func findContent(envelope *berReader, kind string) bool {
	const mostElements = 256
	followsType := kind == plainData
	for range mostElements {
		tag := envelope.next()
		if tag == explicit && followsType {
			tag = envelope.next()
			return tag == octets || tag == constructedOctets
		}
		followsType = tag == identifier
	}
	return false
}
