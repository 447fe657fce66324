package query

import (
	"slices"
	"unicode/utf8"
)

// Fold returns s as it is compared: without case, accents, vowel marks or width,
// with one form of each letter, digit and apostrophe, and in one Unicode
// normalization. Bytes that are not UTF-8 stay as they are.
func Fold(s string) string {
	var f folded
	f.append([]byte(s), true)
	return string(f.text)
}

// class describes the character that a byte of folded text belongs to. A
// character with none of the first four bits separates words.
type class = uint8

const (
	lower    class = 1 << iota
	upper          // before it was folded
	caseless       // a digit, or a letter of a script without case
	cjk            // of Chinese or another unspaced script: with its marks, a word by itself
	spelled        // spells out a symbol, as "tm" does for the trade mark sign
	inner          // continues a character: a later byte of its folding, or a mark
	mark           // only in the table of foldings: takes its base's class

	joining = lower | upper | caseless
	wordy   = joining | cjk
)

// longestCluster bounds the marks that are folded together with their base.
const longestCluster = 128

const zeroWidthSpace = '\u200b'

// folded is a window on folded text, which may arrive in pieces cut anywhere.
type folded struct {
	text  []byte
	class []class // one for each byte of text
	held  []byte  // raw bytes that the next piece may still alter
}

func (f *folded) reset() {
	f.text, f.class, f.held = f.text[:0], f.class[:0], f.held[:0]
}

// discard drops the first n bytes of the window.
func (f *folded) discard(n int) {
	f.text = f.text[:copy(f.text, f.text[n:])]
	f.class = f.class[:copy(f.class, f.class[n:])]
}

// append folds the next piece of raw text.
func (f *folded) append(raw []byte, last bool) {
	if len(f.held) > 0 {
		raw = append(f.held, raw...)
		f.held = raw[:0]
	}
	for len(raw) > 0 {
		if raw[0] < utf8.RuneSelf {
			raw = raw[f.appendASCII(raw):]
			continue
		}
		n := f.appendCluster(raw, last)
		if n == 0 {
			f.held = append(f.held, raw...)
			return
		}
		raw = raw[n:]
	}
}

func (f *folded) appendASCII(raw []byte) int {
	at := len(f.text)
	text := slices.Grow(f.text, len(raw))[:at+len(raw)]
	classes := slices.Grow(f.class, len(raw))[:at+len(raw)]
	n := foldASCII(text[at:], classes[at:], raw)
	f.text, f.class = text[:at+n], classes[:at+n]
	return n
}

// appendCluster folds one character with the marks that combine with it. It
// returns 0 when the cluster may go on in the next piece.
func (f *folded) appendCluster(raw []byte, last bool) int {
	r, first := utf8.DecodeRune(raw)
	end, counted := first, first
	for end < longestCluster {
		if !last && (!utf8.FullRune(raw) || !utf8.FullRune(raw[end:])) {
			return 0
		}
		next, size := utf8.DecodeRune(raw[end:])
		if next < utf8.RuneSelf || !foldingOf(next).combines {
			break
		}
		end += size
		if foldingOf(next).text != "" {
			counted = end
		}
	}
	switch {
	case r == utf8.RuneError && first == 1:
		f.text, f.class = append(f.text, raw[0]), append(f.class, 0)
		return 1
	case r == zeroWidthSpace && f.endsUnspaced():
		// Some writers of Khmer or Thai put it between words, and nobody types it in a search.
		return first
	case counted == first:
		f.appendFolding(foldingOf(r))
	default:
		f.appendFolding(foldingOfCluster(raw[:counted]))
	}
	return end
}

func (f *folded) endsUnspaced() bool {
	return len(f.class) > 0 && f.class[len(f.class)-1]&cjk != 0
}

func (f *folded) appendFolding(c *folding) {
	f.text = append(f.text, c.text...)
	for _, k := range c.class {
		if k&mark != 0 {
			k = inner
			if n := len(f.class); n > 0 {
				k |= f.class[n-1]
			}
		}
		f.class = append(f.class, k)
	}
}

// wordEdge reports whether no word runs across offset i.
func (f *folded) wordEdge(i int) bool {
	if i == 0 || i == len(f.class) {
		return true
	}
	return f.class[i]&inner == 0 && (f.class[i]&joining == 0 || f.class[i-1]&joining == 0)
}

// partEdge reports whether a camelCase part starts at offset i, which lies
// inside a word: at a capital that follows no capital, or that starts the
// lower-case run after an abbreviation.
func (f *folded) partEdge(i int) bool {
	this, before := f.class[i], f.class[i-1]
	switch {
	case this&inner != 0:
		return false
	case (this^before)&spelled != 0:
		return true
	case this&upper == 0:
		return false
	case before&upper == 0:
		return true
	}
	next := f.afterCharacter(i)
	return next < len(f.class) && f.class[next]&lower != 0
}

func (f *folded) afterCharacter(i int) int {
	for i++; i < len(f.class) && f.class[i]&inner != 0; {
		i++
	}
	return i
}

// afterWord returns the end of the word that starts at offset i.
func (f *folded) afterWord(i int) int {
	if f.class[i]&cjk != 0 {
		return f.afterCharacter(i)
	}
	for i < len(f.class) && f.class[i]&joining != 0 {
		i++
	}
	return i
}

// afterSeparators returns the start of the next word from offset i on.
func (f *folded) afterSeparators(i int) int {
	for i < len(f.class) && f.class[i]&wordy == 0 {
		i++
	}
	return i
}
