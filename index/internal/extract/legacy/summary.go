package legacy

import "strings"

// summary writes the title, subject, author, keywords and comments, and returns
// their code page, which is that of the system that saved the file.
func (s *storage) summary() codePage {
	const (
		pidCodePage, pidTitle, pidComments = 1, 2, 6
		vtString, vtWideString             = 0x1e, 0x1f
	)
	stream := s.stream("SummaryInformation")
	if stream.u16(0) != 0xfffe {
		return western
	}
	set := stream.from(stream.u32(44))
	var values [pidComments + 1]block
	for index := set.cut(8, 8*set.u32(4)); len(index) >= 8; index = index[8:] {
		if id := index.u32(0); id < len(values) {
			values[id] = set.from(index.u32(4))
		}
	}
	page := codePage(values[pidCodePage].u16(4))
	for _, value := range values[pidTitle:] {
		var text string
		switch size := value.u32(4); value.u16(0) {
		case vtString:
			if page == utf16LE {
				text = value.cut(8, size).unicode(2)
			} else {
				text = page.decode(value.cut(8, size))
			}
		case vtWideString:
			text = value.cut(8, 2*size).unicode(2)
		}
		text, _, _ = strings.Cut(text, "\x00")
		s.line(text)
	}
	if page == utf16LE || page == utf8 {
		return western
	}
	return page
}
