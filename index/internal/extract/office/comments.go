package office

import (
	"strconv"
	"strings"
)

// standInAuthor starts the name of the author of a note that stands in for a threaded
// comment, where older versions of Excel show a notice and a copy.
const standInAuthor = "tc={"

// commentRules leave out those notes.
func commentRules() rules {
	var standIns []bool
	return rules{
		"authors": func(s *streamer, _ element) {
			standIns = standIns[:0]
			s.each(func(element) {
				name := s.content()
				if standIns = append(standIns, strings.HasPrefix(name, standInAuthor)); !standIns[len(standIns)-1] {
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
