package index

import (
	"context"
	"errors"
	"slices"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/crash"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
)

// feedLoop brings the outbox into the text index. It fills one batch while the
// one before is being written.
func (ix *Index) feedLoop() {
	var current *session
	var batch fulltext.Batch
	written := make(chan struct{}, 1)
	written <- struct{}{}
	defer func() { <-written }()
	for {
		s, err := ix.work.awaitBatch()
		if err != nil {
			return
		}
		if s != current {
			current, batch = s, s.words.NewBatch(s.ctx)
		}
		if !ix.hasRoom() {
			continue
		}
		rows, lost, err := ix.fill(batch)
		if ix.fault(err) != nil {
			return
		}
		if len(rows) == 0 {
			continue
		}
		// Words whose record a crash takes would be work done twice.
		if ix.fault(ix.catalog.Sync()) != nil {
			return
		}
		crash.At("before-feed")
		receipt, err := batch.Commit()
		if err != nil && s.cluster != nil {
			s.end(err)
			ix.work.putBack(rows)
			continue
		}
		if ix.fault(err) != nil {
			return
		}
		crash.At("before-durable")
		ix.reread(lost)
		ix.work.searchable(rows)
		<-written
		go func() {
			ix.acknowledge(rows, receipt)
			written <- struct{}{}
		}()
	}
}

// fill takes rows until the batch is full or none is left. It also returns the
// documents whose text is lost.
func (ix *Index) fill(batch fulltext.Batch) (rows []*row, lost []uint32, _ error) {
	texts := ix.texts.Reader()
	defer texts.Close()
	for !batch.Full() {
		r := ix.work.nextRow()
		if r == nil {
			break
		}
		rows = append(rows, r)
		found, err := ix.readText(texts, r.Doc, func(c catalog.Content) { batch.Begin(c.Doc, c.TextSize) },
			func(text []byte, last bool) bool {
				batch.Feed(text, last)
				return ix.ctx.Err() == nil
			})
		switch {
		case errors.Is(err, textstore.ErrLost):
			lost = append(lost, r.Doc)
		case err != nil:
			return nil, nil, err
		case !found:
			batch.Delete(r.Doc)
		}
	}
	return rows, lost, context.Cause(ix.ctx)
}

// readText reads the stored text of a document, and reports whether the catalog
// has the document. If the text moves to another pack meanwhile, it begins again.
func (ix *Index) readText(texts *textstore.Reader, doc uint32, begin func(catalog.Content), visit func([]byte, bool) bool) (bool, error) {
	var tried textstore.Place
	for {
		content, err := ix.catalog.Content(doc)
		if content.TextSize == 0 || err != nil {
			return content.Doc != 0, err
		}
		begin(content)
		if err = texts.Read(content.Text, visit); !errors.Is(err, textstore.ErrLost) || content.Text == tried {
			return true, err
		}
		tried = content.Text
	}
}

// acknowledge closes rows once both the text index and the texts are on disk. So
// a text that a power cut takes is still in the outbox, and is noticed.
func (ix *Index) acknowledge(rows []*row, receipt fulltext.Receipt) {
	if ix.fault(receipt.Durable(ix.ctx)) != nil || ix.fault(ix.texts.Sync()) != nil {
		return
	}
	crash.At("before-acknowledge")
	var rejected []catalog.Row
	for _, r := range rows {
		if r.Rejection = receipt.Rejected[r.Doc]; r.Rejection == "" {
			ix.catalog.Acknowledge(r.Row)
		} else {
			ix.catalog.Post(r.Row)
			rejected = append(rejected, r.Row)
		}
	}
	ix.noteRejections(rows)
	o := &ix.work.outbox
	ix.work.update(func() {
		for _, r := range rows {
			delete(o.open, r.Sequence)
		}
		o.taken, o.rejected = o.taken-len(rows), append(o.rejected, rejected...)
	})
}

func (ix *Index) noteRejections(rows []*row) {
	ix.mu.RLock()
	differs := slices.ContainsFunc(rows, func(r *row) bool { return ix.rejectedDocs[r.Doc] != r.Rejection })
	ix.mu.RUnlock()
	if !differs {
		return
	}
	ix.change(func() {
		for _, r := range rows {
			if ix.rejectedDocs[r.Doc] = r.Rejection; r.Rejection == "" {
				delete(ix.rejectedDocs, r.Doc)
			}
		}
	})
	ix.catalog.Touched("", false) // the source's record tells of them
}

// retryRejected sends again what the cluster would not take.
func (ix *Index) retryRejected() {
	var rows []catalog.Row
	ix.work.update(func() { rows, ix.work.outbox.rejected = ix.work.outbox.rejected, nil })
	for _, row := range rows {
		content, err := ix.catalog.Content(row.Doc)
		if ix.fault(err) == nil {
			ix.work.post(row, content.TextSize, false)
		}
	}
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if len(ix.rejectedEntries) > 0 {
		ix.work.touch("", true)
	}
}
