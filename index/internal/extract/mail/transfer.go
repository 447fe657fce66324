package mail

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"regexp"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// transferDecoded undoes a Content-Transfer-Encoding. The standard library's decoders
// give up at the first stray byte, which RFC 2045 tells a reader to pass over.
func transferDecoded(d *document.Document, name string, r *bufio.Reader) *bufio.Reader {
	decoder := &lineDecoder{r: r}
	switch name = strings.ToLower(name); {
	case strings.Contains(name, "base64"):
		b := new(base64Decoder)
		decoder.decode = b.decode
		decoder.end = func() {
			if b.bits == 6 || b.value&(1<<b.bits-1) != 0 { // no encoder stops inside a byte
				d.Report(document.Damaged)
			}
		}
	case strings.Contains(name, "quoted-printable"):
		decoder.decode = unquote
	case strings.Contains(name, "uue"):
		decoder.decode = uudecode
	default:
		return r
	}
	return bufio.NewReader(decoder)
}

// lineDecoder decodes a stream line by line.
type lineDecoder struct {
	r      *bufio.Reader
	decode func(decoded, line []byte) []byte
	// end is called at the end of the stream, unless it is nil.
	end           func()
	buffer, ready []byte
	err           error
}

func (l *lineDecoder) Read(p []byte) (int, error) {
	if len(l.ready) == 0 {
		for l.buffer = l.buffer[:0]; len(l.buffer) < len(p) && l.err == nil; {
			line, err := l.r.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				// The rest of an escape goes with its start.
				for line, err = bytes.Clone(line), nil; err == nil && bytes.IndexByte(line[len(line)-2:], '=') >= 0 && len(line) < 2*l.r.Size(); {
					var c byte
					if c, err = l.r.ReadByte(); err == nil {
						line = append(line, c)
					}
				}
			}
			if l.buffer, l.err = l.decode(l.buffer, line), err; errors.Is(err, io.EOF) && l.end != nil {
				l.end()
			}
		}
		if l.ready = l.buffer; len(l.ready) == 0 {
			return 0, l.err
		}
	}
	n := copy(p, l.ready)
	l.ready = l.ready[n:]
	return n, nil
}

// base64Decoder holds the bits that do not yet make a byte.
type base64Decoder struct {
	value, bits uint
	// ended is set once something else than base64 has followed, such as the footer of a
	// mailing list.
	ended bool
}

var base64Values = func() (values [256]uint8) {
	for i, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		values[c] = uint8(i + 1)
	}
	return values
}()

func (b *base64Decoder) decode(decoded, line []byte) []byte {
	if b.ended = b.ended || bytes.HasPrefix(line, []byte("--")) || bytes.HasPrefix(line, []byte("__")); b.ended {
		return append(append(decoded, '\n'), line...)
	}
	for _, c := range line {
		if c == '=' {
			b.bits = 0
		} else if v := base64Values[c]; v != 0 {
			if b.value, b.bits = b.value<<6|uint(v-1), b.bits+6; b.bits >= 8 {
				b.bits -= 8
				decoded = append(decoded, byte(b.value>>b.bits))
			}
		}
	}
	return decoded
}

// unquote decodes a line of quoted-printable.
func unquote(decoded, line []byte) []byte {
	for {
		before, after, found := bytes.Cut(line, []byte("="))
		if decoded = append(decoded, before...); !found || len(bytes.TrimSpace(after)) == 0 {
			return decoded
		}
		var c [1]byte
		if n, _ := hex.Decode(c[:], after[:min(len(after), 2)]); n == 1 {
			decoded, line = append(decoded, c[0]), after[2:]
		} else {
			decoded, line = append(decoded, '='), after
		}
	}
}

var uuBegin = regexp.MustCompile(`^begin [0-7]{3,4} (.+?)\s*$`)

// uudecode decodes a line, whose first character is its length. The lines that begin
// and end the data start with letters that are none.
func uudecode(decoded, line []byte) []byte {
	line = bytes.TrimRight(line, "\r\n")
	if len(line) == 0 || line[0] < ' ' || line[0] > '`' {
		return decoded
	}
	sextet := func(i int) uint {
		if i < len(line) {
			return uint(line[i]-' ') & 63
		}
		return 0 // a space that was trimmed on the way
	}
	for i := range int(sextet(0)) {
		at := 1 + i*4/3
		decoded = append(decoded, byte((sextet(at)<<6|sextet(at+1))>>(4-i%3*2)))
	}
	return decoded
}
