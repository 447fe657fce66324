package office

import (
	"strconv"

	"dowsefs/index/internal/extract/document"
)

// sharedStrings is a workbook's table of the texts in its cells.
type sharedStrings struct {
	text []byte
	ends []uint32
	used []bool
}

// add is the rule for an entry.
func (t *sharedStrings) add(s *streamer, _ element) {
	t.text = append(t.text, richText(s)...)
	t.ends, t.used = append(t.ends, uint32(len(t.text))), append(t.used, false)
	if len(t.text)+5*len(t.ends) > document.MaxMember {
		s.err = document.LargeMember
	}
}

func (t *sharedStrings) at(i int) string {
	if i == 0 {
		return string(t.text[:t.ends[0]])
	}
	return string(t.text[t.ends[i-1]:t.ends[i]])
}

func (t *sharedStrings) use(index string) (string, bool) {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(t.ends) {
		return "", false
	}
	t.used[i] = true
	return t.at(i), true
}

// writeUnused saves the text of the cells that a damaged sheet has lost.
func (t *sharedStrings) writeUnused(d *document.Document) {
	out := lines{d: d}
	for i, used := range t.used {
		if !used {
			out.put(t.at(i))
		}
	}
}

// richText reads the runs of a string, and not the phonetic ones among them.
func richText(s *streamer) string {
	var text []byte
	var visit func(element)
	visit = func(e element) {
		switch e.Name.Local {
		case "t":
			if text = append(text, unescape(s.content())...); len(text) > maxToken {
				s.err = Overgrown
			}
		case "r":
			s.each(visit)
		default:
			s.skip()
		}
	}
	s.each(visit)
	return string(text)
}
