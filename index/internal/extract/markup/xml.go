package markup

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// maxPiece is how much text is held before it is written.
const maxPiece = 1 << 20

// XML writes the character data of a file, and the labels of a diagram.
func XML(d *document.Document) error {
	r := bufio.NewReader(decoded(d, declaredInXML))
	head, _ := r.Peek(r.Size()) // the next read meets the error again
	if !bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \t\r\n"), []byte("<")) && !bytes.Contains(head, []byte("</")) {
		return charset.Copy(d, r)
	}
	declared := bytes.Contains(head, []byte("<?xml"))
	t := readTree(d, r, inFile)
	if len(t.stack) > 0 || declared && !t.rooted {
		return document.Damaged
	}
	return nil
}

// readTree returns the tree as the end of the XML leaves it.
func readTree(d *document.Document, r *bufio.Reader, where nesting) *tree {
	t := &tree{d: d, prefixes: map[string]string{}, diagram: diagram{nesting: where}}
	s := scanner{r: r, tree: t, entities: map[string]string{}}
	s.scan()
	t.flushHTML()
	t.flushDiagram()
	return t
}

// scanner splits XML into tags and text for a tree. Unlike encoding/xml it goes on
// after a fault, and does not hold a long text whole.
type scanner struct {
	*tree
	r        *bufio.Reader
	entities map[string]string
	// expanding counts the entities that the text being scanned lies within.
	expanding int
	tag       []byte
}

func (s *scanner) scan() {
	for s.until("<", s.references) {
		next, err := s.r.ReadByte()
		_ = s.r.UnreadByte()
		switch {
		case err != nil:
			s.d.Report(document.Damaged)
			return
		case s.skip("!--"):
			s.section("-->", func([]byte) {})
		case s.skip("![CDATA["):
			s.section("]]>", s.text)
		case s.skip("?"):
			s.instruction()
		case isLetter(next) || next >= utf8.RuneSelf || strings.IndexByte("!/_:", next) >= 0:
			s.readTag()
		default:
			s.text([]byte("<"))
		}
	}
}

func (s *scanner) skip(prefix string) bool {
	next, _ := s.r.Peek(len(prefix))
	if string(next) != prefix {
		return false
	}
	_, _ = s.r.Discard(len(prefix))
	return true
}

// until hands the text before a mark to use, in pieces, and tells if the mark came.
func (s *scanner) until(mark string, use func([]byte)) bool {
	var held []byte
	for {
		text, err := s.r.ReadSlice(mark[len(mark)-1])
		if held != nil || !bytes.HasSuffix(text, []byte(mark)) {
			held = append(held, text...)
			text = held
		}
		text, found := bytes.CutSuffix(text, []byte(mark))
		if found || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			if use(text); !errors.Is(err, io.EOF) {
				s.d.Report(err)
			}
			return found
		}
		if len(held) > maxPiece {
			// The cut spares characters, references and the mark.
			cut := charset.Whole(held[:len(held)-len(mark)])
			if i := bytes.LastIndexAny(held[cut-256:cut], "&\n"); i >= 0 {
				cut += i - 256
			}
			use(held[:cut])
			held = append(held[:0], held[cut:]...)
		}
	}
}

func (s *scanner) section(end string, use func([]byte)) {
	if !s.until(end, use) {
		s.d.Report(document.Damaged)
	}
}

// instruction skips a processing instruction, which sloppy files end as SGML does.
func (s *scanner) instruction() {
	end := ">"
	if next, _ := s.r.Peek(s.r.Size() / 2); bytes.Contains(next, []byte("?>")) {
		end = "?>"
	}
	s.section(end, func([]byte) {})
}

// readTag reads a tag or a declaration. A document type ends at its "[", so that the
// declarations inside it are read in their turn.
func (s *scanner) readTag() {
	s.tag = s.tag[:0]
	var quote, last byte
	for len(s.tag) < maxToken {
		c, err := s.r.ReadByte()
		if err != nil {
			break
		}
		declares := len(s.tag) > 0 && s.tag[0] == '!'
		if c == '<' && (quote == 0 || !declares && !s.quoteCloses(quote)) {
			_ = s.r.UnreadByte()
			break
		}
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (last == '=' || declares):
			quote = c
		case c == '>' || c == '[' && declares:
			s.useTag(s.tag)
			return
		}
		if s.tag = append(s.tag, c); c > ' ' {
			last = c
		}
	}
	// What follows the name of a tag that never ends may be the text of its element.
	s.d.Report(document.Damaged)
	if i := bytes.IndexAny(s.tag, " \t\r\n"); i >= 0 {
		s.parted = true
		s.references(attribute.ReplaceAll(s.tag[i:], []byte(" ")))
	}
	s.parted = true
}

var attribute = regexp.MustCompile(`([^\s="'<>]+)\s*=\s*["']([^"'>]*)`)

// quoteCloses tells a "<" in an attribute's value from one after a lost quote.
func (s *scanner) quoteCloses(quote byte) bool {
	_ = s.r.UnreadByte()
	next, _ := s.r.Peek(s.r.Size() / 2)
	_, after, _ := bytes.Cut(next, []byte{quote})
	closes := len(after) > 0 && bytes.ContainsAny(after[:1], " \t\r\n/>") || len(after) == 0 && len(next) == s.r.Size()/2
	_, _ = s.r.ReadByte()
	return closes
}

func (s *scanner) useTag(tag []byte) {
	if tag[0] == '!' {
		s.declare(tag)
		return
	}
	tag, ends := bytes.CutPrefix(tag, []byte("/"))
	tag, empty := bytes.CutSuffix(tag, []byte("/"))
	name := tag
	if i := bytes.IndexFunc(tag, func(r rune) bool { return r <= ' ' }); i >= 0 {
		name = tag[:i]
	}
	if !ends {
		s.open(string(name), tag[len(name):], empty)
	}
	if ends || empty {
		s.close(string(name))
	}
}
