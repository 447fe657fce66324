package index

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/tree"
)

// contents keeps track of the catalog's content records, under the writer lock.
type contents struct {
	known roaring.Bitmap
	// condemned had no entry at the last sweep. They go at the next, which leaves
	// a search that is under way the time to finish with them.
	condemned roaring.Bitmap
	orphans   bool // some may have no entry
	untidy    bool // the packs may hold text without a record
}

// upkeepLoop gives back the memory and the disk space of what was deleted.
func (ix *Index) upkeepLoop() {
	const shortest = 2 * time.Second
	var allocated uint64
	for pause := shortest; ; {
		select {
		case <-ix.ctx.Done():
			return
		case <-time.After(pause):
		}
		ix.resumeIfRoom()
		ix.work.forgetOldReadings()
		// What a scan has yet to reach or read may be what seems deleted, moved.
		if began := time.Now(); ix.work.nearlyDone() {
			_ = ix.fault(ix.tidy())
			ix.showThumbnails()
			allocated = ix.returnMemory(allocated)
			pause = min(max(shortest, 20*time.Since(began)), time.Minute)
		}
	}
}

// returnMemory takes and returns how much had been allocated when it last did anything. Left
// alone, the runtime keeps as much garbage as it has live memory, for minutes.
func (ix *Index) returnMemory(before uint64) uint64 {
	const worthwhile = 64 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	if metrics.Read(allocated); allocated[0].Value.Uint64() < before+worthwhile || !ix.work.isQuiet() {
		return before
	}
	ix.writer.Lock()
	ix.mu.Lock()
	ix.tree.Compact()
	ix.mu.Unlock()
	ix.writer.Unlock()
	debug.FreeOSMemory()
	metrics.Read(allocated)
	return allocated[0].Value.Uint64()
}

// isQuiet reports whether nothing is pending, and no work has begun for a while.
func (w *work) isQuiet() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pending() == 0 && time.Since(w.busySince) > 2*time.Second
}

func (w *work) forgetOldReadings() {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.backlog.lately, func(_ tree.ID, began time.Time) bool { return time.Since(began) > time.Second })
}

// finish does the last of the work, which spares the next start from reading those
// files again, and then the upkeep, which a short run never gets to.
func (ix *Index) finish() {
	const patience = coarseTick + 2*time.Second
	defer time.AfterFunc(patience, func() { ix.stop(nil) }).Stop()
	if ix.work.status().State == "offline" {
		_ = ix.work.awaitRead(ix.ctx)
		return
	}
	// The first round condemns, the second drops, and the third compacts.
	for range 3 {
		if ix.Wait(ix.ctx) != nil || !ix.hasRoom() || ix.fault(ix.tidy()) != nil {
			return
		}
	}
}

func (ix *Index) tidy() error {
	ix.tidying.Lock()
	defer ix.tidying.Unlock()
	ix.writer.Lock()
	if ix.purge(); !ix.durable.Load() {
		ix.writer.Unlock()
		return nil
	}
	rows, err := ix.drop(ix.sweep())
	untidy := ix.contents.untidy
	ix.contents.untidy = false
	ix.writer.Unlock()
	if err == nil {
		err = ix.postDeletions(rows)
	}
	if err == nil && untidy {
		err = ix.repack()
	}
	if err == nil && ix.bleve != nil && ix.work.status().State == "idle" {
		err = ix.bleve.Compact(ix.ctx)
	}
	return err
}

// sweep returns some of the documents that had no entry twice running.
func (ix *Index) sweep() []uint32 {
	const most = 20_000 // keeps the writer lock short
	c := &ix.contents
	if !c.orphans && c.condemned.IsEmpty() {
		return nil
	}
	unused := c.known.Clone()
	for id := range ix.tree.All() {
		unused.Remove(ix.tree.Doc(id))
	}
	c.condemned.And(unused)
	ix.work.mu.Lock()
	docs := slices.DeleteFunc(c.condemned.ToArray(), func(doc uint32) bool { return ix.work.outbox.unindexed[doc] != nil })
	ix.work.mu.Unlock()
	c.condemned, c.orphans = *unused, false
	return docs[:min(len(docs), most)]
}

// drop deletes content records, and returns their rows for the outbox.
func (ix *Index) drop(docs []uint32) ([]catalog.Row, error) {
	var rows []catalog.Row
	for _, doc := range docs {
		content, err := ix.catalog.Content(doc)
		if err != nil {
			return nil, err
		}
		ix.contents.known.Remove(doc)
		ix.contents.condemned.Remove(doc)
		if content.Note.HasThumbnail {
			_ = os.Remove(filepath.Join(ix.dir, thumbnailFile(content)))
		}
		if content.TextSize > 0 {
			rows = append(rows, catalog.Row{Sequence: ix.catalog.Sequences.Next(), Doc: doc})
			ix.catalog.DeleteContent(content, rows[len(rows)-1])
			ix.contents.untidy = true
		} else if content.Doc != 0 {
			ix.catalog.DeleteContent(content)
		}
	}
	return rows, nil
}

// postDeletions syncs first: a power cut must not bring back a record whose words
// are gone.
func (ix *Index) postDeletions(rows []catalog.Row) error {
	if len(rows) == 0 {
		return nil
	}
	if err := ix.catalog.Sync(); err != nil {
		return err
	}
	for _, row := range rows {
		ix.work.post(row, 0, false)
	}
	return nil
}

// reread mends documents whose stored text is lost. A passive index reads no file,
// so it leaves the damage for [Index.Verify] to report.
func (ix *Index) reread(docs []uint32) {
	if !ix.options.Passive {
		ix.requeue(docs)
	}
}

// requeue drops documents, and queues their files.
func (ix *Index) requeue(docs []uint32) {
	if len(docs) == 0 {
		return
	}
	lost := roaring.BitmapOf(docs...)
	p := &pass{Index: ix, cause: cause{lane: bulk}}
	var rows []catalog.Row
	var err error
	p.locked(func() {
		rows, err = ix.drop(docs)
		for id := range ix.tree.All() {
			e := ix.tree.Get(id)
			if !lost.Contains(e.Doc) {
				continue
			}
			if e.Doc, e.Flags = 0, e.Flags|tree.Unread; ix.tree.Live(id) {
				ix.set(id, e)
				p.queueRead(id)
			} else {
				ix.change(func() { ix.tree.Set(id, e) })
			}
		}
	})
	if len(rows) > 0 {
		ix.notify("Some stored text was damaged, and is rebuilt from its files.")
	}
	_ = ix.fault(errors.Join(err, ix.postDeletions(rows)))
}
