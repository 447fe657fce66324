package fulltext

import (
	"context"
	"errors"

	index "github.com/blevesearch/bleve_index_api"

	"dowsefs/query"
)

const (
	// pieceTerms is the most distinct terms in a piece. It is part of the
	// format: a document indexed again must replace the same pieces.
	pieceTerms = 50_000
	// batchTerms bounds the memory of a batch, at some 300 bytes a term.
	batchTerms = 200_000
)

// Batch gathers changes on one goroutine. It may be used again after Commit.
type Batch struct {
	index     *Index
	changes   *index.Batch
	terms     int
	tokenizer query.Tokenizer
	err       error

	doc    uint32
	number uint16
	piece  *piece
}

// NewBatch returns an empty batch.
func (ix *Index) NewBatch() *Batch { return &Batch{index: ix, changes: index.NewBatch()} }

// Begin starts a document, whose text of about this size follows in Feed.
func (b *Batch) Begin(doc uint32, size int64) {
	const bytesPerTerm = 24
	b.doc, b.number, b.tokenizer = doc, 0, query.Tokenizer{}
	b.piece = &piece{terms: make(index.TokenFrequencies, min(size/bytesPerTerm, 1500))}
}

// Feed takes the next stretch of the document's text.
func (b *Batch) Feed(text []byte, last bool) {
	b.tokenizer.Feed(text, last, func(term []byte) {
		if len(b.piece.terms) == pieceTerms {
			b.endPiece()
			if b.Full() {
				b.send()
			}
			b.piece = &piece{terms: make(index.TokenFrequencies, pieceTerms)}
		}
		b.piece.count(term)
	})
	if last {
		b.endPiece()
	}
}

func (b *Batch) endPiece() {
	b.changes.Update(b.piece.document(pieceID(b.doc, b.number)))
	b.terms += len(b.piece.terms) + 8
	b.number, b.piece = b.number+1, nil
}

// Delete removes a document. Pieces are stored in order, so the first that is
// absent ends it.
func (b *Batch) Delete(doc uint32) {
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
		b.changes.Delete(pieceID(doc, number))
		b.terms += 8
	}
}

// Full reports whether it is time to commit.
func (b *Batch) Full() bool { return b.terms >= batchTerms }

func (b *Batch) send() {
	b.err = errors.Join(b.err, b.index.engine.Batch(b.changes))
	b.changes, b.terms = index.NewBatch(), 0
}

// Commit makes the changes searchable. The function that it returns waits until
// they are durable too.
func (b *Batch) Commit() (durable func(context.Context) error, err error) {
	persisted := make(chan error, 1)
	b.changes.SetPersistedCallback(func(err error) {
		select {
		case persisted <- err:
		default:
		}
	})
	b.send()
	err, b.err = b.err, nil
	return func(ctx context.Context) error {
		select {
		case err := <-persisted:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}, err
}
