package contents

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/crash"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/textstore"
)

// StartFeeding has the outbox brought into the text index from now on, and checkpoints made.
func (s *Store) StartFeeding() {
	s.life.Go(func() { _ = s.life.Fail(s.keepSyncing()) })
	s.startUpgrade()
	for range min(life.Cores, 3) { // each holds a batch in memory
		s.life.Go(func() { _ = s.life.Fail(s.feed()) })
	}
}

// feed fills one batch while the one before is being written, until a store fails.
func (s *Store) feed() error {
	var current *Session
	var batch fulltext.Batch
	written := make(chan struct{}, 1)
	for {
		if batch != nil && !s.awaitBacklogRows() {
			current, batch = nil, nil // or its memory would stay
		}
		session := s.awaitRows()
		if session == nil {
			return nil
		}
		if session != current {
			current, batch = session, session.words.NewBatch(session)
		}
		rows, lost, err := s.fill(batch)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			continue
		}
		// Words whose record a crash takes would be work done twice.
		if err := s.catalog.Sync(); err != nil {
			return err
		}
		crash.At("before-feed")
		receipt, err := batch.Commit()
		if err != nil && session.Cluster != nil {
			session.end(err)
			s.putBack(rows)
			continue
		}
		if err != nil {
			return err
		}
		crash.At("before-durable")
		s.schedule.Repair(lost)
		s.noteSearchable(rows)
		select {
		case written <- struct{}{}:
		case <-s.life.Done():
			return nil
		}
		s.life.Go(func() {
			_ = s.life.Fail(s.acknowledge(rows, receipt))
			<-written
		})
	}
}

// awaitBacklogRows reports whether a backlog brings enough for another batch soon.
func (s *Store) awaitBacklogRows() bool {
	if !s.schedule.Progress().Backlogged {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mu.AwaitFor(s.life, 2*linger, s.outbox.isWorthABatch)
	return s.link.isUp() && s.outbox.isWorthABatch()
}

// awaitRows blocks until a batch is worth starting. It returns nil when the index stops.
func (s *Store) awaitRows() *Session {
	for s.life.Err() == nil {
		s.mu.Lock()
		err := s.mu.Await(s.life, func() bool { return s.link.isUp() && s.outbox.isWorthABatch() })
		session := s.link.session
		s.mu.Unlock()
		if err == nil && s.folder.CheckRoom() == nil {
			return session
		}
		s.life.Sleep(linger)
	}
	return nil
}

// fill takes rows until the batch is full, old or waited for, or no more are to be expected. It also returns the documents whose
// text is lost.
func (s *Store) fill(batch fulltext.Batch) (rows []*row, lost []uint32, _ error) {
	texts := &TextReader{store: s, packs: s.texts.FirstReader()}
	defer texts.Close()
	var docs roaring.Bitmap
	for due := time.Now().Add(longestBatch); !batch.Full() && time.Now().Before(due) && !s.isPressing(&docs); {
		r := s.take()
		if r == nil && len(rows) > 0 && s.awaitMoreRows(due) {
			continue
		}
		if r == nil {
			break
		}
		rows = append(rows, r)
		docs.Add(r.Doc)
		texts.expect(r)
		outline, err := texts.Outline(r.Doc)
		if err == nil {
			begin := func(size int64) { batch.Begin(r.Doc, size, outline) }
			err = texts.Read(r.Doc, begin, func(text []byte, last bool) bool {
				batch.Feed(text, last)
				return s.life.Err() == nil
			})
		}
		switch {
		case errors.Is(err, errNoRecord):
			batch.Delete(r.Doc)
		case errors.Is(err, textstore.ErrLost):
			lost = append(lost, r.Doc)
		case err != nil:
			return nil, nil, err
		}
	}
	return rows, lost, context.Cause(s.life)
}

// expect spares the reader a row's look-up in the catalog, unless its document has been dropped since.
func (t *TextReader) expect(r *row) {
	t.last = catalog.Content{}
	if r.record != nil && t.store.Has(r.Doc) {
		t.last = *r.record
	}
	r.record = nil
}

// isPressing reports whether a write waits for one of a batch's documents, and none for a row to come.
func (s *Store) isPressing(docs *roaring.Bitmap) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for doc := range s.outbox.awaited {
		if docs.Contains(doc) {
			return len(s.outbox.urgent) == 0
		}
	}
	return false
}

