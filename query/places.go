package query

import "unicode/utf8"

// Span is a stretch of a text, in bytes.
type Span struct{ Start, End int }

// Places returns where a short text matches, in order.
func (c *Content) Places(text []byte) (places []Span) {
	if c.pattern != nil {
		for _, place := range c.pattern.Places(text) {
			places = append(places, Span{place[0], place[1]})
		}
		return places
	}
	var f folded
	// origins has for each folded byte the character that it came from.
	var origins []Span
	for at := 0; at < len(text); {
		size := 1
		if text[at] < utf8.RuneSelf {
			f.appendASCII(text[at : at+1])
		} else {
			size = f.appendCluster(text[at:], true)
		}
		if len(origins) == len(f.text) && len(origins) > 0 {
			origins[len(origins)-1].End = at + size // an accent stays with its letter
		}
		for len(origins) < len(f.text) {
			origins = append(origins, Span{at, at + size})
		}
		at += size
	}
	for at := 0; at < len(f.text); {
		end := c.endOfMatch(&f, at)
		if end == 0 {
			at++
			continue
		}
		places, at = append(places, Span{origins[at].Start, origins[end-1].End}), end
	}
	return places
}

// endOfMatch is matchAt for a word~ too, and takes all of a word that a prefix starts.
func (c *Content) endOfMatch(f *folded, at int) int {
	if c.sequence != nil {
		return endOfSequence(c.sequence, 1, f, at)
	}
	if c.edits == 0 {
		end := c.matchAt(f, at)
		if c.prefix && end > 0 && f.class[end-1]&wordy != 0 && !f.wordEdge(end) {
			return f.afterWord(end - 1)
		}
		return end
	}
	for _, end := range f.termsAt(at) {
		if c.Near(f.text[at:end]) {
			return end
		}
	}
	return 0
}

// termsAt returns the end of the word that starts at an offset, and of the part that does.
func (f *folded) termsAt(at int) (ends []int) {
	if at == len(f.class) || f.class[at]&joining == 0 || !f.wordEdge(at) && !f.partEdge(at) {
		return nil
	}
	word, part := f.afterWord(at), at+1
	for part < word && !f.partEdge(part) {
		part++
	}
	if f.wordEdge(at) && part < word {
		return []int{word, part}
	}
	return []int{part}
}
