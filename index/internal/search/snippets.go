package search

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// A snippet has a passage for each of the first few terms, with about reach bytes on
// either side of the term's first match.
const mostPassages, reach = 3, 80

// longestShown is how much of one match, as that of a pattern may be a very long line.
const longestShown = 1200

// wantedTerms returns the words that a hit is to have. Those of a field stand in the text too.
func wantedTerms(root query.Node) (terms []wantedTerm) {
	for _, node := range positive(root) {
		switch n := node.(type) {
		case *query.Content:
			terms = append(terms, wantedTerm{n, n})
		case *query.Field:
			terms = append(terms, wantedTerm{n, n.Words()})
		}
	}
	return terms
}

type wantedTerm struct {
	lookup query.Lookup
	words  *query.Content
}

// passage is a stretch of a section's text that starts at an offset.
type passage struct {
	doc    uint32
	offset int64
	text   []byte
	place  query.Place
	part   *query.Part
}

// eachText does some work once for each text, however many names it has.
func (e *Evaluator) eachText(ctx context.Context, order []ranked, work func(w *worker, names []*Candidate)) error {
	type text struct {
		doc     uint32
		part    int
		isSplit bool
	}
	namesOf := map[text][]*Candidate{}
	for _, c := range order {
		if key := (text{c.doc, c.part, c.isSplit}); c.doc != 0 {
			namesOf[key] = append(namesOf[key], c.Candidate)
		}
	}
	texts := slices.Collect(maps.Values(namesOf))
	slices.SortFunc(texts, func(a, b []*Candidate) int { return cmp.Compare(a[0].doc, b[0].doc) }) // as they are stored
	return e.inParallel(ctx, len(texts), func(w *worker, i int) { work(w, texts[i]) })
}

// sectionsOf returns the documents that have a hit's text.
func (w *worker) sectionsOf(c *Candidate) []uint32 {
	if c.isSplit {
		return []uint32{c.doc}
	}
	return w.texts.Sections(c.doc)
}

// stretchesOf returns where a hit's text is in a section.
func stretchesOf(c *Candidate, o *outline.Outline) []outline.Stretch {
	if c.isSplit {
		return slices.DeleteFunc(o.Stretches(), func(s outline.Stretch) bool { return s.Part.Number != c.part })
	}
	return []outline.Stretch{{End: math.MaxInt64}}
}

func (e *Evaluator) addSnippets(ctx context.Context, order []ranked) error {
	wanted := wantedTerms(e.Query.Root)
	return e.eachText(ctx, order, func(w *worker, names []*Candidate) {
		snippet := w.snippet(names[0], wanted)
		for _, c := range names {
			c.Snippet = snippet
		}
	})
}

func (w *worker) snippet(c *Candidate, wanted []wantedTerm) query.Snippet {
	var passages []passage
	for _, term := range wanted {
		isShown := slices.ContainsFunc(passages, func(p passage) bool { return len(term.words.Places(p.text)) > 0 })
		if isShown || len(passages) == mostPassages {
			continue
		}
		for _, doc := range w.sectionsOf(c) {
			if p := w.passage(c, doc, term); p.text != nil {
				passages = append(passages, p)
				break
			}
		}
	}
	return join(passages, wanted)
}

// passage returns the one around a term's first match in a section.
func (w *worker) passage(c *Candidate, doc uint32, term wantedTerm) passage {
	if !w.mayHave(w.Terms[term.lookup], doc) {
		return passage{}
	}
	o := w.outline(doc)
	window, match := w.firstMatch(doc, stretchesOf(c, o), term.words)
	if window.text == nil {
		return passage{}
	}
	match.End = min(match.End, edge(window.text, match.Start, longestShown))
	start, end := edge(window.text, match.Start, -reach), edge(window.text, match.End, reach)
	// The text around it is that of the same part.
	at, stretches := window.offset+int64(match.Start), o.Stretches()
	if i := slices.IndexFunc(stretches, func(s outline.Stretch) bool { return s.Start <= at && at < s.End }); i >= 0 {
		start = int(max(int64(start), stretches[i].Start-window.offset))
		end = max(match.End, int(min(int64(end), stretches[i].End-window.offset)))
	}
	run := o.RunAt(at)
	p := passage{doc, window.offset + int64(start), window.text[start:end], run.Place(), describePart(run.Part)}
	if p.place.Line > 0 {
		p.place.Line += w.countLines(doc, run.Start, at)
	}
	return p
}

