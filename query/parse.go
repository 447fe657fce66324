package query

import (
	"fmt"
	"strings"
	"time"
)

const (
	maxLength  = 1024 // bytes
	maxNesting = 32   // brackets and negations
	maxTerms   = 64
)

// Parse reads a query. Dates in it are read in the location of now. Any error
// is an [*Error].
func Parse(text string, now time.Time) (*Query, error) {
	if len(text) > maxLength {
		return nil, &Error{Reason: fmt.Sprintf("it is %d bytes long, and the limit is %d; shorten it", len(text), maxLength)}
	}
	p := &parser{now: now, options: map[string]string{}}
	p.text, p.columns = unescape(text)
	p.pairBrackets()
	p.end = len(p.text)
	root, err := p.all()
	if err != nil {
		return nil, err
	}
	if root == nil {
		if len(p.options) == 0 {
			return nil, &Error{Reason: "there is nothing to search for; give a word, or * for everything"}
		}
		root = And{}
	}
	p.query.Root = root
	return &p.query, nil
}

// parser descends over text[at:end]; end moves in to a group's closing bracket.
type parser struct {
	text    string
	columns []int
	partner map[int]int // of each bracket or quote that has one, both ways
	at, end int

	nesting, negations, terms int
	now                       time.Time
	options                   map[string]string
	optionCount               int
	needsContent, colonIsText bool
	query                     Query
}

func (p *parser) fail(start, end int, reason string) *Error {
	return &Error{Column: p.columns[start], Term: p.text[start:end], Reason: reason}
}

// all parses terms up to the end. It returns nil when none of them is a test.
func (p *parser) all() (Node, error) {
	var members And
	for first := true; p.more(); first = false {
		if start := p.at; p.take("AND") && (first || !p.operandFollows()) {
			return nil, p.fail(start, start+len("AND"), "AND needs a term on each side; to search for the word, write and")
		}
		node, err := p.either()
		if err != nil {
			return nil, err
		}
		if node != nil {
			members = append(members, node)
		}
	}
	switch len(members) {
	case 0:
		return nil, nil
	case 1:
		return members[0], nil
	}
	return members, nil
}

func (p *parser) either() (Node, error) {
	const lonely = "OR needs a term on each side; to search for the word, write or"
	start, options := p.at, p.optionCount
	if p.takeOr() {
		return nil, p.fail(start, p.at, lonely)
	}
	var members Or
	for {
		node, err := p.unary()
		if err != nil {
			return nil, err
		}
		members = append(members, node)
		end := p.at
		p.more()
		operator := p.at
		if !p.takeOr() {
			if len(members) == 1 {
				return node, nil
			}
			return members, p.checkOperands(start, end, options, members...)
		}
		if after := p.at; !p.operandFollows() {
			return nil, p.fail(operator, after, lonely)
		}
	}
}

func (p *parser) unary() (Node, error) {
	start, options := p.at, p.optionCount
	switch {
	case p.take("NOT"):
		if !p.operandFollows() {
			return nil, p.fail(start, start+len("NOT"), "NOT needs a term after it; to search for the word, write not")
		}
	case p.negates():
		p.at++
	default:
		return p.primary()
	}
	p.negations++
	operand, err := p.nested(start, p.unary)
	p.negations--
	if err != nil {
		return nil, err
	}
	return Not{operand}, p.checkOperands(start, p.at, options, operand)
}

// checkOperands refuses what has no truth value under OR or NOT.
func (p *parser) checkOperands(start, end, optionsBefore int, operands ...Node) error {
	if p.optionCount > optionsBefore {
		return p.fail(start, end, "sort=, limit=, view= and match= hold for the whole query; move them out of OR and NOT")
	}
	for _, node := range operands {
		if node == nil {
			return p.fail(start, end, "a lone - or & is not a term; to search for it, write {-} or {&}")
		}
	}
	return nil
}

// negates reports whether a - or ! stands here as an operator. In --force, ->
// and != it is text.
func (p *parser) negates() bool {
	term := p.text[p.at:p.termEnd(p.at)]
	if len(term) < 2 || term[0] != '-' && term[0] != '!' || strings.HasPrefix(term, "--") {
		return false
	}
	return strings.Trim(term, "-!<>=~") != ""
}

func (p *parser) primary() (Node, error) {
	start := p.at
	if p.text[start] == '(' {
		closing, ok := p.partner[start]
		if !ok {
			return nil, p.fail(start, p.termEnd(start), "this ( is never closed; add the )")
		}
		if p.atEdge(closing + 1) {
			return p.group(start, closing)
		}
	}
	if p.terms++; p.terms > maxTerms {
		return nil, p.fail(start, p.termEnd(start), fmt.Sprintf("a query has at most %d terms; split it", maxTerms))
	}
	return p.term()
}

func (p *parser) group(opening, closing int) (Node, error) {
	outer, options := p.end, p.optionCount
	p.at, p.end = opening+1, closing
	node, err := p.nested(opening, p.all)
	p.at, p.end = closing+1, outer
	if err == nil && node == nil && p.optionCount == options {
		return nil, p.fail(opening, p.at, "there is no term in these brackets; to search for them, put them in { }")
	}
	return node, err
}

func (p *parser) nested(start int, parse func() (Node, error)) (Node, error) {
	if p.nesting == maxNesting {
		return nil, p.fail(start, start+1, fmt.Sprintf("brackets and negations nest at most %d deep; flatten the query", maxNesting))
	}
	p.nesting++
	defer func() { p.nesting-- }()
	return parse()
}
