package office

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// The limits on XML, which bound the stack and the decoder's memory.
const (
	maxNesting = 20_000
	maxToken   = 32 << 20

	// Overgrown is the problem of XML that passes them.
	Overgrown document.Problem = "it has XML nested more than 20,000 deep or with more than 32 MB in one piece, " +
		"so the text after that is not searched; open it and save it again"
)

// streamer walks one XML part. After an error it finds no more elements, so the
// rules that are under way finish with what they have.
type streamer struct {
	lines
	rules   rules
	decoder *xml.Decoder
	// allowance is renewed for each token.
	allowance io.LimitedReader
	err       error
	depth     int
	// closed says that the last token ended an element.
	closed, unbalanced bool
}

// errUnbalanced is returned for a part that was read to its end in spite of it.
var errUnbalanced = errors.New("the tags do not match")

// stream applies rules to the root element of an XML part.
func stream(d *document.Document, content io.Reader, r rules) error {
	s := &streamer{lines: lines{d: d}, rules: r, allowance: io.LimitedReader{R: content, N: maxToken}}
	s.decoder = newDecoder(&s.allowance)
	for s.err == nil {
		if root, ok := s.next().(xml.StartElement); ok {
			s.block(func() { s.apply(element(root)) })
			s.readPastRoot()
			break
		}
	}
	if s.err == nil && s.unbalanced {
		return errUnbalanced
	}
	return s.err
}

// readPastRoot gets to the checksum, and finds out if a stray tag closed the root early.
func (s *streamer) readPastRoot() {
	for s.err == nil {
		token, err := s.decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		if _, more := token.(xml.StartElement); more {
			err = errors.New("an element follows the root")
		}
		s.err = err
	}
}

// next returns nil after an error.
func (s *streamer) next() xml.Token {
	if s.err != nil {
		return nil
	}
	s.allowance.N = maxToken
	offset, closed := s.decoder.InputOffset(), s.closed
	token, err := s.decoder.Token()
	s.closed = false
	switch token.(type) {
	case xml.StartElement:
		s.depth++
	case xml.EndElement:
		// One tag that ends two elements is the decoder making up for a missing one.
		s.unbalanced = s.unbalanced || closed && s.decoder.InputOffset() == offset
		s.closed = true
		s.depth--
	}
	switch {
	case s.allowance.N <= 0 || s.depth > maxNesting:
		s.err = Overgrown
	case errors.Is(err, io.EOF):
		s.err = io.ErrUnexpectedEOF
	case err != nil:
		s.err = err
	default:
		return token
	}
	return nil
}

// each reads to the end of the current element. visit has to do so for each child.
func (s *streamer) each(visit func(element)) {
	for {
		switch token := s.next().(type) {
		case xml.StartElement:
			visit(element(token))
		case xml.CharData:
			if s.keep {
				s.add(token)
			}
		case xml.EndElement, nil:
			return
		}
	}
}

func (s *streamer) children() { s.each(s.apply) }

func (s *streamer) apply(e element) { s.rules.lookUp(e.Name)(s, e) }

// skip reads to the end of the current element.
func (s *streamer) skip() {
	for depth := s.depth; s.depth >= depth && s.err == nil; {
		s.next()
	}
}

// content reads to the end of the current element, and returns its character data.
func (s *streamer) content() string {
	var text strings.Builder
	for depth := s.depth; s.depth >= depth && s.err == nil; {
		if data, ok := s.next().(xml.CharData); ok {
			if text.Write(data); text.Len() > maxToken {
				s.err = Overgrown
			}
		}
	}
	return text.String()
}
