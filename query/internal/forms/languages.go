package forms

import (
	"maps"
	"slices"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// language is a Snowball stemmer, with what it takes to find the forms of a stem among folded words.
type language struct {
	stem func(*snowballstem.Env) bool
	// accented has the letters that folding has made of others which the stemmer looks for in endings.
	accented map[rune]string
	// rewrites is how many of a stem's last letters the stemmer may have changed. If rewritten is not
	// empty, it changes only stems that end in one of those.
	rewrites  int
	rewritten string
	// articles are what the stemmer takes from the start of a word.
	articles []string
	// hasUmlauts is set if those of any form may be spelled with an e.
	hasUmlauts, hasCompounds bool
}

var languages = map[string]*language{
	"ar": {
		stem: arabic.Stem, accented: map[rune]string{'ه': "ة"}, rewrites: 1,
		articles: []string{"ال", "وال", "بال", "كال", "فال", "لل", "و", "ب", "ف", "ك", "ل"},
	},
	"da": {stem: danish.Stem, hasCompounds: true},
	"de": {stem: german.Stem, hasUmlauts: true, hasCompounds: true},
	"en": {stem: english.Stem, rewrites: 1, rewritten: "eil"},
	"es": {stem: spanish.Stem, accented: map[rune]string{'a': "á", 'e': "é", 'i': "í", 'o': "ó"}, rewrites: 2},
	"fi": {stem: finnish.Stem, accented: map[rune]string{'a': "ä"}, rewrites: 1, hasCompounds: true},
	"fr": {stem: french.Stem, accented: map[rune]string{'a': "â", 'e': "éè", 'i': "î"}, rewrites: 2},
	"ga": {stem: irish.Stem, accented: map[rune]string{'a': "á", 'i': "í", 'o': "ó", 'u': "ú"}},
	"hu": {
		stem: hungarian.Stem, accented: map[rune]string{'a': "á", 'e': "é", 'o': "óöő", 'u': "úüű"},
		rewrites: 1, hasCompounds: true,
	},
	"it": {stem: italian.Stem, accented: map[rune]string{'a': "à", 'o': "ò"}, rewrites: 2},
	"nl": {stem: dutch.Stem, rewrites: 2, hasCompounds: true},
	"no": {stem: norwegian.Stem, hasCompounds: true},
	"pt": {stem: portuguese.Stem, accented: map[rune]string{'a': "áâã", 'c': "ç", 'e': "éê", 'i': "í", 'o': "õ"}, rewrites: 2},
	"ro": {stem: romanian.Stem, accented: map[rune]string{'a': "ăâ", 's': "ş", 't': "ţ"}, rewrites: 2},
	"ru": {stem: russian.Stem, accented: map[rune]string{'и': "й"}},
	"sv": {stem: swedish.Stem, hasCompounds: true},
	"ta": {stem: tamil.Stem, rewrites: 2},
	"tr": {stem: turkish.Stem, accented: map[rune]string{'g': "ğ", 'i': "ı", 's': "ş", 'u': "ü"}, rewrites: 1},
}

// Languages returns their codes, in order.
func Languages() []string { return slices.Sorted(maps.Keys(languages)) }