// awaitMoreRows keeps a batch open while a backlog is being read, unless somebody waits for it. It
// reports whether there are more rows.
func (s *Store) awaitMoreRows(due time.Time) (hasMore bool) {
	const glance = 20 * time.Millisecond
	for isWanted := false; !hasMore && !isWanted && time.Now().Before(due) && s.life.Err() == nil; {
		progress := s.schedule.Progress()
		if !progress.Backlogged || progress.IsHeld() {
			return false
		}
		s.mu.Lock()
		o := &s.outbox
		s.mu.AwaitFor(s.life, glance, func() bool { return o.queuedWeight >= handfulWeight || o.isAwaited() })
		hasMore, isWanted = o.queuedWeight > 0, o.isAwaited()
		s.mu.Unlock()
	}
	return hasMore
}

func (s *Store) putBack(rows []*row) {
	s.mu.Change(func() {
		for _, r := range rows {
			r.taken = false
			s.queue(r)
		}
		s.outbox.taken, s.outbox.lingered = s.outbox.taken-len(rows), true
	})
}

func (s *Store) noteSearchable(rows []*row) {
	s.mu.Change(func() {
		// Text that searches have been reading for themselves changes no result.
		if s.outbox.unindexedWeight > freshWeight {
			s.schedule.Bump()
		}
		for _, r := range rows {
			s.outbox.noteIndexed(r)
		}
		s.link.fed = time.Now()
	})
}

// acknowledge closes rows once the text index, the texts and the thumbnails are on disk.
func (s *Store) acknowledge(rows []*row, receipt fulltext.Receipt) error {
	if err := receipt.Durable(s.life); err != nil {
		return err
	}
	if err := s.syncFiles(); err != nil {
		return err
	}
	crash.At("before-acknowledge")
	s.mu.Change(func() {
		o := &s.outbox
		o.taken -= len(rows)
		for _, r := range rows {
			r.Rejection = receipt.Rejected[r.Doc]
			s.closeRow(r.Row)
			r.stored()
		}
	})
	return nil
}

func (s *Store) closeRow(row catalog.Row) {
	o := &s.outbox
	if o.rejections[row.Doc] != row.Rejection {
		s.schedule.Bump()
		s.catalog.Touched("", false) // the source's record tells of rejections
	}
	if row.Rejection != "" {
		s.catalog.Post(row)
		o.rejected, o.rejections[row.Doc] = append(o.rejected, row), row.Rejection
		return
	}
	s.catalog.Acknowledge(row)
	delete(o.rejections, row.Doc)
	o.underway[row.Doc]--
	if o.underway[row.Doc] == 0 {
		delete(o.underway, row.Doc)
	}
}

// Rejections says of some documents why the cluster would not take them.
func (s *Store) Rejections() map[uint32]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	rejections := maps.Clone(s.outbox.rejections)
	if len(rejections) == 0 {
		return rejections
	}
	for doc, sections := range s.layouts.earlier {
		if i := slices.IndexFunc(sections, func(section uint32) bool { return rejections[section] != "" }); i >= 0 {
			rejections[doc] = rejections[sections[i]]
		}
	}
	return rejections
}

// RetryRejected sends again what the cluster would not take.
func (s *Store) RetryRejected() error {
	var rows []catalog.Row
	s.mu.Change(func() { rows, s.outbox.rejected = s.outbox.rejected, nil })
	return s.postStored(rows)
}

// postStored queues rows that are in the catalog.
func (s *Store) postStored(rows []catalog.Row) error {
	for _, row := range rows {
		content, err := s.catalog.Content(row.Doc)
		if err != nil {
			return err
		}
		s.mu.Change(func() { s.post(row, &content) })
	}
	return nil
}
