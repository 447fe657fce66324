package legacy

import (
	"strings"
	"time"
)

// The ids of properties.
const (
	pidCodePage = 1
	pidTitle    = 2
	pidSubject  = 3
	pidAuthor   = 4
	pidComments = 6
	pidCreated  = 12
)

// summary writes the title, subject, author, keywords and comments, and returns
// their code page, which is that of the system that saved the file.
func (s *storage) summary() codePage {
	const vtString, vtWideString = 0x1e, 0x1f
	stream := s.stream("SummaryInformation")
	if stream.u16(0) != 0xfffe {
		return western
	}
	set := stream.from(stream.u32(44))
	var values [pidCreated + 1]block
	for index := set.cut(8, 8*set.u32(4)); len(index) >= 8; index = index[8:] {
		if id := index.u32(0); id < len(values) {
			values[id] = set.from(index.u32(4))
		}
	}
	page := codePage(values[pidCodePage].u16(4))
	for id := pidTitle; id <= pidComments; id++ {
		value := values[id]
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
		s.property(id, strings.Map(visible, text))
	}
	s.created(values[pidCreated])
	if page == utf16LE || page == utf8 {
		return western
	}
	return page
}

func (s *storage) property(id int, text string) {
	switch {
	case s.embedded:
		s.Line(text)
	case id == pidTitle:
		s.Title(text)
	case id == pidSubject:
		s.Subject(text)
	case id == pidAuthor:
		s.Author(text)
	default:
		s.Line(text)
	}
}

// created reads a FILETIME, which counts tenths of a microsecond from 1601. Programs that know no
// date leave it at that start, or at Unix's.
func (s *storage) created(value block) {
	const vtFileTime, ticksPerSecond, secondsBefore1970 = 0x40, 1e7, 11644473600
	ticks := uint64(value.u32(8))<<32 | uint64(value.u32(4))
	seconds := int64(ticks/ticksPerSecond) - secondsBefore1970
	if value.u16(0) == vtFileTime && seconds > 0 && !s.embedded {
		s.Written(time.Unix(seconds, 0))
	}
}
