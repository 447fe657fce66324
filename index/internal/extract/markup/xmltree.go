package markup

import (
	"bytes"
	"cmp"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// maxOpen is how many open elements are remembered. Deeper ones part words.
const maxOpen = 4096

// tree follows the elements of XML, and decides which tags part words.
//
// Without a schema, only their place tells fields from inline markup. Tags that lead
// from a text down into an element, or from an element up to a text, lie in mixed
// content and part nothing. Those that lead from one element to the next do.
type tree struct {
	d        *document.Document
	prefixes map[string]string
	stack    []element
	beyond   int
	rooted   bool
	// closed is the element that ended since the last text, if there was one.
	closed string
	// parted is set once the tags since the last text have ended its word.
	parted bool
	// escaped gathers the HTML that an element of a feed holds.
	escaped []byte
	diagram diagram
}

type element struct {
	name, local string
	// namespace is the prefix, among the roles, of the default namespace.
	namespace        string
	role             role
	mixed, holdsHTML bool
	// inModel is set within the shapes of a diagram.
	inModel bool
}

func (t *tree) top() *element {
	if len(t.stack) == 0 {
		return &element{}
	}
	return &t.stack[len(t.stack)-1]
}

func (t *tree) open(name string, attributes []byte, empty bool) {
	t.flushHTML()
	if len(t.stack) == maxOpen {
		t.beyond, t.parted = t.beyond+1, true
		return
	}
	parent, e := t.top(), t.identify(name, attributes)
	if parent.role == hidden {
		e.role = hidden
	}
	switch e.role {
	case block, setting:
		t.parted = true
	case general:
		inline := phrases[e.local] && (parent.mixed || paragraphs[parent.local])
		nextField := t.closed != "" && (!inline || !phrases[t.closed])
		t.parted = t.parted || nextField || !inline && (empty || !parent.mixed || name == parent.name)
		e.mixed = inline
	}
	e.inModel = parent.inModel || e.local == "mxGraphModel"
	t.stack, t.rooted = append(t.stack, e), true
	t.openInDiagram(attributes)
}

func (t *tree) identify(name string, attributes []byte) element {
	has := func(text string) bool { return bytes.Contains(attributes, []byte(text)) }
	e := element{name: name, namespace: t.top().namespace}
	if has("xmlns") {
		for _, m := range attribute.FindAllSubmatch(attributes, maxOpen) {
			if prefix, ok := strings.CutPrefix(string(m[1]), "xmlns"); ok && prefix == "" {
				e.namespace = namespaces[string(m[2])]
			} else if ok && len(t.prefixes) < maxOpen {
				t.prefixes[prefix[1:]] = namespaces[string(m[2])]
			}
		}
	}
	prefix, local := e.namespace, name
	if written, rest, prefixed := strings.Cut(name, ":"); prefixed {
		prefix, local = t.prefixes[written], rest
	}
	if e.local, e.role = local, roles[local]; prefix != "" {
		e.role = cmp.Or(roles[prefix+":"+local], roles[prefix+":"], e.role)
	}
	root := local
	if len(t.stack) > 0 {
		root = t.stack[0].local
	}
	switch {
	case (local == "script" || local == "style") && (root == "svg" || root == "html" || has("text/css") || has("script")),
		has("Word.Deletion"), has(`presentation:placeholder="true"`), local == "binary" && root == "FictionBook":
		e.role = hidden
	case local == "tspan" && (has(" x=") && has("y=")): // a new line
		e.role = block
	}
	e.holdsHTML = feeds[root] && escapedHTML[local] && (has("html") || root != "feed" && local != "title")
	return e
}

func (t *tree) close(name string) {
	t.flushHTML()
	t.flushDiagram()
	if t.beyond > 0 {
		t.beyond, t.parted = t.beyond-1, true
		return
	}
	// Elements that were left open end with the one around them.
	for i := len(t.stack) - 1; i >= max(len(t.stack)-64, 0); i-- {
		e := t.stack[i]
		if strings.EqualFold(e.name, name) {
			t.stack = t.stack[:i]
			if e.role == general {
				t.closed = e.local
			}
			t.parted = t.parted || e.role == block || e.role == setting || i == 0
			return
		}
		if t.parted = true; !voids[e.local] {
			t.d.Report(document.Damaged)
		}
	}
	t.d.Report(document.Damaged)
	t.parted = true
}

func (t *tree) text(text []byte) {
	e := t.top()
	if len(text) == 0 || e.role >= wrapper {
		return
	}
	if t.isPage() {
		t.gatherPage(text)
		return
	}
	if e.holdsHTML {
		if t.escaped = append(t.escaped, text...); len(t.escaped) > maxToken {
			t.flushHTML()
		}
		return
	}
	if bytes.IndexByte(text, 0) >= 0 && len(t.stack) > 0 {
		t.d.Report(document.Damaged)
	}
	blank := len(bytes.TrimSpace(text)) == 0
	if blank && (t.parted || e.role != span && !e.mixed) || isBase64(text) {
		t.parted = true
		return
	}
	if t.parted {
		t.d.Break()
	}
	t.parted, t.closed, e.mixed = false, "", true
	charset.Write(t.d, text)
}

func (t *tree) flushHTML() {
	if len(t.escaped) > 0 {
		t.d.Break()
		// Feeds cut their summaries anywhere, so a fault of the HTML is not the file's.
		_ = readHTML(t.d, bytes.NewReader(t.escaped))
		t.escaped = t.escaped[:0]
	}
}

// isBase64 tells encoded data, such as a picture, from words and from hashes: it is
// long, comes in long lines, and has both cases.
func isBase64(text []byte) bool {
	if len(text) < 80 {
		return false
	}
	if _, data, found := bytes.Cut(text[:80], []byte(";base64,")); found {
		text = text[80-len(data):]
	}
	var upper, lower, size, lines int
	for line := range bytes.FieldsSeq(text) {
		if lines++; lines > 2+size/56 {
			return false
		}
		for _, c := range line {
			switch {
			case c >= 'A' && c <= 'Z':
				upper++
			case c >= 'a' && c <= 'z':
				lower++
			case c != '+' && c != '=' && (c < '/' || c > '9'):
				return false
			}
		}
		size += len(line)
	}
	return size >= 80 && upper > size/5 && lower > 0
}
