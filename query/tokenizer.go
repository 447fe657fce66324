package query

import "unicode/utf8"

const (
	// longestTerm is the most bytes of a word that a term keeps. A longer word
	// is cut and ends in cutSign, and a search for it is checked in the text.
	longestTerm = 64
	cutSign     = '+'
	// longestWindow is how much of one unfinished word a Tokenizer holds.
	longestWindow = 4096
)

// Tokenizer splits a text into the terms under which it is indexed: each word,
// each camelCase part of a word, and each character of an unspaced script, such as
// Chinese or Thai, with its marks, alone and paired with the next. Its zero value is
// ready to use.
type Tokenizer struct {
	window folded
	// The window starts inside a very long word, or part, whose term is out.
	inWord, inPart bool
	cut            []byte
}

// Role is what a term is of its word.
type Role uint8

// The roles. A pair of characters counts as a later part of the first.
const (
	Word Role = iota
	FirstPart
	LaterPart
)

// Feed takes the next piece of a text, which may be cut anywhere, and calls
// emit with each term that is complete: a word, and then the parts or the pair that
// belong to it. The term is valid during the call only.
// After the last piece the Tokenizer is ready for another text.
func (t *Tokenizer) Feed(piece []byte, last bool, emit func(term []byte, role Role)) {
	w := &t.window
	w.append(piece, last)
	for at := t.asciiWords(0, emit); ; at = t.asciiWords(at, emit) {
		if at = w.afterSeparators(at); at == len(w.class) {
			break
		}
		end := w.afterWord(at)
		reach := end
		if w.class[at]&cjk != 0 && end < len(w.class) && w.class[end]&cjk != 0 {
			reach = w.afterWord(end)
		}
		if reach == len(w.class) && !last {
			w.discard(t.shorten(at, emit))
			return
		}
		t.word(at, end, emit)
		if reach > end {
			t.term(at, reach, LaterPart, emit)
		}
		at = end
	}
	if w.discard(len(w.class)); last {
		w.reset()
	}
}

// Reset drops an unfinished text.
func (t *Tokenizer) Reset() {
	t.window.reset()
	t.inWord, t.inPart = false, false
}

func (t *Tokenizer) word(start, end int, emit func([]byte, Role)) {
	var later class
	for _, k := range t.window.class[start+1 : end] {
		later |= k
	}
	role := LaterPart
	if !t.inWord {
		t.term(start, end, Word, emit)
		role = FirstPart
		all := later | t.window.class[start]
		if all&spelled == 0 && (later&upper == 0 || all&(lower|caseless) == 0) {
			return
		}
		t.inPart = t.startsWithLongPart(start, end)
	}
	rest := t.parts(start, end, role, emit)
	if (rest > start || t.inWord) && !t.inPart {
		t.term(rest, end, LaterPart, emit)
	}
	t.inWord, t.inPart = false, false
}

// startsWithLongPart reports whether a word and its first part are cut to the same
// term.
func (t *Tokenizer) startsWithLongPart(start, end int) bool {
	for i := start + 1; i <= start+longestTerm; i++ {
		if i == end || t.window.partEdge(i) {
			return false
		}
	}
	return true
}

// parts emits the parts that end before offset end, and returns the start of
// the one that is left.
func (t *Tokenizer) parts(start, end int, role Role, emit func([]byte, Role)) int {
	for i := start + 1; i < end; i++ {
		if t.window.partEdge(i) {
			if !t.inPart {
				t.term(start, i, role, emit)
			}
			start, role, t.inPart = i, LaterPart, false
		}
	}
	return start
}

// shorten returns where the window must start to keep the unfinished word at
// offset start. Of a word that outgrows the window, the head is emitted.
func (t *Tokenizer) shorten(start int, emit func([]byte, Role)) int {
	w := &t.window
	if len(w.class)-start <= longestWindow {
		return start
	}
	// Whether the last character starts a part depends on the one to come.
	undecided := len(w.class) - 1
	for undecided > start && w.class[undecided]&inner != 0 {
		undecided--
	}
	if undecided-start <= longestWindow/2 || w.class[start]&cjk != 0 {
		// Nothing but marks on one base: no term or edge depends on the rest.
		w.text, w.class = w.text[:start+longestWindow], w.class[:start+longestWindow]
		return start
	}
	role := LaterPart
	if !t.inWord {
		t.term(start, undecided, Word, emit)
		role, t.inWord, t.inPart = FirstPart, true, t.startsWithLongPart(start, undecided)
	}
	rest := t.parts(start, undecided, role, emit)
	if undecided-rest <= longestTerm {
		return rest
	}
	if !t.inPart {
		t.term(rest, undecided, LaterPart, emit)
	}
	t.inPart = true
	return undecided - 1
}

func (t *Tokenizer) term(start, end int, role Role, emit func([]byte, Role)) {
	word := t.window.text[start:end]
	if len(word) > longestTerm {
		t.cut = append(append(t.cut[:0], head(word)...), cutSign)
		word = t.cut
	}
	emit(word, role)
}

// head returns as many whole characters of a word as a term keeps.
func head(word []byte) []byte {
	if len(word) <= longestTerm {
		return word
	}
	n := longestTerm
	for !utf8.RuneStart(word[n]) {
		n--
	}
	return word[:n]
}
