package mail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// plainBody writes a body in UTF-8, less the PGP armour and the uuencoded files in it.
func plainBody(d *document.Document, text io.Reader, params map[string]string) error {
	// By RFC 3676, a space that ends a line may have been put there only to fold a word.
	joins := strings.EqualFold(params["format"], "flowed") && strings.EqualFold(params["delsp"], "yes")
	var armoured, folded bool
	var line []byte
	for r := bufio.NewReader(text); ; {
		piece, err := r.ReadSlice('\n')
		line = append(line, piece...)
		// The end of a piece of a long line waits for the next, as it may be half a character.
		var rest []byte
		if errors.Is(err, bufio.ErrBufferFull) {
			whole := charset.Whole(line[:len(line)-2])
			line, rest, err = line[:whole], line[whole:], nil
		}
		switch {
		case bytes.HasPrefix(line, []byte("-----BEGIN PGP MESSAGE-----")):
			d.Report(document.Encrypted)
			armoured = true
		case bytes.HasPrefix(line, []byte("-----BEGIN PGP SIGNATURE-----")), bytes.HasPrefix(line, []byte("-----BEGIN PGP PUBLIC KEY")):
			armoured = true
		case armoured && bytes.Count(bytes.TrimSpace(line), []byte(" ")) == 0 || armoured && fieldStart.Match(line):
		case armoured && bytes.HasPrefix(line, []byte("-----END PGP")):
			armoured = false
		case bytes.HasPrefix(line, []byte("begin ")) && uuBegin.Match(line):
			uuencoded(d, string(uuBegin.FindSubmatch(line)[1]), r)
		default:
			shown := line
			if folded {
				shown = bytes.TrimPrefix(bytes.TrimLeft(line, ">"), []byte(" "))
			}
			bare := bytes.TrimRight(shown, "\r\n")
			if folded = joins && len(bare) < len(shown) && bytes.HasSuffix(bare, []byte(" ")); folded {
				shown = bare[:len(bare)-1]
			}
			charset.Write(d, shown)
			armoured = false
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line = append(line[:0], rest...)
	}
}

// uuencoded reads a file in a body, whose lines have no small letters.
func uuencoded(d *document.Document, name string, r *bufio.Reader) {
	var file []byte
	for len(file) < document.MaxMember/2 {
		ahead, _ := r.Peek(128) // the next read meets the error again
		line, _, _ := bytes.Cut(ahead, []byte("\n"))
		if len(ahead) == 0 || bytes.ContainsFunc(line, func(r rune) bool { return r > '`' }) {
			break
		}
		file = uudecode(file, line)
		_, _ = r.Discard(min(len(line)+1, len(ahead)))
	}
	d.Member(document.Member{Name: name}, bytes.NewReader(file))
}
