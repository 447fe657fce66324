package cells

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// moment is a serial number as a date, and as a length of time.
type moment struct {
	time.Time
	seconds int64
}

// moment fails for a value outside the years 1 to 9999.
func (s *section) moment(value float64, date1904 bool) (moment, bool) {
	if math.Abs(value) > 3e6 {
		return moment{}, false
	}
	millis := int64(math.Round(value * 86400e3))
	if s.clock && s.index(digit) == len(s.tokens) {
		millis = int64(math.Round(value*86400)) * 1000
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case date1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case value >= 1 && value < 60: // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	m := moment{time.UnixMilli(epoch.UnixMilli() + millis).UTC(), max(millis, -millis) / 1000}
	return m, m.Year() >= 1 && m.Year() <= 9999
}

func (s *section) iso(m moment) string {
	switch {
	case s.elapsed:
		return fmt.Sprintf("%d:%02d:%02d", m.seconds/3600, m.seconds/60%60, m.seconds%60)
	case !s.clock:
		return m.Format(time.DateOnly)
	case !s.date:
		return m.Format(time.TimeOnly)
	}
	return m.Format(time.DateTime)
}

func (s *section) showMoment(m moment) string {
	var shown strings.Builder
	decimals := m.Format(".000")[1:]
	for _, t := range s.tokens {
		switch t.kind {
		case calendar:
			t.text = s.field(m, t.text)
		case minute:
			t.text = padded(int64(m.Minute()), t.text)
		case duration:
			t.text = padded(m.seconds/secondsIn[t.text[0]], t.text)
		case meridiem:
			before, after, _ := strings.Cut(t.text, "/")
			if t.text = before; m.Hour() >= 12 {
				t.text = after
			}
		case digit:
			t.text, decimals = decimals[:1], decimals[1:]+"0"
		case general:
			continue
		}
		shown.WriteString(t.text)
	}
	return shown.String()
}

var secondsIn = map[byte]int64{'h': 3600, 'm': 60, 's': 1}

// field spells a run of one letter. Eras, and names in a language that is not at
// hand, are left out: English ones would be words that the cell does not show.
func (s *section) field(m moment, code string) string {
	english := s.language == 0 || s.language == 9
	switch letter := code[0]; {
	case letter == 'y' && len(code) <= 2:
		return m.Format("06")
	case letter == 'y' || letter == 'e':
		return m.Format("2006")
	case letter == 'm' && len(code) > 2 && english:
		return shortened(m.Month().String(), code)
	case letter == 'm' && len(code) > 2 && months[s.language] != nil:
		return shortened(months[s.language][m.Month()-1], code)
	case letter == 'm':
		return padded(int64(m.Month()), code)
	case letter == 'd' && len(code) <= 2:
		return padded(int64(m.Day()), code)
	case letter == 'd' && english:
		return shortened(m.Weekday().String(), code[:min(len(code), 4)])
	case letter == 'h' && s.twelveHours:
		return padded(int64(m.Hour()+11)%12+1, code)
	case letter == 'h':
		return padded(int64(m.Hour()), code)
	case letter == 's':
		return padded(int64(m.Second()), code)
	}
	return " "
}

func padded(n int64, code string) string {
	if n < 10 && len(code) > 1 {
		return "0" + strconv.FormatInt(n, 10)
	}
	return strconv.FormatInt(n, 10)
}

func shortened(name, code string) string {
	switch len(code) {
	case 3:
		return string([]rune(name)[:3])
	case 5:
		return string([]rune(name)[:1])
	}
	return name
}

// months has the names of the months by Windows language id.
var months = map[uint64][]string{
	0x07: strings.Fields("Januar Februar März April Mai Juni Juli August September Oktober November Dezember"),
	0x0a: strings.Fields("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"),
	0x0c: strings.Fields("janvier février mars avril mai juin juillet août septembre octobre novembre décembre"),
	0x10: strings.Fields("gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"),
	0x13: strings.Fields("januari februari maart april mei juni juli augustus september oktober november december"),
	0x16: strings.Fields("janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"),
}
