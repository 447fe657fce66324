package fulltext

import "dowsefs/query"

// piece gathers the terms of a stretch of text, and the pairs of words that follow one another in it.
// The terms come as the tokenizer gives them: a word, and then its parts. A phrase may go on from a
// word or its last part, to a word or its first.
type piece struct {
	tally  tally
	filter filter
	// commonPairs counts those of two common words, by their numbers, and commonSeen lists them.
	commonPairs [mostCommon][mostCommon]uint8
	commonSeen  [][2]uint8

	textSize int64
	// before has the word and the part that end where the current word starts, and current its own so far.
	before, current [2]neighbour
}

// begin is for the first piece of a text.
func (p *piece) begin(textSize int64) {
	p.textSize, p.current = textSize, [2]neighbour{}
	p.next()
}

func (p *piece) next() {
	for _, pair := range p.commonSeen {
		p.commonPairs[pair[0]][pair[1]] = 0
	}
	p.commonSeen = p.commonSeen[:0]
	p.tally.reset(p.textSize)
	p.filter.reset(p.textSize)
}

func (p *piece) take(text []byte, role query.Role) {
	term := p.tally.add(text)
	first, other := p.current[1], p.current[0]
	switch role {
	case query.Word:
		p.before, p.current[0] = p.current, term
	case query.FirstPart:
		first, other = p.before[1], p.before[0]
	default:
		other = first
	}
	p.current[1] = term
	if term.hash == 0 {
		return
	}
	p.pair(first, term)
	if other.hash != first.hash {
		p.pair(other, term)
	}
}

func (p *piece) pair(first, second neighbour) {
	switch {
	case first.common != 0 && second.common != 0:
		p.countCommon(first.common, second.common)
	case first.hash != 0:
		p.filter.set(pairOf(first.hash, second.hash))
	}
}

func (p *piece) countCommon(first, second uint8) {
	count := &p.commonPairs[first][second]
	if *count == 0 {
		p.commonSeen = append(p.commonSeen, [2]uint8{first, second})
	}
	*count = max(*count, *count+1)
}

// end makes terms of the pairs of common words.
func (p *piece) end() {
	var joined [16]byte
	for _, pair := range p.commonSeen {
		p.tally.addNew(appendCommonPair(joined[:0], pair[0], pair[1]), p.commonPairs[pair[0]][pair[1]])
	}
}
