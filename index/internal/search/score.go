package search

import (
	"cmp"

	"dowsefs/query"
)

// A term's mentions in the text are scored by BM25, with its usual constants, and so are worth less
// than 2.2. A title or a subject that has the term adds to that, and a name that has it as a word
// outweighs both.
const saturation, lengthShare, headingWorth = 1.2, 0.75, 0.7

var nameWorth = [...]float64{query.FitInside: 0.5, query.FitWord: 3, query.FitWhole: 4.5}

// usualLength stands in for the mean among parts, and for that on another host.
const usualLength = 4 << 10

// headingsOf returns the look-ups for some words in titles and subjects, unless those would be slow.
func headingsOf(term query.Lookup) []query.Lookup {
	words, isText := term.(*query.Content)
	terms, _ := term.Terms()
	if !isText || len(terms) == 0 || terms[0].Edits > 0 {
		return nil
	}
	return []query.Lookup{words.In(query.Title), words.In(query.Subject)}
}

// scoring works out the score of one candidate.
type scoring struct {
	*Evaluator
	candidate *Candidate
	subject   subject
}

func (r scoring) of(s *step) (sum float64) {
	switch node := s.node.(type) {
	case query.Not:
		return 0
	case *query.Name:
		return r.subject.nameScore(s)
	case query.Lookup:
		return r.weightOf(node) * r.worthInText(s, node)
	case query.Or:
		return r.ofEither(s)
	}
	for _, operand := range s.operands {
		sum += r.of(operand)
	}
	return sum
}

// ofEither counts the best fit of a name once, and a number's other groupings only if it is not there as
// it was typed. Both have the weight of the words in the text.
func (r scoring) ofEither(s *step) (sum float64) {
	var fit, weight float64
	for _, operand := range s.operands {
		term, isTerm := operand.node.(query.Lookup)
		_, isName := operand.node.(*query.Name)
		if isTerm && weight == 0 {
			weight = r.weightOf(term)
		}
		switch {
		case isName:
			fit = max(fit, r.of(operand))
		case !isTerm || term.Hops() == nil:
			sum += r.of(operand)
		case sum == 0:
			sum = weight * r.worthInText(operand, term)
		}
	}
	return sum + fit*cmp.Or(weight, 1)
}

func (r scoring) weightOf(term query.Lookup) float64 { return cmp.Or(r.weights[term], 1) }

func (r scoring) worthInText(s *step, term query.Lookup) float64 {
	c := r.candidate
	if !holds(s, c.id, r.subject.passes) {
		return 0
	}
	mean := cmp.Or(r.meanLength, usualLength)
	if c.isSplit {
		mean = usualLength
	}
	mentions := float64(r.subject.mentions(term))
	worth := mentions * (saturation + 1) / (mentions + saturation*(1-lengthShare+lengthShare*c.length/mean))
	for _, heading := range r.headings[term] {
		if r.subject.mentions(heading) > 0 && (r.Terms[heading].Exact || r.subject.passes(heading)) {
			return worth + headingWorth
		}
	}
	return worth
}
