package search

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// mostLineBytes bounds the lines of one search, each of which counts as lineCost more than its text.
const mostLineBytes, lineCost = 128 << 20, 100

var errTooManyLines = errors.New("more than 128 MB of lines match; narrow the query, or add limit=")

// addLines gives each hit the lines in which a word of the query matches. Those of a field are left
// out, or from=ann would show each line that mentions her.
func (e *Evaluator) addLines(ctx context.Context, order []ranked) error {
	wanted := slices.DeleteFunc(wantedTerms(e.Query.Root), func(term wantedTerm) bool {
		return term.lookup != query.Lookup(term.words)
	})
	var spent atomic.Int64
	return e.eachText(ctx, order, func(w *worker, names []*Candidate) {
		var lines []query.Line
		for _, doc := range w.sectionsOf(names[0]) {
			lines = append(lines, w.linesOf(names[0], doc, wanted, func(line query.Line) {
				if spent.Add(int64(len(names))*int64(lineCost+len(line.Text))) > mostLineBytes {
					w.fail(errTooManyLines)
				}
			})...)
		}
		for _, c := range names {
			c.Lines = lines
		}
	})
}

// linesOf reads one section of a hit, and calls charge with each line that it finds.
func (w *worker) linesOf(c *Candidate, doc uint32, wanted []wantedTerm, charge func(query.Line)) (lines []query.Line) {
	const stride = 8 << 10
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(term wantedTerm) bool { return !w.mayHave(w.Terms[term.lookup], doc) })
	if len(wanted) == 0 {
		return nil
	}
	o := w.outline(doc)
	stretches := stretchesOf(c, o)
	var window lineWindow
	w.readStretches(doc, stretches, stride, func(s outline.Stretch, at int64, text []byte, last bool) bool {
		if at == stretches[0].Start {
			lines = nil
		}
		if at == s.Start {
			window = lineWindow{outline: o, wanted: wanted, finder: &w.finder, offset: at, counted: at, shown: at}
		}
		for _, line := range window.feed(text, last) {
			charge(line)
			lines = append(lines, line)
		}
		return true
	})
	return lines
}

// longestLine is how much of a line is searched at once. Of a longer one, the first piece with a match is shown.
const longestLine = 64 << 10

// lineWindow moves through a text by whole lines. Its offsets are those in the text.
type lineWindow struct {
	outline *outline.Outline
	wanted  []wantedTerm
	finder  *query.Finder

	text   []byte
	offset int64
	// startsInLine is set if the start of a long line has been dropped.
	startsInLine bool
	// newlines counts those from the start of the outline's run up to counted.
	counted  int64
	newlines int
	// shown is the end of the last line that has matched, and isInShownLine is set if that was cut there.
	shown         int64
	isInShownLine bool
}

// overlap is how far a match may reach from one round into the next.
const overlap = 1 << 10

// feed takes more of the text, and returns the matching lines that it completes.
func (w *lineWindow) feed(more []byte, last bool) (lines []query.Line) {
	w.text = append(w.text, more...)
	if w.isInShownLine {
		w.passShownLine()
	}
	wholeLines := bytes.LastIndexByte(w.text, '\n') + 1
	switch {
	case last:
		return w.search(w.text, len(w.text))
	case len(w.text)-wholeLines > longestLine:
		// The text goes on past where the window ends, so a match near there is left to the next round.
		settled := edge(w.text, len(w.text)-1, -overlap)
		lines = w.search(w.text, settled)
		w.moveTo(edge(w.text, settled-1, -overlap))
	case wholeLines > len(w.text)-len(more):
		lines = w.search(w.text[:wholeLines], wholeLines)
		w.moveTo(w.startOfOverlap(wholeLines))
	}
	return lines
}

// search returns the lines of the matches that start before an offset in the window.
func (w *lineWindow) search(text []byte, before int) (lines []query.Line) {
	for _, match := range w.matchesIn(text) {
		// What starts at a cut has been seen with the text before it.
		isFragment := w.startsInLine && match.Start == 0
		if match.Start < before && !isFragment {
			lines = w.appendLines(lines, text, match)
		}
	}
	return lines
}

// startOfOverlap keeps the last of some whole lines, from which a phrase may go on.
func (w *lineWindow) startOfOverlap(end int) int {
	from := max(end-overlap, 0)
	start := bytes.LastIndexByte(w.text[:from], '\n') + 1
	if end-start > longestLine {
		return edge(w.text, end-1, -overlap)
	}
	return start
}

// moveTo drops the text before an offset in the window.
func (w *lineWindow) moveTo(start int) {
	if start == 0 {
		return
	}
	w.countTo(w.offset + int64(start))
	w.startsInLine = w.text[start-1] != '\n'
	w.offset, w.text = w.offset+int64(start), w.text[:copy(w.text, w.text[start:])]
}

// passShownLine moves shown on, up to the end of a long line.
func (w *lineWindow) passShownLine() {
	rest := w.text[w.shown-w.offset:]
	size := bytes.IndexByte(rest, '\n') + 1
	if w.isInShownLine = size == 0; w.isInShownLine {
		size = len(rest)
	}
	w.shown += int64(size)
}

// matchesIn asks the finder first, which is far quicker than to work out places.
func (w *lineWindow) matchesIn(text []byte) []query.Span {
	return matchesIn(text, slices.DeleteFunc(slices.Clone(w.wanted), func(term wantedTerm) bool {
		w.finder.Start(term.words)
		return w.finder.Feed(text, true) == 0
	}))
}

// appendLines adds those that a match touches, unless they have been shown.
func (w *lineWindow) appendLines(lines []query.Line, whole []byte, match query.Span) []query.Line {
	at := max(match.Start, int(w.shown-w.offset))
	for at < len(whole) && at < max(match.End, match.Start+1) {
		start := bytes.LastIndexByte(whole[:at], '\n') + 1
		text, _, hasEnd := bytes.Cut(whole[start:], []byte("\n"))
		lines = append(lines, query.Line{Place: w.placeOf(w.offset + int64(at)), Text: string(text)})
		at = min(start+len(text)+1, len(whole))
		w.shown, w.isInShownLine = w.offset+int64(at), !hasEnd
	}
	return lines
}

// placeOf is for an offset in the window.
func (w *lineWindow) placeOf(at int64) query.Place {
	ahead := *w
	ahead.countTo(at)
	place := w.outline.RunAt(at).Place()
	if place.Line > 0 {
		place.Line += ahead.newlines
	}
	return place
}

func (w *lineWindow) countTo(at int64) {
	if start := w.outline.RunAt(at).Start; start > w.counted {
		w.counted, w.newlines = start, 0
	}
	w.newlines += bytes.Count(w.text[w.counted-w.offset:at-w.offset], []byte("\n"))
	w.counted = at
}
