package extract

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
	"dowsefs/index/internal/extract/textfile"
)

// decoder gives UTF-8 by the text's byte-order mark, or else by the encoding. With
// neither it leaves the bytes as they are.
func decoder(e encoding.Encoding) transform.Transformer {
	if e == nil {
		e = encoding.Nop
	}
	return unicode.BOMOverride(e.NewDecoder())
}

// Text writes the text of a plain file, using buffer as its working space. It
// returns the problem if some is missing.
func (p Plan) Text(w io.Writer, content io.Reader, buffer []byte) (problem string, _ error) {
	limited := &io.LimitedReader{R: content, N: document.MaxText}
	err := copyText(w, limited, charset.Registered(p.label), buffer)
	if limited.N == 0 {
		if n, _ := content.Read(buffer[:1]); n > 0 {
			problem = document.TooMuchText.Error()
		}
	}
	if errors.Is(err, document.Undecodable) {
		return cmp.Or(problem, err.Error()), nil
	}
	return problem, err
}

// copyText goes on to the end before it returns [document.Undecodable].
func copyText(w io.Writer, content io.Reader, e encoding.Encoding, buffer []byte) (problem error) {
	raw := bufio.NewReaderSize(content, 16)
	mark, _ := raw.Peek(2) // an error comes again
	// A decoder puts U+FFFD for what it cannot read. In UTF-8 that is a character.
	decoded := e != nil || marksUTF16(mark)
	var text io.Reader = raw
	if e != nil || mayHaveMark(mark) {
		text = transform.NewReader(raw, decoder(e))
	}
	var terminal textfile.Colours
	for kept := 0; ; {
		n, err := fill(text, buffer[kept:])
		end := kept + n
		whole := end
		if err == nil {
			whole = charset.Whole(buffer[:end]) // a character that is cut waits for the next round
		}
		if !utf8.Valid(buffer[:whole]) || charset.IsShifted(buffer[:whole]) || decoded && bytes.Contains(buffer[:whole], []byte("\ufffd")) {
			problem = document.Undecodable
		}
		if _, err := w.Write(terminal.Strip(buffer[:whole])); err != nil {
			return err
		}
		if err == io.EOF { //nolint:errorlint // io.Reader promises this very value
			return problem
		}
		if err != nil {
			return err
		}
		kept = copy(buffer, buffer[whole:end])
	}
}

// mayHaveMark spares most texts a decoder that would only copy them.
func mayHaveMark(head []byte) bool { return len(head) > 0 && head[0] >= utf8.RuneSelf }

func marksUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// fill reads until the buffer is full. [io.ReadFull] would give the same error for a
// stream that ends and for one that is cut short.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}