// firstMatch returns the last strides of the stretch that has it, and where in them it is.
func (w *worker) firstMatch(doc uint32, stretches []outline.Stretch, words *query.Content) (passage, query.Span) {
	const stride = 4 << 10
	var window passage
	var matched, isCut bool
	w.readStretches(doc, stretches, stride, func(s outline.Stretch, at int64, text []byte, last bool) bool {
		if at == s.Start {
			w.finder.Start(words)
			window, matched, isCut = passage{offset: at, text: window.text[:0]}, false, false
		}
		if over := len(window.text) - 2*stride; over > 0 && !matched {
			window.offset, window.text = window.offset+int64(over), window.text[:copy(window.text, window.text[over:])]
			isCut = true
		}
		window.text = append(window.text, text...)
		if matched {
			return false // that was for what follows the match
		}
		matched = w.finder.Feed(text, last) > 0
		return !matched || !last
	})
	if !matched {
		return passage{}, query.Span{}
	}
	places := words.Places(window.text)
	if isCut && len(places) > 1 && places[0].Start == 0 {
		places = places[1:] // the window may start inside a word, whose rest is no match
	}
	if len(places) == 0 { // a pattern has matched more of a line than the window holds
		return window, query.Span{Start: len(window.text) / 2, End: len(window.text) / 2}
	}
	return window, places[0]
}

func (w *worker) countLines(doc uint32, from, to int64) (lines int) {
	if from == to {
		return 0
	}
	w.readStretches(doc, []outline.Stretch{{Start: from, End: to}}, math.MaxInt32, func(_ outline.Stretch, at int64, text []byte, _ bool) bool {
		if at == from {
			lines = 0
		}
		lines += bytes.Count(text, []byte("\n"))
		return true
	})
	return lines
}

// edge returns a place at most this far from a match: at a space, or else between
// two characters.
func edge(text []byte, match, far int) int {
	const spaces = " \t\r\n"
	at := match + far
	switch {
	case at <= 0 || at >= len(text):
		return min(max(at, 0), len(text))
	case far < 0 && bytes.ContainsAny(text[at:match], spaces):
		return at + bytes.IndexAny(text[at:match], spaces)
	case far > 0 && bytes.ContainsAny(text[match:at], spaces):
		return match + bytes.LastIndexAny(text[match:at], spaces)
	}
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}

// merged returns passages in order, with those that overlap as one.
func merged(passages []passage) (apart []passage) {
	slices.SortFunc(passages, func(a, b passage) int { return cmp.Or(cmp.Compare(a.doc, b.doc), cmp.Compare(a.offset, b.offset)) })
	for _, p := range passages {
		if len(apart) > 0 {
			last := &apart[len(apart)-1]
			shared := last.offset + int64(len(last.text)) - p.offset
			if last.doc == p.doc && last.place.Part == p.place.Part && shared >= 0 {
				last.text = append(slices.Clip(last.text), p.text[min(shared, int64(len(p.text))):]...)
				continue
			}
		}
		apart = append(apart, p)
	}
	return apart
}

// join makes one line of passages.
func join(passages []passage, wanted []wantedTerm) (snippet query.Snippet) {
	for i, p := range merged(passages) {
		if i > 0 {
			snippet.Text += " … "
		}
		text := bytes.ToValidUTF8(p.text, []byte("\ufffd"))
		start := len(snippet.Text)
		for _, match := range matchesIn(text, wanted) {
			// The text before an edge, with a letter in the place of the rest, is as long as it will be in the line.
			from := len(oneLine(string(text[:match.Start])+"x")) - len("x")
			if to := len(oneLine(string(text[:match.End]))); from < to {
				snippet.Marks = append(snippet.Marks, query.Span{Start: start + from, End: start + to})
			}
		}
		snippet.Text += oneLine(string(text))
		span := query.Span{Start: start, End: len(snippet.Text)}
		snippet.Passages = append(snippet.Passages, query.Passage{Span: span, Place: p.place, Part: p.part})
	}
	return snippet
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// matchesIn returns them in order and apart.
func matchesIn(text []byte, wanted []wantedTerm) (apart []query.Span) {
	var places []query.Span
	for _, term := range wanted {
		places = append(places, term.words.Places(text)...)
	}
	slices.SortFunc(places, func(a, b query.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, place := range places {
		if last := len(apart) - 1; last >= 0 && place.Start <= apart[last].End {
			apart[last].End = max(apart[last].End, place.End)
		} else {
			apart = append(apart, place)
		}
	}
	return apart
}
