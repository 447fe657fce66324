package fulltext

import "strings"

// Two of these words in a row are a term of their own. Nearly every text has each of
// them, and so such a phrase would have most of the stored text read. The list is part
// of the format.
var commonWords = strings.Fields(`a an and are as at be by can for from has have if in is it not of on or that the this to was we will with you
	das der die ein ist und von de des du en et la le les un el los que`)

type commonWord struct {
	hash uint64
	text string
}

// commonByHash has each word at or after the place of its hash.
var commonByHash = func() (table [1024]commonWord) {
	for _, word := range commonWords {
		hash := hashOf([]byte(word))
		at := hash % uint64(len(table))
		for table[at].text != "" {
			at = (at + 1) % uint64(len(table))
		}
		table[at] = commonWord{hash, word}
	}
	return table
}()

// commonOf returns the common word that a term is, or "".
func commonOf(term []byte, hash uint64) string {
	const longest = 4
	for at := hash % uint64(len(commonByHash)); len(term) <= longest && commonByHash[at].text != ""; at = (at + 1) % uint64(len(commonByHash)) {
		if word := &commonByHash[at]; word.hash == hash && word.text == string(term) {
			return word.text
		}
	}
	return ""
}
