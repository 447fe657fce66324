package cells

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// section is the part of a format code between semicolons.
type section struct {
	tokens []token
	// relation and bound are its condition, as in [>=100].
	relation string
	bound    float64
	// language is the low ten bits of a Windows locale id, or 0.
	language uint64

	date, clock, twelveHours, elapsed bool
	grouped                           bool
	// Each percent sign multiplies by 100, and each comma after the digits divides by 1000.
	percents, thousands int
}

type token struct {
	kind kind
	text string
}

type kind int

const (
	literal kind = iota
	digit        // 0, # or ?
	point
	exponent
	slash
	general
	calendar // a run of y, m, d and the like, in lower case
	minute
	duration // [h], [m] or [s]
	meridiem
)

var (
	lexeme    = regexp.MustCompile(`(?is)"[^"]*"?|[\\_*].|\[[^\]]*\]|general|g/標準|g/通用格式|am/pm|a/p|上午/下午|e[+-]|y+|m+|d+|h+|s+|e+|g+|b[12]|b+|a{3,}|.`)
	condition = regexp.MustCompile(`^\[([<>=]{1,2}) *([-+.\d]+)\]$`)
)

// parse returns the sections that are for numbers.
func parse(code string) []section {
	sections := make([]section, 1)
	for _, text := range lexeme.FindAllString(code, -1) {
		if text == ";" {
			sections = append(sections, section{})
		} else {
			sections[len(sections)-1].add(text)
		}
	}
	if last := len(sections) - 1; last > 0 && slices.Contains(sections[last].tokens, token{general, "@"}) {
		sections = sections[:last]
	}
	for i := range sections {
		sections[i].resolve()
	}
	return sections[:min(len(sections), 3)]
}

func (s *section) add(text string) {
	t := token{literal, text}
	switch lower := strings.ToLower(text); {
	case text[0] == '[':
		t = s.bracket(text)
	case text[0] == '"':
		t.text = strings.Trim(text, `"`)
	case text[0] == '\\':
		t.text = text[1:]
	case text[0] == '_' || text[0] == '*':
		t.text = " "
	case text == "0" || text == "#" || text == "?":
		t.kind = digit
	case text == ".":
		t.kind = point
	case text == "/":
		t.kind = slash
	case text == "%":
		s.percents++
	case text == "," && len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].kind == digit:
		s.thousands++
		return
	case text == "@" || lower == "general" || strings.HasPrefix(lower, "g/"):
		t.kind = general
	case lower == "e+" || lower == "e-":
		t.kind = exponent
	case strings.Contains(text, "/"):
		t.kind, s.twelveHours = meridiem, true
	case lower == "b1" || lower == "b2": // the choice of a calendar
		return
	case strings.IndexByte("ymdhsegb", lower[0]) >= 0 || strings.HasPrefix(lower, "aaa"):
		t = token{calendar, lower}
	}
	if t.kind == digit && s.thousands > 0 && s.index(point) == len(s.tokens) {
		s.grouped, s.thousands = true, 0
	}
	s.tokens = append(s.tokens, t)
}

// bracket reads a condition, a currency and locale, an elapsed time or a colour.
func (s *section) bracket(text string) token {
	inside := strings.Trim(text, "[]")
	if m := condition.FindStringSubmatch(text); m != nil {
		s.relation = m[1]
		s.bound, _ = strconv.ParseFloat(m[2], 64)
	} else if rest, ok := strings.CutPrefix(inside, "$"); ok {
		currency, locale, _ := strings.Cut(rest, "-")
		id, _ := strconv.ParseUint(locale, 16, 64)
		s.language = id & 0x3ff
		return token{literal, currency}
	} else if lower := strings.ToLower(inside); lower != "" && strings.Trim(lower, "hms") == "" {
		s.clock, s.elapsed = true, true
		return token{duration, lower}
	}
	return token{}
}

// resolve tells minutes from months: they follow hours, or come before seconds.
func (s *section) resolve() {
	var fields []*token
	for i, t := range s.tokens {
		if t.kind == calendar || t.kind == duration {
			fields = append(fields, &s.tokens[i])
		}
	}
	// Among digits, the letters of a date are a unit that lacks its quotes, as in 0.0m.
	if first := s.index(digit); first < len(s.tokens) && first < s.index(calendar) && !s.elapsed {
		for _, t := range fields {
			t.kind = literal
		}
		return
	}
	for i, t := range fields {
		switch {
		case t.kind == duration:
		case (t.text == "m" || t.text == "mm") && (i > 0 && fields[i-1].text[0] == 'h' || i+1 < len(fields) && fields[i+1].text[0] == 's'):
			t.kind, s.clock = minute, true
		case t.text[0] == 'h' || t.text[0] == 's':
			s.clock = true
		default:
			s.date = true
		}
	}
}

// index returns the place of the first token of a kind, or the number of tokens.
func (s *section) index(k kind) int {
	if i := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == k }); i >= 0 {
		return i
	}
	return len(s.tokens)
}
