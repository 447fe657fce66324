package cells

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// showNumber spells a value that is not negative as the cell shows it.
func (s *section) showNumber(value float64) string {
	value *= math.Pow10(2*s.percents - 3*s.thousands)
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return ""
	}
	if s.index(digit) == len(s.tokens) {
		var shown strings.Builder
		for _, t := range s.tokens {
			if t.kind == general {
				t.text = typed(value)
			}
			shown.WriteString(t.text)
		}
		return shown.String()
	}
	if at := s.index(slash); at > 0 && at+1 < len(s.tokens) && s.tokens[at-1].kind == digit && s.index(point) > at {
		return s.showFraction(value, at)
	}
	end, suffix := s.index(exponent), ""
	dot := min(s.index(point), end)
	if end < len(s.tokens) {
		power := 0
		if step := max(digitsIn(s.tokens[:dot]), 1); value != 0 {
			power = int(math.Floor(math.Log10(value)/float64(step)+1e-12)) * step
		}
		value /= math.Pow10(power)
		suffix = "E+"
		if power < 0 {
			suffix, power = "E-", -power
		}
		suffix += fillWhole(s.tokens[end+1:], strconv.Itoa(power), false)
	}
	whole, decimals := round(value, digitsIn(s.tokens[dot:end]))
	return fillWhole(s.tokens[:dot], whole, s.grouped) + fillDecimals(s.tokens[dot:end], decimals) + suffix
}

func digitsIn(tokens []token) (n int) {
	for _, t := range tokens {
		if t.kind == digit {
			n++
		}
	}
	return n
}

// round returns the digits on each side of the point, without the zeros at their
// outer ends. Halves go up, as they are in decimal: 1.005 is 1.01.
func round(value float64, places int) (whole, decimals string) {
	if scale := math.Pow10(places); value*scale < 1e15 {
		value = math.Round(significant(value*scale)) / scale
	} else if value != math.Trunc(value) {
		value = significant(value)
	}
	whole, decimals, _ = strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
	return strings.TrimLeft(whole, "0"), decimals
}

// fillWhole deals digits to their places from the right. The first takes all that are left.
func fillWhole(tokens []token, digits string, grouped bool) string {
	var reversed []string
	dealt, places := 0, digitsIn(tokens)
	deal := func(d string) {
		if grouped && dealt > 0 && dealt%3 == 0 {
			reversed = append(reversed, ",")
		}
		reversed = append(reversed, d)
		dealt++
	}
	if places == 0 {
		reversed = append(reversed, digits)
	}
	for _, t := range slices.Backward(tokens) {
		if t.kind != digit {
			reversed = append(reversed, t.text)
			continue
		}
		if digits == "" && t.text == "0" {
			deal("0")
		}
		for places--; digits != ""; {
			deal(digits[len(digits)-1:])
			if digits = digits[:len(digits)-1]; places > 0 {
				break
			}
		}
	}
	slices.Reverse(reversed)
	return strings.Join(reversed, "")
}

func fillDecimals(tokens []token, digits string) string {
	var shown strings.Builder
	for _, t := range tokens {
		switch {
		case t.kind == digit && digits != "":
			shown.WriteByte(digits[0])
			digits = digits[1:]
		case t.kind != digit || t.text == "0":
			shown.WriteString(t.text)
		}
	}
	return shown.String()
}

// showFraction is for codes such as # ?/? and ?/16, whose slash is the token at.
func (s *section) showFraction(value float64, at int) string {
	start, end, below := at, at+1, ""
	for start > 0 && s.tokens[start-1].kind == digit {
		start--
	}
	for ; end < len(s.tokens) && len(s.tokens[end].text) == 1 && strings.ContainsAny(s.tokens[end].text, "#?0123456789"); end++ {
		below += s.tokens[end].text
	}
	whole := 0.0
	if digitsIn(s.tokens[:start]) > 0 {
		whole, value = math.Modf(value)
	}
	denominator, _ := strconv.ParseFloat(below, 64)
	if denominator == 0 {
		denominator = nearestDenominator(value, math.Pow10(min(len(below), 3)))
	}
	numerator := math.Round(value * denominator)
	if numerator == 0 || numerator == denominator {
		return typed(whole + numerator/denominator)
	}
	digits, _ := round(whole, 0)
	return fillWhole(s.tokens[:start], digits, s.grouped) + typed(numerator) + "/" + typed(denominator) + fillDecimals(s.tokens[end:], "")
}

func nearestDenominator(value, limit float64) float64 {
	best, least := 1.0, 1.0
	for d := 1.0; d < limit && least > 1e-12; d++ {
		if miss := math.Abs(value - math.Round(value*d)/d); miss < least-1e-12 {
			best, least = d, miss
		}
	}
	return best
}
