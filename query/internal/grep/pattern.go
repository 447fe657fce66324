// Package grep finds the lines of a text that match a regular expression, and tells which literals a
// matching line must have.
package grep

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Pattern ignores case. It is safe for concurrent use.
type Pattern struct {
	tree    *syntax.Regexp
	program *syntax.Prog
	regex   *regexp.Regexp
}

// New takes an expression that was parsed with case folded.
func New(tree *syntax.Regexp) (*Pattern, error) {
	either := inBothForms(tree)
	program, err := syntax.Compile(either.Simplify())
	if err != nil {
		return nil, err
	}
	regex, err := regexp.Compile(either.String())
	return &Pattern{tree, program, regex}, err
}

// inBothForms lets each letter with an accent also match the letter and the accent apart, as macOS writes them.
func inBothForms(re *syntax.Regexp) *syntax.Regexp {
	both := *re
	both.Sub = nil
	for _, sub := range re.Sub {
		both.Sub = append(both.Sub, inBothForms(sub))
	}
	if re.Op != syntax.OpLiteral || norm.NFD.IsNormalString(string(re.Rune)) {
		return &both
	}
	literal := func(text string) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune(text)}
	}
	both.Op, both.Rune = syntax.OpConcat, nil
	for _, r := range re.Rune {
		forms := []*syntax.Regexp{literal(string(r)), literal(norm.NFD.String(string(r)))}
		both.Sub = append(both.Sub, &syntax.Regexp{Op: syntax.OpAlternate, Sub: forms})
	}
	return &both
}

// Places returns where the lines of a short text match, each as a start and an end.
func (p *Pattern) Places(text []byte) (places [][2]int) {
	start := 0
	for line := range bytes.Lines(text) {
		bare := bytes.TrimSuffix(line, []byte("\n"))
		matches := p.regex.FindAllIndex(bytes.TrimSuffix(bare, []byte("\r")), -1)
		if matches == nil {
			matches = p.regex.FindAllIndex(bare, -1)
		}
		for _, match := range matches {
			places = append(places, [2]int{start + match[0], start + match[1]})
		}
		start += len(line)
	}
	return places
}

// Step leads from one point in a match to another, over a literal that may be empty.
type Step struct {
	From, To int
	Literal  string
}

// The points at which each way through the steps begins and ends.
const (
	Start = 0
	End   = 1
)

// Steps returns a graph, such that a line which matches has the literals along some way through it.
// The steps that lead to a point come before those that leave it.
func (p *Pattern) Steps() []Step {
	g := graph{points: End + 1}
	g.add(p.tree, Start, End)
	return g.steps
}

// foldedIota is the least of the characters that are a ι but for case, and so stands for it in a
// parsed pattern. It is an accent, which a word would lose.
const foldedIota = "\u0345"

type graph struct {
	steps  []Step
	points int
}

func (g *graph) add(re *syntax.Regexp, from, to int) {
	switch {
	case re.Op == syntax.OpLiteral:
		g.steps = append(g.steps, Step{from, to, strings.ReplaceAll(string(re.Rune), foldedIota, "ι")})
	case re.Op == syntax.OpCapture || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Min > 0:
		g.add(re.Sub[0], from, to)
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			g.add(sub, from, to)
		}
	case re.Op == syntax.OpConcat:
		last := len(re.Sub) - 1
		for _, sub := range re.Sub[:last] {
			next := g.points
			g.points++
			g.add(sub, from, next)
			from = next
		}
		g.add(re.Sub[last], from, to)
	default:
		g.steps = append(g.steps, Step{From: from, To: to})
	}
}
