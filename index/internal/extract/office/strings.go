package office

import "dowsefs/index/internal/extract/document"

// sharedStrings is a workbook's table of the texts in its cells.
type sharedStrings struct {
	text []byte
	ends []uint32
	used []bool
}

func (t *sharedStrings) add(text string) error {
	t.text = append(t.text, text...)
	t.ends, t.used = append(t.ends, uint32(len(t.text))), append(t.used, false)
	if len(t.text)+5*len(t.ends) > document.MaxMember {
		return document.LargeMember
	}
	return nil
}

func (t *sharedStrings) at(i int) string {
	if i == 0 {
		return string(t.text[:t.ends[0]])
	}
	return string(t.text[t.ends[i-1]:t.ends[i]])
}

func (t *sharedStrings) use(i int) (string, bool) {
	if i < 0 || i >= len(t.ends) {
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
