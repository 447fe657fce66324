package contents

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
)

// HasCondemned reports whether the next sweep may drop something.
func (s *Store) HasCondemned() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.condemned.IsEmpty()
}

// Sweep drops the contents that no entry has used twice running.
func (s *Store) Sweep(used *roaring.Bitmap) error {
	s.mu.Lock()
	unused := roaring.AndNot(&s.known, used)
	for section := range s.layouts.uses {
		unused.Remove(section)
	}
	doomed := roaring.And(&s.condemned, unused)
	doomed.AndNot(&s.outbox.unindexedDocs)
	s.condemned = *unused
	s.mu.Unlock()
	return s.drop(doomed.ToArray(), func(doc uint32) bool { return s.condemned.Contains(doc) && s.layouts.uses[doc] == 0 })
}

// Discard drops contents whose stored text is lost, so that their files can be read again.
func (s *Store) Discard(docs []uint32) error {
	return s.drop(docs, func(doc uint32) bool {
		if s.withText.Contains(doc) {
			s.folder.Notify("Some stored text was damaged, and is rebuilt from its files.")
		}
		return true
	})
}

// drop asks goAhead about each document at the last moment, with mu held.
func (s *Store) drop(docs []uint32, goAhead func(uint32) bool) error {
	var rows []catalog.Row
	for _, doc := range docs {
		more, err := s.dropRecord(doc, goAhead)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	if len(rows) == 0 {
		return nil
	}
	// A power cut must not bring back a record whose words are gone.
	if err := s.catalog.Sync(); err != nil {
		return err
	}
	return s.postStored(rows)
}

func (s *Store) dropRecord(doc uint32, goAhead func(uint32) bool) (rows []catalog.Row, _ error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	content, err := s.catalog.Content(doc)
	if err != nil || content.Doc == 0 {
		return nil, err
	}
	s.mu.Lock()
	isDropped := goAhead(doc)
	if isDropped {
		s.known.Remove(doc)
		s.condemned.Remove(doc)
		s.condemned.AddMany(s.layouts.remove(doc))
		s.outbox.stale.Remove(doc)
	}
	s.mu.Unlock()
	if !isDropped {
		return nil, nil
	}
	isShared := s.isShared(content)
	if content.Note.HasThumbnail && !isShared {
		_ = os.Remove(s.folder.Path(ThumbnailFile(content)))
	}
	if content.TextSize > 0 {
		rows = append(rows, s.newRow(doc))
		s.mu.Change(func() {
			s.withText.Remove(doc)
			s.untidy, s.lostScans = true, s.lostScans || len(content.Originals) > 0 && !isShared
		})
	}
	return rows, s.catalog.DeleteContent(content, rows...)
}

// CompactWords is [fulltext.Bleve.Compact], if the text index is local.
func (s *Store) CompactWords() error {
	if bleve := s.bleve.Load(); bleve != nil {
		return bleve.Compact(s.life)
	}
	return nil
}

// Repack rewrites the packs that are mostly dead, and joins small ones.
func (s *Store) Repack() error {
	var untidy bool
	s.mu.Change(func() { untidy, s.untidy = s.untidy, false })
	if !untidy {
		return nil
	}
	packs, err := s.wastefulPacks()
	if err != nil {
		return err
	}
	packs = slices.DeleteFunc(packs, func(pack uint32) bool { return !s.texts.Seal(pack) })
	if len(packs) == 0 {
		return nil
	}
	if err := s.moveTextsOut(packs); err != nil {
		return err
	}
	for _, pack := range packs {
		if err := s.texts.Remove(pack); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) wastefulPacks() (packs []uint32, _ error) {
	const small, mostSmall, worthwhile = 1 << 20, 3, 64 << 10
	sizes, err := s.texts.Sizes()
	if err != nil {
		return nil, err
	}
	live := map[uint32]int64{}
	err = s.eachText(func(c catalog.Content) error {
		live[c.Text.Pack] += c.Text.Length
		return nil
	})
	smallOnes := 0
	for _, size := range sizes {
		if size < small {
			smallOnes++
		}
	}
	for pack, size := range sizes {
		isMostlyDead := size-live[pack] > max(live[pack], worthwhile) || live[pack] == 0
		if isMostlyDead || size < small && smallOnes > mostSmall {
			packs = append(packs, pack)
		}
	}
	return packs, err
}

func (s *Store) moveTextsOut(packs []uint32) error {
	var moved []catalog.Content
	var lost []uint32
	err := s.eachText(func(c catalog.Content) error {
		if !slices.Contains(packs, c.Text.Pack) {
			return nil
		}
		writer, err := s.texts.Writer()
		if err != nil {
			return err
		}
		defer writer.Release()
		c.Text, err = writer.Copy(c.Text)
		if errors.Is(err, textstore.ErrLost) {
			lost = append(lost, c.Doc)
			return nil
		}
		moved = append(moved, c)
		return errors.Join(err, context.Cause(s.life))
	})
	if err == nil {
		err = s.texts.Sync()
	}
	if err != nil {
		return err
	}
	s.schedule.Repair(lost)
	s.writer.Lock()
	for _, c := range moved {
		if s.Has(c.Doc) {
			s.catalog.MoveText(c)
		}
	}
	s.writer.Unlock()
	return s.catalog.Sync()
}
