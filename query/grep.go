package query

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"dowsefs/query/internal/grep"
)

// parseExpression reads the value of regex= or grep=.
func parseExpression(text, hint string) (*syntax.Regexp, error) {
	const maxProgram = 2000
	tree, err := syntax.Parse(norm.NFC.String(text), syntax.Perl|syntax.FoldCase)
	if fault, isFault := errors.AsType[*syntax.Error](err); isFault {
		return nil, fmt.Errorf("%s at %q; %s", fault.Code, strings.ToValidUTF8(fault.Expr, "\ufffd"), hint)
	}
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return nil, fmt.Errorf("the expression expands to more than %d steps; use smaller repeat counts", maxProgram)
	}
	return tree, nil
}

func (*parser) regexField(v value) (Node, error) {
	if _, err := parseExpression(v.text, "regex= takes RE2 syntax, and name= takes * and ? patterns"); err != nil {
		return nil, err
	}
	regex, err := regexp.Compile("(?i)" + norm.NFC.String(v.text))
	return &Name{regex: regex}, err
}

func (p *parser) grepField(v value) (Node, error) {
	p.needsContent = true
	tree, err := parseExpression(v.text, `grep= takes RE2 syntax, in which \ makes a sign stand for itself`)
	if err != nil {
		return nil, err
	}
	pattern, err := grep.New(tree)
	if err != nil {
		return nil, err
	}
	c := &Content{pattern: pattern}
	for _, step := range pattern.Steps() {
		c.hops = append(c.hops, Hop{step.From, step.To, termsInside(step.Literal)})
	}
	return c, nil
}

// termsInside returns the terms that a text has wherever it has a literal, the quickest to look up first.
// The words at the edges of the literal may go on.
func termsInside(literal string) []Term {
	const shortestOpen = 3
	pieces := newContent(withoutLooseEnds(literal), true).pieces
	var whole, open []Term
	for i, p := range pieces {
		word := string(head(p.text))
		switch {
		case p.kind == 0:
		case p.kind == cjk || 0 < i && i < len(pieces)-1 && len(p.text) <= longestTerm:
			whole = append(whole, Term{Text: word})
		case len(word) < shortestOpen:
		case i > 0:
			whole = append(whole, Term{Text: word, Prefix: true})
		default:
			open = append(open, Term{Like: containing(word)})
		}
	}
	return append(whole, open...)
}

// withoutLooseEnds drops the characters that might be folded together with others beyond the literal.
func withoutLooseEnds(literal string) string {
	combines := func(r rune) bool { return unicode.IsMark(r) || r >= utf8.RuneSelf && foldingOf(r).combines }
	literal = strings.TrimFunc(literal, combines)
	if last, size := utf8.DecodeLastRuneInString(literal); last >= utf8.RuneSelf {
		return literal[:len(literal)-size]
	}
	return literal
}

// containing also takes every word that is cut, since the letters may be in the rest of that.
func containing(letters string) *Likeness {
	return &Likeness{Insides: []string{letters, string(cutSign)}, Accepts: func(term []byte) bool { return term[0] != propertySign[0] }}
}
