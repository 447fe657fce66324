package office

import (
	"strconv"
	"strings"
)

// commentRules leave out the notes that stand in for threaded comments, where older
// versions of Excel show a notice and a copy. Their author is "tc=" and an id.
func commentRules() rules {
	var standIns []bool
	return rules{
		"authors": func(s *streamer, _ element) {
			standIns = standIns[:0]
			s.each(func(element) {
				name := s.content()
				if standIns = append(standIns, strings.HasPrefix(name, "tc={")); !standIns[len(standIns)-1] {
					s.put(unescape(name))
				}
			})
		},
		"comment": func(s *streamer, e element) {
			if i, _ := strconv.Atoi(e.attr("authorId")); i >= 0 && i < len(standIns) && standIns[i] {
				s.skip()
			} else {
				s.children()
			}
		},
		"text": func(s *streamer, _ element) { s.put(richText(s)) },
	}
}
