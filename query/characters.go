package query

import (
	"encoding/binary"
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
	i := 0
	for ; i+8 <= len(raw); i += 8 {
		w := binary.LittleEndian.Uint64(raw[i:])
		if w&tops != 0 {
			break
		}
		t, c := fold(w)
		binary.LittleEndian.PutUint64(text[i:], t)
		binary.LittleEndian.PutUint64(classes[i:], c)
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
	// combines is set when normalization may merge it into the one before.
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
			page[i].combines = !norm.NFC.PropertiesString(norm.NFKD.String(s)).BoundaryBefore()
		}
		foldings[r>>8].Store(page)
	}
	return &page[r&0xff]
}

func foldCluster(raw string) folding {
	var origin class
	if r, _ := utf8.DecodeRuneInString(raw); !unicode.In(r, unicode.L, unicode.Nd, unicode.M) {
		origin = spelled
	}
	var f folding
	for _, r := range bare(raw) {
		k := classOf(r)
		if k&joining != 0 {
			k |= origin
		}
		text := string(r)
		if r >= utf8.RuneSelf && k&(lower|upper) != 0 {
			// Going through the capital also unites the dotless i with I.
			text = bare(cases.Fold().String(string(unicode.ToUpper(r))))
		} else if k&upper != 0 {
			text = strings.ToLower(text)
		}
		f.text += text
		for i := range len(text) {
			if utf8.RuneStart(text[i]) {
				f.class = append(f.class, k)
			} else {
				f.class = append(f.class, k|inner)
			}
		}
	}
	return f
}

// bare strips accents, width and invisible characters. It composes what is
// left, so that a kana or a Hangul syllable is never a prefix of another.
func bare(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.In(r, unseen, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, norm.NFKD.String(s)))
}

var unseen = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1}, // soft hyphen
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // accents
	{Lo: 0x200c, Hi: 0x200f, Stride: 1}, // joiners and direction marks
	{Lo: 0x2060, Hi: 0x2060, Stride: 1}, // word joiner
}, LatinOffset: 1}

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
	case r == longVowel || r == closingMark ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo):
		return cjk
	}
	return caseless
}
