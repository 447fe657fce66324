package contents

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
)

// Load reads the records and the outbox from the catalog. It returns the documents whose text is
// damaged, as their pack ends too soon.
func (s *Store) Load() (lost []uint32, _ error) {
	// Badger takes a manifest that is cut short for that of an empty store.
	if s.catalog.Docs.Unused() && fulltext.HasSegments(s.folder.Path(folder.WordsDir)) {
		return nil, errors.New("the catalog is empty, but the text index is not")
	}
	var lastPack uint32
	ends := map[uint32]int64{}
	err := s.catalog.Contents(func(c catalog.Content) error {
		s.noteRecord(c)
		s.catalog.Docs.Pass(uint64(c.Doc))
		lastPack = max(lastPack, c.Text.Pack)
		if c.TextSize > 0 { // an empty text keeps no pack from being removed
			ends[c.Text.Pack] = max(ends[c.Text.Pack], c.Text.Offset+c.Text.Length)
		}
		return nil
	})
	if err == nil {
		s.texts, err = textstore.Open(s.folder.Path(folder.TextDir), lastPack)
	}
	if err == nil {
		err = s.loadOutbox()
	}
	if err == nil {
		err = s.findStale()
	}
	if err != nil {
		return nil, err
	}
	return s.findCutTexts(ends)
}

func (s *Store) loadOutbox() error {
	rows, err := s.catalog.Outbox()
	var open []catalog.Row
	s.mu.Change(func() {
		o := &s.outbox
		s.untidy, s.lostScans = true, true
		for _, row := range rows {
			s.catalog.Sequences.Pass(row.Sequence)
			o.underway[row.Doc]++
			if row.Rejection == "" {
				open = append(open, row)
			} else {
				o.rejected, o.rejections[row.Doc] = append(o.rejected, row), row.Rejection
			}
		}
	})
	if err == nil {
		err = s.postStored(open)
	}
	if err != nil || !s.catalog.WasLeftOpen() {
		return err
	}
	return s.dropUnfinished(rows)
}

func (s *Store) findCutTexts(ends map[uint32]int64) (lost []uint32, _ error) {
	sizes, err := s.texts.Sizes()
	maps.DeleteFunc(ends, func(pack uint32, end int64) bool { return end <= sizes[pack] })
	if len(ends) == 0 || err != nil {
		return nil, err
	}
	err = s.eachText(func(c catalog.Content) error {
		if c.Text.Offset+c.Text.Length > sizes[c.Text.Pack] {
			lost = append(lost, c.Doc)
		}
		return nil
	})
	return lost, err
}

// OpenWords opens the text index, and mends where it and the catalog disagree. So a damaged one is
// simply removed: it is filled again from the stored text.
func (s *Store) OpenWords() error {
	if s.engine.URL != "" {
		return s.findPlaceOnCluster()
	}
	var missing, orphans []uint32
	err := s.folder.OpenOrRebuild(folder.Store{
		Name: "text index", FatalCrashes: 2, Discard: s.discardBleve,
		Open: func() (err error) {
			missing, orphans, err = s.openBleve()
			return err
		},
	})
	if err != nil {
		return err
	}
	if !s.folder.Rebuilds {
		s.mu.Change(func() { s.outbox.absent.AddMany(missing) })
		return nil
	}
	if err := s.Repost(append(missing, orphans...)); err != nil {
		return err
	}
	if last := folder.LastEngine(s.folder.Dir()); last.URL != "" {
		return s.leaveCluster(last)
	}
	if len(missing) > 0 {
		s.folder.NotifyRebuild("text index", fmt.Errorf("it lacks %d documents", len(missing)))
	}
	return nil
}

func (s *Store) openBleve() (missing, orphans []uint32, _ error) {
	// A merge may meet damage first, which must not stop the rebuild.
	attempt, fail := context.WithCancelCause(context.Background())
	bleve, err := fulltext.Open(s.folder.Path(folder.WordsDir), fail)
	if err != nil {
		return nil, nil, err
	}
	s.bleve.Store(bleve)
	session := &Session{Context: s.life, words: bleve}
	missing, orphans, err = s.CompareDocuments(s.life, session)
	if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(attempt, func() { s.bleveFailed(context.Cause(attempt)) })
	s.mu.Change(func() { s.link.session, s.link.ready = session, true })
	return missing, orphans, nil
}

func (s *Store) discardBleve() error {
	if bleve := s.bleve.Swap(nil); bleve != nil {
		_ = bleve.Close()
	}
	return os.RemoveAll(s.folder.Path(folder.WordsDir))
}

func (s *Store) bleveFailed(err error) {
	if s.life.Err() == nil && !s.folder.BlamesMachine(err) {
		s.wordsBroken.Store(true)
	}
	_ = s.life.Fail(err)
}

// CheckWords reads a local text index against its checksums. A fault stops the index, so that the
// next start rebuilds it.
func (s *Store) CheckWords() error {
	bleve := s.bleve.Load()
	if bleve == nil {
		return nil
	}
	return s.life.Fail(folder.Contained(bleve.Check))
}

// CompareDocuments returns the documents that only the catalog has whole, and those that only the
// text index has. What is in the outbox is on its way, and neither. A cluster takes its time, so
// the records go on changing, and are taken before and after.
func (s *Store) CompareDocuments(ctx context.Context, session *Session) (missing, orphans []uint32, _ error) {
	required, allowed := s.recordedDocuments()
	whole, begun, err := session.words.Documents(ctx)
	if err != nil {
		return nil, nil, err
	}
	stillRequired, nowAllowed := s.recordedDocuments()
	required.And(stillRequired)
	allowed.Or(nowAllowed)
	if !begun.IsEmpty() {
		s.catalog.Docs.Pass(uint64(begun.Maximum()))
	}
	return roaring.AndNot(required, whole).ToArray(), roaring.AndNot(begun, allowed).ToArray(), nil
}

// recordedDocuments returns those that the text index must have, and those that it may.
func (s *Store) recordedDocuments() (required, allowed *roaring.Bitmap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	underway := roaring.New()
	for doc := range s.outbox.underway {
		underway.Add(doc)
	}
	return roaring.AndNot(&s.withText, underway), roaring.Or(&s.withText, underway)
}

// Repost puts documents into the outbox again.
func (s *Store) Repost(docs []uint32) error {
	rows := make([]catalog.Row, len(docs))
	for i, doc := range docs {
		rows[i] = s.newRow(doc)
		s.catalog.Post(rows[i])
	}
	return s.postStored(rows)
}
