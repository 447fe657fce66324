package fulltext

import "strings"

// Two of these words in a row are a term of their own. Nearly every text has each of
// them, and so such a phrase would have most of the stored text read. The list is part
// of the format.
var commonWords = strings.Fields(`a an and are as at be by can for from has have if in is it not of on or that the this to was we will with you
	das der die ein ist und von de des du en et la le les un el los que`)

// mostCommon is above the number of each, which counts from 1.
const mostCommon = 64

type commonWord struct {
	hash   uint64
	number uint8
}

// commonByHash has each word at or after the place of its hash.
var commonByHash = func() (table [1024]commonWord) {
	for i, word := range commonWords {
		hash := hashOf([]byte(word))
		at := hash % uint64(len(table))
		for table[at].number != 0 {
			at = (at + 1) % uint64(len(table))
		}
		table[at] = commonWord{hash, uint8(i + 1)}
	}
	return table
}()

// commonOf returns the number of the common word that a term is, or 0.
func commonOf(term []byte, hash uint64) uint8 {
	const size = uint64(len(commonByHash))
	for at := hash % size; commonByHash[at].number != 0; at = (at + 1) % size {
		if word := commonByHash[at]; word.hash == hash && commonWords[word.number-1] == string(term) {
			return word.number
		}
	}
	return 0
}

// appendCommonPair adds the term for two common words in a row.
func appendCommonPair(term []byte, first, second uint8) []byte {
	return append(append(append(term, commonWords[first-1]...), ' '), commonWords[second-1]...)
}
