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
	// now sums up its pages as they are stored now.
	now outline.Scans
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

// Failures are pages that OCR is not to try again in some languages, though nothing is stored for them.
type Failures struct {
	Languages string
	// Problems has that of each original whose pages those are.
	Problems map[outline.Digest]string
}

// Successor returns the content that has the pages of another as they are stored now, and makes it if need be.
func (s *Store) Successor(doc uint32, failures Failures) (catalog.Content, error) {
	content, err := s.latest(doc)
	if err != nil {
		return content, err
	}
	sections, err := s.scannedSections(content.Doc, failures.Languages)
	if err != nil {
		return content, err
	}
	var sum outline.Scans
	for i := range sections {
		if sections[i].now, err = s.sumUp(sections[i], failures); err != nil {
			return content, err
		}
		sum = sum.Plus(sections[i].now)
	}
	if sum == content.Note.Scans {
		return content, nil
	}
	writer, err := s.texts.Writer()
	if err != nil {
		return content, s.life.Fail(err)
	}
	defer writer.Release()
	records, err := s.spliceAll(writer, sections, failures)
	if err != nil {
		return content, err
	}
	writer.Keep()
	return s.supersede(content, records)
}

// sumUp returns what a section's scans would be with the pages as they are stored now.
func (s *Store) sumUp(section scannedSection, failures Failures) (outline.Scans, error) {
	if section.IsSection && section.outline == nil {
		return section.Note.Scans, nil
	}
	sum := outline.Scans{Lack: section.lack}
	for _, page := range section.pages {
		stored, err := s.pageOf(page, failures)
		if err != nil {
			return sum, err
		}
		sum = sum.Plus(scansOf(stored))
	}
	return sum, nil
}

func (s *Store) pageOf(page outline.ScannedPage, failures Failures) (catalog.Page, error) {
	stored, err := s.catalog.Page(page.Digest, page.Number)
	if problem := failures.Problems[page.Digest]; problem != "" && stored.Languages != failures.Languages {
		stored = catalog.Page{Languages: failures.Languages, Problem: problem}
	}
	return stored, s.life.Fail(err)
}

func scansOf(page catalog.Page) outline.Scans {
	one := outline.Scans{Pages: 1, Languages: page.Languages, Problem: page.Problem}
	if page.Languages != "" && page.Problem == "" {
		one.Read = 1
	}
	return one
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
	latest, err := s.latest(old.Doc)
	if err != nil || latest.Doc != old.Doc || isSwept(old) || slices.ContainsFunc(sections, isSwept) {
		s.mu.Change(func() { s.untidy = true })
		return old, cmp.Or(err, ErrSwept)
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
