package query

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// bounds is the shape that size= and date= share: one value alone, a range with
// either end left out, or a comparison.
type bounds struct {
	low, high                   string // "" for an open end
	alone, compared, excludeEnd bool
}

var (
	errNoEnds   = errors.New("a range or a comparison needs a value at one end at least")
	errBackward = errors.New("the range ends before it starts; swap its ends")
)

func boundsOf(text string) (bounds, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	var b bounds
	if low, high, ok := strings.Cut(text, ".."); ok {
		b.low, b.high = strings.TrimSpace(low), strings.TrimSpace(high)
	} else if text[0] == '<' || text[0] == '>' {
		end, inclusive := strings.CutPrefix(text[1:], "=")
		b.compared, b.excludeEnd = true, !inclusive
		if text[0] == '>' {
			b.low = end
		} else {
			b.high = end
		}
	} else {
		b.low, b.high, b.alone = text, text, true
	}
	if b.low == "" && b.high == "" {
		return b, errNoEnds
	}
	return b, nil
}

func (*parser) sizeField(v value) (Node, error) {
	b, err := boundsOf(v.text)
	if err != nil {
		return nil, err
	}
	size := Size{Max: math.MaxInt64}
	var low, high, step *big.Rat
	if b.low != "" {
		if low, step, err = sizeOf(b.low); err != nil {
			return nil, err
		}
		if size.Min = roundUp(low); b.excludeEnd && low.IsInt() {
			size.Min++
		}
	}
	if b.high != "" && b.high != "max" {
		if high, _, err = sizeOf(b.high); err != nil {
			return nil, err
		}
		if b.alone {
			high.Add(high, step)
		}
		if size.Max = roundUp(high); b.alone || b.excludeEnd || !high.IsInt() {
			size.Max--
		}
	}
	if low != nil && high != nil && low.Cmp(high) > 0 {
		return nil, errBackward
	}
	return size, nil
}

var sizeSyntax = regexp.MustCompile(`^(\d{1,18})(?:\.(\d{1,9}))? ?(?:([kmgtp])(?:i?b)?|b)?$`)

// sizeOf returns a size in bytes, and the worth of its last digit.
func sizeOf(text string) (size, step *big.Rat, err error) {
	const largest = 1 << 62
	m := sizeSyntax.FindStringSubmatch(text)
	if m == nil || m[2] != "" && m[3] == "" {
		return nil, nil, errors.New("write a size as whole bytes, or as a number with K, M, G or T and a point for decimals, as in size=1.5G..2G")
	}
	unit := int64(1)
	if m[3] != "" {
		unit <<= 10 * (1 + strings.Index("kmgtp", m[3]))
	}
	step = big.NewRat(unit, int64(math.Pow10(len(m[2]))))
	size, _ = new(big.Rat).SetString(m[1] + m[2] + ".0")
	if size.Mul(size, step).Cmp(big.NewRat(largest, 1)) > 0 {
		return nil, nil, errors.New("no file is that large; write max for an open end")
	}
	return size, step, nil
}

func roundUp(r *big.Rat) int64 {
	n := new(big.Int).Quo(r.Num(), r.Denom()).Int64()
	if !r.IsInt() {
		n++
	}
	return n
}

func (p *parser) dateField(v value) (Node, error) {
	b, err := boundsOf(v.text)
	if err != nil {
		return nil, err
	}
	if ageSyntax.MatchString(b.low+b.high) && b.compared {
		return nil, errors.New("this could mean older or newer; write date=7d for the last seven days, or date=..7d for before them")
	}
	if b.alone && ageSyntax.MatchString(b.low) {
		b.high = "now"
	}
	var date Date
	if b.low != "" {
		period, err := p.periodOf(b.low)
		if err != nil {
			return nil, err
		}
		if date.From = period.From; b.excludeEnd {
			date.From = period.Until
		}
	}
	if b.high != "" && b.high != "max" {
		period, err := p.periodOf(b.high)
		if err != nil {
			return nil, err
		}
		if date.Until = period.Until; b.excludeEnd {
			date.Until = period.From
		}
		if !date.Until.After(date.From) {
			return nil, errBackward
		}
	}
	return date, nil
}

var ageSyntax = regexp.MustCompile(`^(\d{1,5})([hdwmy])$`)

// periodOf reads a year, month or day; or now or an age, which are instants.
func (p *parser) periodOf(text string) (Date, error) {
	midnight := func(year int, month time.Month, day int) time.Time {
		t := time.Date(year, month, day, 0, 0, 0, 0, p.now.Location())
		if t.Hour() == 23 { // the clocks skipped this midnight
			t = t.Add(time.Hour)
		}
		return t
	}
	period := func(start time.Time, years, months, days int) (Date, error) {
		y, m, d := start.Date()
		return Date{midnight(y, m, d), midnight(y+years, m+time.Month(months), d+days)}, nil
	}
	if t, err := time.Parse("2006", text); err == nil && t.Year() > 1 {
		return period(t, 1, 0, 0)
	}
	if t, err := time.Parse("2006-1", text); err == nil && t.Year() > 1 {
		return period(t, 0, 1, 0)
	}
	if t, err := time.Parse("2006-1-2", text); err == nil && t.Year() > 1 {
		return period(t, 0, 0, 1)
	}
	p.query.Timely = true
	instant := p.now
	switch age := ageSyntax.FindStringSubmatch(text); {
	case text == "today":
		return period(p.now, 0, 0, 1)
	case text == "yesterday":
		y, m, d := p.now.Date()
		return period(midnight(y, m, d-1), 0, 0, 1)
	case age != nil:
		count, _ := strconv.Atoi(age[1])
		instant = before(p.now, count, age[2])
	case text != "now":
		return Date{}, errors.New("write a date year first, as 2025, 2025-03 or 2025-03-04, or use today, yesterday, now, 7d, 6m or 10y")
	}
	return Date{instant, instant.Add(time.Nanosecond)}, nil
}

// before goes back by a count of hours, days, weeks, months or years. A month that lacks the day gives its last.
func before(now time.Time, count int, unit string) time.Time {
	if hours, isFixed := map[string]int64{"h": 1, "d": 24, "w": 7 * 24}[unit]; isFixed {
		return time.Unix(now.Unix()-int64(count)*hours*3600, int64(now.Nanosecond()))
	}
	months := count * map[string]int{"m": 1, "y": 12}[unit]
	months = min(months, 12*(now.Year()-2)) // the zero time stands for an open end
	then := now.AddDate(0, -months, 0)
	if then.Day() != now.Day() {
		return then.AddDate(0, 0, -then.Day())
	}
	return then
}
