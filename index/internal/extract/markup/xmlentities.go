package markup

import (
	"bufio"
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"dowsefs/index/internal/extract/document"
)

const (
	// maxExpanding is how deep entities may lie inside one another.
	maxExpanding = 32
	// expansionCost counts against the limit on unpacking at each use of an entity, so
	// that a bomb of short ones is stopped as soon as one of long ones.
	expansionCost = 256
)

var entityDeclaration = regexp.MustCompile(`^!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)'|SYSTEM|PUBLIC)`)

// declare notes an entity. One that names another file stands for nothing.
func (s *scanner) declare(declaration []byte) {
	if m := entityDeclaration.FindSubmatch(declaration); m != nil {
		s.entities[string(m[1])] = string(m[2]) + string(m[3])
	}
}

// references hands a text to the tree, with its references resolved.
func (s *scanner) references(text []byte) {
	for len(text) > 0 {
		before, after, found := bytes.Cut(text, []byte("&"))
		if s.text(before); !found {
			return
		}
		end := bytes.IndexAny(after[:min(len(after), 128)], "; \t\r\n&")
		if text = after; end > 0 && after[end] == ';' {
			s.resolve(string(after[:end]))
			text = after[end+1:]
		} else {
			s.text([]byte("&"))
		}
	}
}

func (s *scanner) resolve(name string) {
	value, declared := s.entities[name]
	switch {
	case !declared:
		reference := "&" + name + ";"
		// HTML would read the "&not" of "&notes;" alone.
		if value = html.UnescapeString(reference); len(value) > 1 && strings.HasSuffix(value, ";") {
			value = reference
		}
		s.text([]byte(value))
	case s.expanding == maxExpanding:
		s.d.Report(document.Damaged)
	default:
		s.d.Unpacked(int64(len(value) + expansionCost))
		inner := scanner{tree: s.tree, entities: s.entities, expanding: s.expanding + 1}
		if strings.Contains(value, "<") {
			inner.r = bufio.NewReaderSize(strings.NewReader(value), expansionCost)
			inner.scan()
		} else {
			inner.references([]byte(value))
		}
	}
}
