package contents

import (
	"cmp"
	"encoding/hex"
	"slices"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/outline"
)

// A content never changes. What OCR has read is put into a copy of its text, which becomes a content
// of its own with the same hash and method: its successor. That needs nothing of the source.

// UnreadPages returns the scanned pages of a content that OCR has not read in these languages.
func (s *Store) UnreadPages(doc uint32, languages string) (unread []outline.ScannedPage, _ error) {
	sections, err := s.scannedSections(doc, languages)
	for _, section := range sections {
		for _, page := range section.pages {
			isRead, err := s.HasPage(page, languages)
			if err != nil {
				return nil, err
			}
			if !isRead {
				unread = append(unread, page)
			}
		}
	}
	return unread, err
}

// HasPage reports whether OCR has read a page in these languages.
func (s *Store) HasPage(page outline.ScannedPage, languages string) (bool, error) {
	stored, err := s.catalog.Page(page.Digest, page.Number)
	return stored.Languages == languages, s.life.Fail(err)
}

// PutPage keeps what OCR has made of a page, for as long as some content has that page.
func (s *Store) PutPage(page outline.ScannedPage, outcome catalog.Page) {
	s.catalog.PutPage(page.Digest, page.Number, outcome)
}

// HasPages reports whether OCR has ever read one.
func (s *Store) HasPages() bool { return s.catalog.HasPages() }

// scannedSection has its outline only if it is to be written anew.
type scannedSection struct {
	catalog.Content
	outline []byte
	pages   []outline.ScannedPage
	lack    outline.Lack
}

func (s *Store) scannedSections(doc uint32, languages string) (sections []scannedSection, _ error) {
	texts := s.TextReader()
	defer texts.Close()
	for _, number := range s.Sections(doc) {
		record, err := s.catalog.Content(number)
		if err != nil || record.Doc == 0 {
			return nil, cmp.Or(s.life.Fail(err), ErrSwept)
		}
		section := scannedSection{Content: record}
		if number == doc || record.Note.Scans.Await(languages) {
			section.outline, err = texts.Outline(number)
		}
		if err != nil {
			return nil, err
		}
		read := outline.Read(section.outline)
		section.pages, section.lack = read.Scanned, read.Lack
		sections = append(sections, section)
	}
	return sections, nil
}

// Successor returns the content that has the pages of another as they are stored now, and makes it if
// need be. A page that is not stored in the languages of missing, if that has any, is taken to be missing.
func (s *Store) Successor(doc uint32, missing catalog.Page) (catalog.Content, error) {
	content, err := s.latest(doc)
	if err != nil {
		return content, err
	}
	sections, err := s.scannedSections(content.Doc, missing.Languages)
	if err != nil {
		return content, err
	}
	writer, err := s.texts.Writer()
	if err != nil {
		return content, s.life.Fail(err)
	}
	defer writer.Release()
	texts := s.TextReader()
	defer texts.Close()
	var records []catalog.Content
	var sum outline.Scans
	for _, section := range sections {
		record := section.Content
		if section.outline != nil || record.Doc == content.Doc {
			record, err = (&splice{store: s, writer: writer, section: section, missing: missing}).run(texts)
		}
		if err != nil {
			return content, err
		}
		records, sum = append(records, record), sum.Plus(record.Note.Scans)
	}
	if sum == content.Note.Scans {
		return content, nil
	}
	writer.Keep()
	records[len(records)-1].Note.Scans = sum
	return s.supersede(content, records)
}

// latest returns the record of a document, or of its successor if it has one.
func (s *Store) latest(doc uint32) (catalog.Content, error) {
	content, err := s.catalog.Content(doc)
	if err != nil || content.Doc == 0 {
		return content, cmp.Or(s.life.Fail(err), ErrSwept)
	}
	successor, err := s.catalog.Find(content.Hash, content.Note.Method)
	if successor.Doc != 0 {
		return successor, nil
	}
	return content, s.life.Fail(err)
}

// supersede takes the sections in order. Those without a number are new, as the last one is.
func (s *Store) supersede(old catalog.Content, sections []catalog.Content) (catalog.Content, error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	isSwept := func(c catalog.Content) bool { return c.Doc != 0 && !s.Keep(c.Doc) }
	if isSwept(old) || slices.ContainsFunc(sections, isSwept) {
		s.mu.Change(func() { s.untidy = true })
		return old, ErrSwept
	}
	successor := sections[len(sections)-1]
	successor.Sections = nil
	for _, section := range sections[:len(sections)-1] {
		if section.Doc == 0 {
			section = s.put(section)
		}
		successor.Sections = append(successor.Sections, section.Doc)
	}
	s.catalog.Retire(old)
	successor = s.put(successor)
	s.mu.Change(func() { s.condemned.Add(successor.Doc) }) // until an entry keeps it
	return successor, nil
}

// SweepPages drops the pages that no content has any more.
func (s *Store) SweepPages() error {
	var mayHaveUnused bool
	s.mu.Change(func() { mayHaveUnused, s.lostScans = s.lostScans, false })
	if !mayHaveUnused || !s.catalog.HasPages() {
		return nil
	}
	used := map[outline.Digest]bool{}
	err := s.eachText(func(c catalog.Content) error {
		for _, original := range c.Originals {
			used[original] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.catalog.KeepPages(used)
}

// isShared reports whether another record has the hash and the method of one, and so its thumbnail.
func (s *Store) isShared(content catalog.Content) (isShared bool) {
	if content.Note.Scans.Pages == 0 {
		return false
	}
	_ = s.catalog.Hashes(hex.EncodeToString(content.Hash[:]), func(_ [32]byte, doc uint32) {
		other, _ := s.catalog.Content(doc)
		isShared = isShared || doc != content.Doc && other.Note.Method == content.Note.Method
	}) // a fault of the catalog shows at its next write
	return isShared
}
