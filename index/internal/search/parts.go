package search

import (
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// The text index knows sections, not parts. It tells which sections are worth reading, and their
// outlines and texts decide. So a part costs no memory and no document until a search wants it.

// bySections puts a candidate for each of its sections in the place of a file that is split.
func (e *Evaluator) bySections(candidates []Candidate) []Candidate {
	if e.Query.View != query.ViewParts {
		return candidates
	}
	texts := e.Texts()
	defer texts.Close()
	var all []Candidate
	for _, c := range candidates {
		if !c.isSplit {
			all = append(all, c)
			continue
		}
		for _, c.doc = range texts.Sections(c.doc) {
			if e.mayHold(c.plan, &c, func(*query.Name) bool { return true }) {
				all = append(all, c)
			}
		}
	}
	return all
}

// mayHold reports whether a part of a section may pass a step.
func (e *Evaluator) mayHold(s *step, c *Candidate, mayBeNamed func(*query.Name) bool) bool {
	switch node := s.node.(type) {
	case query.And:
		return !slices.ContainsFunc(s.operands, func(o *step) bool { return !e.mayHold(o, c, mayBeNamed) })
	case query.Or:
		return slices.ContainsFunc(s.operands, func(o *step) bool { return e.mayHold(o, c, mayBeNamed) })
	case query.Lookup:
		return e.mayHave(e.Terms[node], c.doc)
	case *query.Name:
		return s.possible.Test(uint(c.id)) && mayBeNamed(node)
	}
	return s.possible.Test(uint(c.id))
}

// section is one whose parts are decided, one after another. It is the [subject] for the current one.
type section struct {
	*worker
	file    *Candidate
	outline *outline.Outline
	// counts has those of each part, for the words that were looked for.
	counts map[*query.Content][]int

	part *outline.Part
	// name, mime and size are those of the current part.
	name []byte
	mime string
	size int64
}

// decideParts returns those of a section that match.
func (w *worker) decideParts(file *Candidate) (matches []Candidate) {
	stored := w.storedOutline(file.doc)
	if !w.mayHold(file.plan, file, namesIn(stored, file.Path)) {
		return nil
	}
	s := &section{worker: w, file: file, outline: outline.Read(stored), counts: map[*query.Content][]int{}}
	for _, part := range s.outline.Parts {
		if !s.turnTo(part) || !holds(file.plan, file.id, s.passes) {
			continue
		}
		c := *file
		if part.Outer != nil {
			c.Part, c.Size, c.Hash = describePart(part), part.Size, nil
			c.part, c.mime, c.length = part.Number, part.MIME, float64(part.Length)
		}
		w.decide(&c, s)
		matches = append(matches, c)
	}
	return matches
}

// namesIn returns a quick test of whether a file, or a part in its outline, may have a name.
func namesIn(stored []byte, file string) func(*query.Name) bool {
	stock := sync.OnceValue(func() string { return query.Fold(path.Base(file) + "\n" + string(outline.NameStock(stored))) })
	return func(name *query.Name) bool {
		runs := strings.FieldsFunc(name.Hint, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return !slices.ContainsFunc(runs, func(run string) bool { return !strings.Contains(stock(), run) })
	}
}

// turnTo reports whether a part is listed. The file itself is, if it is more than its members.
func (s *section) turnTo(part *outline.Part) bool {
	s.part = part
	if part.Outer == nil {
		s.name, s.mime, s.size = append(s.name[:0], path.Base(s.file.Path)...), s.file.mime, s.file.Size
		return !part.IsCollection && len(s.outline.Parts) > 1
	}
	s.name, s.mime, s.size = append(s.name[:0], part.Name()...), part.MIME, part.Size
	return part.IsWhole
}

// describePart returns nil for what cannot be opened as one.
func describePart(part *outline.Part) *query.Part {
	if !part.IsWhole {
		return nil
	}
	return &query.Part{
		Path: part.Path(), Locator: part.Locator().String(), Size: part.Size, CRC: part.CRC, InMessage: part.IsInMessage(),
	}
}

func (s *section) passes(node query.Node) bool {
	switch node := node.(type) {
	case query.Lookup:
		return s.mentions(node) > 0
	case *query.Name:
		return node.Match(s.name, &s.finder) != query.NoFit
	case query.Is:
		return s.part.IsScan // the tree decides the other states
	case query.Size:
		return node.Contains(s.size)
	case query.Type:
		kind, suffices := node.Kind()
		return kind == query.File && (suffices || extract.IsType(s.name, s.mime, string(node)))
	}
	panic("search: a query node without a test of parts")
}

func (s *section) nameScore(st *step) float64 {
	if name := st.node.(*query.Name); name.Ranks {
		return nameWorth[name.Match(s.name, &s.finder)]
	}
	return 0
}

func (s *section) mentions(term query.Lookup) int {
	if !s.mayHave(s.Terms[term], s.file.doc) {
		return 0
	}
	words, isText := term.(*query.Content)
	if !isText {
		return s.countInFields(term, s.part)
	}
	if s.counts[words] == nil {
		s.counts[words] = s.countInParts(words)
	}
	return min(s.counts[words][s.part.Number], math.MaxUint8)
}

// countInParts reads the section once.
func (s *section) countInParts(words *query.Content) []int {
	const stride = 8 << 10
	counts := make([]int, len(s.outline.Parts))
	s.readStretches(s.file.doc, s.outline.Stretches(), stride, func(st outline.Stretch, at int64, text []byte, last bool) bool {
		if at == st.Start {
			s.finder.Start(words)
		}
		counts[st.Part.Number] += s.finder.Feed(text, last)
		return true
	})
	return counts
}

// readStretches passes some stretches of a text to visit, in strides with their offsets, until that
// returns false. It may begin more than once.
func (w *worker) readStretches(
	doc uint32, stretches []outline.Stretch, stride int, visit func(s outline.Stretch, at int64, text []byte, last bool) bool,
) {
	var left []outline.Stretch
	var offset int64
	w.read(doc, stride, func() { left, offset = stretches, 0 }, func(text []byte, last bool) bool {
		start, end := offset, offset+int64(len(text))
		offset = end
		for len(left) > 0 && left[0].Start < end {
			s := left[0]
			from, to := max(s.Start, start), min(s.End, end)
			if !visit(s, from, text[from-start:to-start], to == s.End || last) {
				return false
			}
			if s.End > end {
				break
			}
			left = left[1:]
		}
		return len(left) > 0
	})
}
