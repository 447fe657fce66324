package index

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/fulltext"
)

// compareDocuments returns the documents that only the catalog has whole, and those that
// only the text index has. What is in the outbox is on its way, and neither. A cluster
// takes its time, so the catalog goes on changing, and is asked before and after.
func (ix *Index) compareDocuments(ctx context.Context, words fulltext.Index) (missing, orphans []uint32, _ error) {
	settled, known, err := ix.recordedDocuments()
	if err != nil {
		return nil, nil, err
	}
	whole, begun, err := words.Documents(ctx)
	if err != nil {
		return nil, nil, err
	}
	stillSettled, nowKnown, err := ix.recordedDocuments()
	if err != nil {
		return nil, nil, err
	}
	if !begun.IsEmpty() {
		ix.catalog.Docs.Pass(uint64(begun.Maximum()))
	}
	return roaring.AndNot(roaring.And(settled, stillSettled), whole).ToArray(), roaring.AndNot(begun, roaring.Or(known, nowKnown)).ToArray(), nil
}

// recordedDocuments returns those that the text index must have, and those that it may.
func (ix *Index) recordedDocuments() (settled, known *roaring.Bitmap, _ error) {
	ix.writer.Lock()
	defer ix.writer.Unlock()
	var recorded, underway roaring.Bitmap
	if err := ix.eachText(func(c catalog.Content) error { recorded.Add(c.Doc); return nil }); err != nil {
		return nil, nil, err
	}
	rows, err := ix.catalog.Outbox()
	for _, row := range rows {
		underway.Add(row.Doc)
	}
	return roaring.AndNot(&recorded, &underway), roaring.Or(&recorded, &underway), err
}

// repost puts documents into the outbox again.
func (ix *Index) repost(docs []uint32) error {
	ix.writer.Lock()
	defer ix.writer.Unlock()
	for _, doc := range docs {
		content, err := ix.catalog.Content(doc)
		if err != nil {
			return err
		}
		row := catalog.Row{Sequence: ix.catalog.Sequences.Next(), Doc: doc}
		ix.catalog.Post(row)
		ix.work.post(row, content.TextSize, false)
	}
	return nil
}
