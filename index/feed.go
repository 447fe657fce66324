package index

import (
	"context"
	"errors"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/crash"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
)

// feedLoop brings the outbox into the text index. It fills one batch while the
// one before is being written.
func (ix *Index) feedLoop() {
	batch := ix.words.NewBatch()
	written := make(chan struct{}, 1)
	written <- struct{}{}
	defer func() { <-written }()
	for ix.work.awaitBatch() == nil {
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
		durable, err := batch.Commit()
		if ix.fault(err) != nil {
			return
		}
		crash.At("before-durable")
		ix.reread(lost)
		ix.work.searchable(rows)
		<-written
		go func() {
			ix.acknowledge(rows, durable)
			written <- struct{}{}
		}()
	}
}

// fill takes rows until the batch is full or none is left. It also returns the
// documents whose text is lost.
func (ix *Index) fill(batch *fulltext.Batch) (rows []*row, lost []uint32, _ error) {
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
func (ix *Index) acknowledge(rows []*row, durable func(context.Context) error) {
	if ix.fault(durable(ix.ctx)) != nil || ix.fault(ix.texts.Sync()) != nil {
		return
	}
	crash.At("before-acknowledge")
	for _, r := range rows {
		ix.catalog.Acknowledge(r.Row)
	}
	ix.work.update(func() {
		for _, r := range rows {
			delete(ix.work.outbox.open, r.Sequence)
		}
	})
}
