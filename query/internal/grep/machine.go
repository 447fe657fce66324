package grep

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Machine counts the lines that match, on one goroutine. It is a deterministic automaton whose
// states are made as the text needs them. Go's own matcher is some twenty times slower on a pattern
// that ignores case, and has to hold a whole line.
type Machine struct {
	program *syntax.Prog
	// states are known by their keys, and wide counts their moves on characters beyond ASCII.
	states map[string]*state
	wide   int

	// at is matched for the rest of a line that has been counted.
	at *state
	// cut is the start of a character, with which the last piece ended.
	cut []byte
}

// state is where the program may be between two characters.
type state struct {
	threads []uint32
	// before stands for the last character, as far as ^ and \b care.
	before rune
	ascii  [utf8.RuneSelf]*state
	wide   map[rune]*state
}

// edge is what lies before and after a line.
const edge = -1

var matched = new(state)

// NewMachine returns one that is at the start of a text.
func (p *Pattern) NewMachine() *Machine {
	m := &Machine{program: p.program, states: map[string]*state{}}
	m.Reset()
	return m
}

// Reset begins a new text.
func (m *Machine) Reset() { m.at, m.cut = m.stateOf(nil, edge), m.cut[:0] }

// Feed takes the next piece of the text, which may be cut anywhere, and returns how many more lines match.
func (m *Machine) Feed(text []byte, last bool) (lines int) {
	if len(m.cut) > 0 {
		text, m.cut = append(m.cut, text...), nil
	}
	for len(text) > 0 {
		if m.at == matched {
			end := bytes.IndexByte(text, '\n')
			if end < 0 {
				break
			}
			m.at, text = m.stateOf(nil, edge), text[end+1:]
		}
		text = text[m.runKnown(text):]
		if len(text) == 0 || !last && !utf8.FullRune(text) {
			m.cut = append(m.cut, text...)
			break
		}
		r, size := utf8.DecodeRune(text)
		if m.at = m.move(m.at, r); m.at == matched {
			lines++
		} else {
			text = text[size:]
		}
	}
	if last && m.at != matched && m.at.before != edge && m.move(m.at, '\n') == matched {
		lines++
	}
	return lines
}

// runKnown makes the moves on ASCII that are known and end in no match, and returns their number.
func (m *Machine) runKnown(text []byte) int {
	at, done := m.at, matched
	for i, b := range text {
		if b >= utf8.RuneSelf || at.ascii[b] == nil || at.ascii[b] == done {
			m.at = at
			return i
		}
		at = at.ascii[b]
	}
	m.at = at
	return len(text)
}

func (m *Machine) move(from *state, r rune) *state {
	if r < utf8.RuneSelf {
		if from.ascii[r] == nil {
			from.ascii[r] = m.workOut(from, r)
		}
		return from.ascii[r]
	}
	if from.wide == nil {
		from.wide = map[rune]*state{}
	}
	if from.wide[r] == nil {
		from.wide[r] = m.workOut(from, r)
		m.wide++
	}
	return from.wide[r]
}

// workOut lets a line end before a carriage return too, as in a file from Windows.
func (m *Machine) workOut(from *state, r rune) *state {
	if r == '\n' || r == '\r' {
		if _, isMatch := m.follow(from, edge); isMatch {
			return matched
		}
	}
	if r == '\n' {
		return m.stateOf(nil, edge)
	}
	waiting, isMatch := m.follow(from, r)
	if isMatch {
		return matched
	}
	var threads []uint32
	for _, inst := range waiting {
		if inst.MatchRune(r) {
			threads = append(threads, inst.Out)
		}
	}
	slices.Sort(threads)
	if syntax.IsWordChar(r) {
		return m.stateOf(slices.Compact(threads), 'w')
	}
	return m.stateOf(slices.Compact(threads), ' ')
}

// follow returns the instructions that wait for the next character. A match may also begin there.
func (m *Machine) follow(from *state, next rune) (waiting []*syntax.Inst, isMatch bool) {
	context, seen := syntax.EmptyOpContext(from.before, next), make([]bool, len(m.program.Inst))
	for left := append(slices.Clone(from.threads), uint32(m.program.Start)); len(left) > 0; {
		pc := left[len(left)-1]
		left = left[:len(left)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &m.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			left = append(left, inst.Out, inst.Arg)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				left = append(left, inst.Out)
			}
		case syntax.InstCapture, syntax.InstNop:
			left = append(left, inst.Out)
		case syntax.InstFail:
		default:
			waiting = append(waiting, inst)
		}
	}
	return waiting, false
}

// stateOf forgets all states once they take a few megabytes, as some patterns have millions.
func (m *Machine) stateOf(threads []uint32, before rune) *state {
	const mostStates, mostWide = 2048, 1 << 16
	key := append(make([]byte, 0, 64), byte(before))
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if len(m.states) > mostStates || m.wide > mostWide {
		m.states, m.wide = map[string]*state{}, 0
	}
	s := m.states[string(key)]
	if s == nil {
		s = &state{threads: threads, before: before}
		m.states[string(key)] = s
	}
	return s
}
