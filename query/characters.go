package query

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// foldASCII folds the ASCII at the head of raw and returns its length. Nearly
// all text passes through here, so it takes eight bytes at a time.
func foldASCII(text []byte, classes []class, raw []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	within := func(w, lo, hi uint64) uint64 {
		return ((w + ones*(0x80-lo)) &^ (w + ones*(0x7f-hi)) & tops) >> 7
	}
	fold := func(w uint64) (folded, classes uint64) {
		capitals := within(w, 'A', 'Z')
		return w | capitals<<5,
			within(w, 'a', 'z')*uint64(lower) | capitals*uint64(upper) | within(w, '0', '9')*uint64(caseless)
	}
	text, classes = text[:len(raw):len(raw)], classes[:len(raw):len(raw)]
	i := 0
	for ; i <= len(raw)-8; i += 8 {
		w := binary.LittleEndian.Uint64(raw[i : i+8])
		if w&tops != 0 {
			break
		}
		t, c := fold(w)
		binary.LittleEndian.PutUint64(text[i:i+8], t)
		binary.LittleEndian.PutUint64(classes[i:i+8], c)
	}
	for ; i < len(raw) && raw[i] < utf8.RuneSelf; i++ {
		t, c := fold(uint64(raw[i]))
		text[i], classes[i] = byte(t), class(c)
	}
	return i
}

// folding is what a character, or a cluster of them, folds to.
type folding struct {
	text  string
	class []class
	// combines is set when it may merge into the one before, or change places with it.
	combines bool
}

// foldings caches the folding of single characters, a page at a time.
var foldings [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]folding]

func foldingOf(r rune) *folding {
	page := foldings[r>>8].Load()
	if page == nil {
		page = new([256]folding)
		for i := range page {
			s := string(r&^0xff | rune(i))
			page[i] = foldCluster(s)
			page[i].combines = combines(s)
		}
		foldings[r>>8].Store(page)
	}
	return &page[r&0xff]
}

// clusters caches the foldings of letters with marks, of which Thai has one in every
// few characters. A slot keeps the last cluster that hashed to it.
var (
	clusters    [4096]atomic.Pointer[foldedCluster]
	clusterSeed = maphash.MakeSeed()
)

type foldedCluster struct {
	raw string
	folding
}

func foldingOfCluster(raw []byte) *folding {
	slot := &clusters[maphash.Bytes(clusterSeed, raw)%uint64(len(clusters))]
	known := slot.Load()
	if known == nil || known.raw != string(raw) {
		known = &foldedCluster{string(raw), foldCluster(string(raw))}
		slot.Store(known)
	}
	return &known.folding
}

// combines reports whether a character must be folded together with the one before.
func combines(character string) bool {
	decomposed := norm.NFKD.String(character)
	first, _ := utf8.DecodeRuneInString(decomposed)
	return !norm.NFC.PropertiesString(decomposed).BoundaryBefore() || isThaiOrLaoMark(first)
}

func foldCluster(raw string) folding {
	var origin class
	if r, _ := utf8.DecodeRuneInString(raw); !unicode.In(r, unicode.L, unicode.Nd, unicode.M) {
		origin = spelled
	}
	var f folding
	runes := []rune(bare(raw))
	putTonesLast(runes)
	for _, r := range runes {
		k := classOf(r)
		if k&joining != 0 {
			k |= origin
		}
		text := foldCharacter(r, k)
		f.text += text
		// The "ae" of Æ is one character, so that no part starts inside it.
		for range len(text) {
			f.class = append(f.class, k)
			k |= inner
		}
	}
	return f
}

// foldCharacter takes the case from a bare character, and gives it its plain form.
func foldCharacter(r rune, k class) string {
	if r < utf8.RuneSelf {
		return string(unicode.ToLower(r))
	}
	text := string(r)
	if k&(lower|upper) != 0 {
		// Going through the capital also unites the dotless i with I.
		text = bare(cases.Fold().String(string(unicode.ToUpper(r))))
	}
	small, _ := utf8.DecodeRuneInString(text)
	return cmp.Or(plainForms[small], text)
}

// bare strips accents, vowel marks, width and invisible characters. It composes
// what is left, so that a kana or a Hangul syllable is never a prefix of another.
func bare(s string) string {
	// Decomposing would turn a lone accent or vowel mark into a space.
	s = strings.Map(simplify, s)
	return norm.NFC.String(strings.Map(simplify, norm.NFKD.String(s)))
}

func classOf(r rune) class {
	const longVowel, closingMark = 'ー', '〆' // Japanese letters of the Common script
	switch {
	case unicode.IsMark(r):
		return mark
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return 0
	case unicode.IsUpper(r) || unicode.IsTitle(r):
		return upper
	case unicode.IsLower(r):
		return lower
	case r == longVowel || r == closingMark || unicode.In(r, unspaced...):
		return cjk
	}
	return caseless
}
