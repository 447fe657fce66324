package grep

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"testing"
)

func compile(source string) *Pattern {
	tree, err := syntax.Parse(source, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return nil
	}
	p, _ := New(tree)
	return p
}

// wantSameLines compares a machine that is fed a few bytes at a time with Go's own matcher.
func wantSameLines(t *testing.T, p *Pattern, m *Machine, text string, stride int) {
	t.Helper()
	want, got := 0, 0
	for line := range strings.Lines(text) {
		if len(p.Places([]byte(line))) > 0 {
			want++
		}
	}
	m.Reset()
	for at := 0; at < len(text); at += stride {
		got += m.Feed([]byte(text[at:min(at+stride, len(text))]), at+stride >= len(text))
	}
	if got != want {
		t.Fatalf("%v matches %d lines of %q in strides of %d, want %d", p.regex, got, text, stride, want)
	}
}

func TestAMachineMatchesTheLinesThatGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func(most int, of ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += of[random.IntN(len(of))]
		}
		return text
	}
	for range 5000 {
		p := compile(some(6, "a", "B", "é", "k", " ", ".", "[^a]", `\w`, `\b`, `\B`, "^", "$", "*", "+", "?", "|", "(a|b)", "{2}", "(?-i)"))
		if p == nil {
			continue
		}
		m := p.NewMachine()
		for range 10 {
			wantSameLines(t, p, m, some(12, "a", "A", "b", "É", "\u212a", " ", "\n", "\xff", "墙"), 1+random.IntN(5))
		}
	}
}

func TestALineOfWindowsEndsBeforeItsCarriageReturn(t *testing.T) {
	if lines := compile("^end$").NewMachine().Feed([]byte("end\r\nend \r\nend\r\n"), true); lines != 2 {
		t.Errorf("%d lines match", lines)
	}
}

func TestAPatternWithMillionsOfStatesKeepsFew(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), make([]byte, 50_000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	p := compile("a[ab]{24}c")
	m := p.NewMachine()
	wantSameLines(t, p, m, string(text)+"\n"+strings.Repeat("a", 25)+"c", 4096)
	if len(m.states) > 3000 {
		t.Errorf("it has %d states", len(m.states))
	}
}

func FuzzMachine(f *testing.F) {
	f.Add(`^a.*\bé$`, "a é\nb")
	f.Fuzz(func(t *testing.T, source, text string) {
		if p := compile(source); p != nil && len(p.program.Inst) < 2000 && !strings.Contains(text, "\r") {
			wantSameLines(t, p, p.NewMachine(), text, 3)
		}
	})
}
