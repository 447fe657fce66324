// Package grep finds the lines of a text that match a regular expression, and tells which literals a
// matching line must have.
package grep

import (
	"bytes"
	"regexp"
	"regexp/syntax"
)

// Pattern ignores case. It is safe for concurrent use.
type Pattern struct {
	tree    *syntax.Regexp
	program *syntax.Prog
	regex   *regexp.Regexp
}

// New takes an expression, and its tree and program with case folded.
func New(regex *regexp.Regexp, tree *syntax.Regexp, program *syntax.Prog) *Pattern {
	return &Pattern{tree, program, regex}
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
const Start, End = 0, 1

// Steps returns a graph, such that a line which matches has the literals along some way through it.
// The steps that lead to a point come before those that leave it.
func (p *Pattern) Steps() []Step {
	g := graph{points: End + 1}
	g.add(p.tree, Start, End)
	return g.steps
}

type graph struct {
	steps  []Step
	points int
}

func (g *graph) add(re *syntax.Regexp, from, to int) {
	switch {
	case re.Op == syntax.OpLiteral:
		g.steps = append(g.steps, Step{from, to, string(re.Rune)})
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
