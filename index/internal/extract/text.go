package extract

import (
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Method names the way in which [Text] reads, and changes whenever its output
// does.
const Method = "text/1"

// MaxSize is how much of a file is read.
const MaxSize = 256 << 20

// The problems of a text file, each a cause and a remedy.
const (
	TooLarge   = "it is larger than 256 MB, so only its first 256 MB are searched; split it to search the rest"
	notUnicode = "it has bytes that are not UTF-8, so words with those bytes are not found; save it as UTF-8"
	notText    = "it is named like text but holds binary data, or UTF-16 without a byte-order mark; save it as UTF-8"
)

// decode gives UTF-8 for text that has a byte-order mark, and leaves any other
// as it is.
func decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Text writes the text of a content to w, using buffer as its working space. It
// returns the size of the text, and a problem if some of it did not decode.
func Text(w io.Writer, content io.Reader, buffer []byte) (size int64, problem string, err error) {
	text := decode(content)
	var terminal colours
	for kept := 0; ; {
		n, readErr := io.ReadFull(text, buffer[kept:])
		last := errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
		if readErr != nil && !last {
			return 0, "", readErr
		}
		end := kept + n
		whole := end
		if !last {
			// The last character may be cut, so it waits for the next round.
			for whole--; whole > end-utf8.UTFMax && !utf8.RuneStart(buffer[whole]); {
				whole--
			}
			if !utf8.RuneStart(buffer[whole]) {
				whole = end
			}
		}
		if !utf8.Valid(buffer[:whole]) {
			problem = notUnicode
		}
		if n, err = w.Write(terminal.strip(buffer[:whole])); err != nil {
			return 0, "", err
		}
		if size += int64(n); last {
			return size, problem, nil
		}
		kept = copy(buffer, buffer[whole:end])
	}
}
