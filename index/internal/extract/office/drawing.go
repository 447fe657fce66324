package office

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
)

// drawingRules are for what all three kinds of Office Open XML hold: shapes, tables,
// SmartArt and equations.
var drawingRules = rules{}.with(rules{
	"p":                     block,
	"t":                     func(s *streamer, _ element) { s.add([]byte(unescape(s.content()))) },
	"diagram:t":             wrapper, // of paragraphs
	"br":                    gap,
	"pPr rPr":               skip,
	"docPr cNvPr":           labelled("title", "descr"),
	"AlternateContent":      firstAlternative,
	"shape rect oval group": labelled("alt"),
	"textpath":              labelled("string"),
	// The parts of an equation.
	"oMath e num den sub sup deg lim fName": gap,
})

// firstAlternative reads the newest form of a content. The fallback repeats it, or
// says that this version of Office cannot show it.
func firstAlternative(s *streamer, _ element) {
	do := wrapper
	s.each(func(e element) {
		do(s, e)
		do = skip
	})
}

// escapes are UTF-16 code units, written out because XML cannot hold them.
var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func escapedLine(s *streamer, _ element) { s.put(unescape(s.content())) }

// partsWith adds the parts that any drawing may lead to, to those of one format.
func partsWith(own map[string]rules) map[string]rules {
	chart := chartRules()
	parts := map[string]rules{
		"chart": chart, "chartEx": chart, "chartUserShapes": drawingRules, "diagramData": drawingRules,
	}
	maps.Copy(parts, own)
	return parts
}

// conditional is a mark such as <![if gte mso 9]>, which is not XML.
var conditional = regexp.MustCompile(`<!\[(if|endif)[^\]]*\]>`)

// vml writes a legacy drawing, which has the labels of buttons and check boxes in a kind of HTML.
func (c *container) vml(name string) error {
	return c.read(name, func(content io.Reader) error {
		whole, err := io.ReadAll(io.LimitReader(content, document.MaxMember/2))
		if err != nil || len(whole) == 0 {
			return err
		}
		if err = stream(c.d, bytes.NewReader(conditional.ReplaceAll(whole, nil)), vmlRules); !errors.Is(err, errUnbalanced) {
			return err
		}
		return nil // as with every <br>
	})
}

var vmlRules = drawingRules.with(rules{"div": line})

// chartRules read titles, and the names and values that a chart keeps of its data.
func chartRules() rules {
	var (
		date1904 bool
		format   *cells.Format // nil among strings
	)
	setFormat := func(code string) {
		if format != nil {
			*format = cells.ParseFormat(0, code)
		}
	}
	value := func(s *streamer, _ element) {
		text := strings.TrimSpace(s.content())
		if format != nil {
			text = number(text, *format, date1904)
		}
		s.put(unescape(text))
	}
	return drawingRules.with(rules{
		"chartSpace": func(s *streamer, _ element) {
			date1904 = false
			s.children()
		},
		"date1904": func(s *streamer, e element) {
			date1904 = isTrue(cmp.Or(e.attr("val"), "1"))
			s.skip()
		},
		"numCache numLit numDim": func(s *streamer, _ element) {
			format = new(cells.Format)
			s.children()
			format = nil
		},
		"formatCode": func(s *streamer, _ element) { setFormat(s.content()) },
		"lvl": func(s *streamer, e element) {
			setFormat(e.attr("formatCode"))
			s.children()
		},
		"v pt": value,
	})
}

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

// number spells a stored value. One that is no number, or has more digits than a
// float can hold, stays as it is.
func number(stored string, format cells.Format, date1904 bool) string {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	spelled := format.Text(value, date1904)
	if len(stored) > 15 && strings.Trim(stored, "0123456789") == "" && !strings.HasPrefix(spelled, stored) {
		return stored + "\n" + spelled
	}
	return spelled
}
