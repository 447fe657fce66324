package mail

import (
	"bytes"
	"io"

	"dowsefs/index/internal/extract/document"
)

// pkcs7 starts the identifiers of the content types of RFC 5652, in BER.
const pkcs7 = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"

// smime reads what is signed in such a way that it lies inside its signature. Anything
// else in this wrapping is encrypted.
func smime(d *document.Document, r io.Reader) error {
	const (
		signedData, data      = pkcs7 + "\x02", pkcs7 + "\x01"
		explicit, constructed = 0xa0, 0x24
		octets                = 0x04
	)
	rest := inMemory(d, r)
	if !bytes.Contains(rest[:min(len(rest), 32)], []byte(signedData)) {
		return document.Encrypted
	}
	_, rest, _ = bytes.Cut(rest, []byte(data))
	// The content is one string of octets, or many in a row. encoding/asn1 refuses the
	// indefinite lengths that mail programs write.
	var content []byte
	for len(rest) >= 2 && (rest[0] == octets || content == nil && (rest[0] == explicit || rest[0] == constructed)) {
		tag, size := rest[0], int(rest[1])
		if rest = rest[2:]; size >= 0x80 {
			digits := rest[:min(size-0x80, len(rest))]
			size, rest = 0, rest[len(digits):]
			for _, digit := range digits {
				size = min(size, 1<<22)<<8 | int(digit)
			}
		}
		if tag == octets {
			if size > len(rest) {
				d.Report(document.Damaged)
				size = len(rest)
			}
			content, rest = append(content, rest[:size]...), rest[size:]
		}
	}
	d.Unwrap(messageName, bytes.NewReader(content))
	return nil
}
