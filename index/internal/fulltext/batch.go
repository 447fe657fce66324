package fulltext

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"
	index "github.com/blevesearch/bleve_index_api"

	"dowsefs/index/internal/fulltext/segments"
	"dowsefs/internal/durable"
	"dowsefs/query"
)

const (
	// pieceTerms is the most distinct terms in a piece, not counting the pairs of common words.
	pieceTerms = 50_000
	// batchSize bounds the memory of a batch. The larger it is, the fewer segments have to be merged.
	batchSize = 40 << 20
)

type batch struct {
	ctx     context.Context
	index   *Bleve
	builder segments.Builder
	// docs has the documents with pieces in the builder, and deleted the ids of the pieces that are to go.
	docs    roaring.Bitmap
	deleted []string
	err     error

	doc       uint32
	number    uint16
	tokenizer query.Tokenizer
	piece     piece
}

// NewBatch implements [Index].
func (ix *Bleve) NewBatch(ctx context.Context) Batch { return &batch{ctx: ctx, index: ix} }

func (b *batch) Begin(doc uint32, size int64, outline []byte) {
	b.Delete(doc)
	b.doc, b.number = doc, 0
	b.tokenizer.Reset()
	b.piece.begin(size)
	EachField(outline, &b.tokenizer, func(term []byte) {
		b.makeRoom()
		b.piece.tally.add(term)
	})
}

func (b *batch) Feed(text []byte, last bool) {
	// What the tokenizer works on stays in the processor's cache.
	const stride = 8 << 10
	for take := b.piece.take; ; text = text[stride:] {
		b.makeRoom()
		if len(text) <= stride {
			b.tokenizer.Feed(text, last, take)
			break
		}
		b.tokenizer.Feed(text[:stride], false, take)
	}
	if last {
		b.endPiece()
	}
}

// makeRoom starts another piece if this one is full.
func (b *batch) makeRoom() {
	if len(b.piece.tally.terms) < pieceTerms {
		return
	}
	b.endPiece()
	if b.Full() {
		b.spill()
	}
	b.piece.next()
}

func (b *batch) endPiece() {
	b.piece.end()
	if !b.builder.HasRoom(len(b.piece.tally.text)) {
		b.spill()
	}
	tally := &b.piece.tally
	for i := range tally.terms {
		t := &tally.terms[i]
		b.builder.Add(tally.textOf(t), t.hash, t.count())
	}
	b.builder.EndDocument(pieceID(b.doc, b.number), b.piece.filter.stored())
	b.docs.Add(b.doc)
	b.number++
}

// Delete stops at the first piece that is absent, as they are stored in order.
func (b *batch) Delete(doc uint32) {
	if b.docs.Contains(doc) {
		b.spill()
	}
	if !b.index.mayHave(doc) {
		return
	}
	reader, err := b.index.engine.Reader()
	if err != nil {
		b.err = errors.Join(b.err, err)
		return
	}
	defer reader.Close()
	for number := uint16(0); ; number++ {
		id, err := reader.InternalID(pieceID(doc, number))
		if id == nil {
			b.err = errors.Join(b.err, err)
			return
		}
		b.deleted = append(b.deleted, pieceID(doc, number))
	}
}

func (b *batch) Full() bool {
	const deletionSize = 256
	return b.builder.Size()+deletionSize*len(b.deleted) >= batchSize || !b.builder.HasRoom(0)
}

// spill empties a batch that is to go on. It waits for the disk, or the segments of a large file
// would pile up in memory.
func (b *batch) spill() {
	persisted := b.send()
	if b.err == nil {
		b.err = errors.Join(persisted(b.ctx), b.index.unmap())
	}
}

// send returns a function that waits until the changes are on disk.
func (b *batch) send() (persisted func(context.Context) error) {
	changes, outcome := index.NewBatch(), make(chan error, 1)
	changes.SetPersistedCallback(func(err error) {
		select {
		case outcome <- err:
		default:
		}
	})
	for _, id := range b.deleted {
		changes.Delete(id)
	}
	b.err = errors.Join(b.err, b.index.introduce(changes, &b.builder, &b.docs))
	b.builder.Reset()
	b.docs.Clear()
	b.deleted = nil
	return func(ctx context.Context) error {
		select {
		case err := <-outcome:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *batch) Commit() (_ Receipt, err error) {
	persisted, dir := b.send(), b.index.dir
	err, b.err = b.err, nil
	return Receipt{Durable: func(ctx context.Context) error {
		if err := persisted(ctx); err != nil {
			return err
		}
		return durable.Sync(dir) // Bleve syncs its files, but not their names
	}}, err
}

func (ix *Bleve) mayHave(doc uint32) bool {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	return ix.introduced.Contains(doc)
}

// introduce applies some deletions and adds the pieces of a builder, which are those of some documents.
// Bleve looks each id that it is given up in every segment, so it gets none that is known to be new.
func (ix *Bleve) introduce(changes *index.Batch, builder *segments.Builder, docs *roaring.Bitmap) error {
	if docs.IsEmpty() {
		return ix.engine.Batch(changes)
	}
	built, err := builder.Build()
	if err != nil {
		return err
	}
	ix.introducing.Lock()
	defer ix.introducing.Unlock()
	ix.mu.Lock()
	again := roaring.And(ix.introduced, docs)
	ix.introduced.Or(docs)
	ix.mu.Unlock()
	for _, id := range builder.IDs() {
		if doc, _ := docOfPiece([]byte(id)); again.Contains(doc) {
			changes.Delete(id)
		}
	}
	changes.Update(built.Document()) // which also deletes the piece that had its id
	return ix.engine.Batch(changes)
}
