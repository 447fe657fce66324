package fulltext

import (
	"context"
	"errors"

	index "github.com/blevesearch/bleve_index_api"

	"dowsefs/internal/durable"
	"dowsefs/query"
)

const (
	// pieceTerms is the most distinct terms in a piece. It is part of the
	// format: a document indexed again must replace the same pieces.
	pieceTerms = 50_000
	// batchTerms bounds the memory of a batch, at some 200 bytes a term.
	batchTerms = 300_000
)

type batch struct {
	index     *Bleve
	changes   *index.Batch
	terms     int
	tokenizer query.Tokenizer
	err       error

	doc    uint32
	number uint16
	size   int64
	tally  tally
	pairs  pairs
	joined []byte
}

// NewBatch implements [Index].
func (ix *Bleve) NewBatch(context.Context) Batch { return &batch{index: ix, changes: index.NewBatch()} }

func (b *batch) Begin(doc uint32, size int64, outline []byte) {
	if size > pieceTerms/4 {
		b.Delete(doc) // with the words of an earlier format it may have had more pieces
	}
	b.doc, b.number, b.size = doc, 0, size
	b.tokenizer.Reset()
	b.pairs.current = [2]neighbour{}
	b.beginPiece()
	EachField(outline, &b.tokenizer, func(term []byte) {
		b.makeRoom()
		b.tally.add(term, hashOf(term))
	})
}

func (b *batch) beginPiece() {
	b.tally.reset()
	b.pairs.reset(b.size)
}

func (b *batch) Feed(text []byte, last bool) {
	// What the tokenizer works on stays in the processor's cache.
	const stride = 16 << 10
	for ; len(text) > stride; text = text[stride:] {
		b.tokenizer.Feed(text[:stride], false, b.count)
	}
	if b.tokenizer.Feed(text, last, b.count); last {
		b.endPiece()
	}
}

// makeRoom starts another piece if this one is full.
func (b *batch) makeRoom() {
	if len(b.tally.terms) >= pieceTerms {
		b.nextPiece()
	}
}

func (b *batch) nextPiece() {
	b.endPiece()
	if b.Full() {
		b.send()
	}
	b.beginPiece()
}

func (b *batch) count(term []byte, role query.Role) {
	b.makeRoom()
	hash := hashOf(term)
	b.tally.add(term, hash)
	b.pairs.add(neighbourOf(term, hash), role, func(first, second string) {
		b.joined = append(append(append(b.joined[:0], first...), ' '), second...)
		b.tally.add(b.joined, hashOf(b.joined))
	})
}

func (b *batch) endPiece() {
	p := piece{terms: b.tally.forBleve(), pairs: b.pairs.stored()}
	b.changes.Update(p.document(pieceID(b.doc, b.number)))
	b.terms += len(p.terms) + 8
	b.number++
}

// Delete stops at the first piece that is absent, as they are stored in order.
func (b *batch) Delete(doc uint32) {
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

func (b *batch) Full() bool { return b.terms >= batchTerms }

func (b *batch) send() {
	b.err = errors.Join(b.err, b.index.engine.Batch(b.changes))
	b.changes, b.terms = index.NewBatch(), 0
}

func (b *batch) Commit() (_ Receipt, err error) {
	persisted := make(chan error, 1)
	b.changes.SetPersistedCallback(func(err error) {
		select {
		case persisted <- err:
		default:
		}
	})
	b.send()
	err, b.err = b.err, nil
	return Receipt{Durable: func(ctx context.Context) error {
		select {
		case err := <-persisted:
			return errors.Join(err, durable.Sync(b.index.dir)) // Bleve syncs its files, but not their names
		case <-ctx.Done():
			return ctx.Err()
		}
	}}, err
}
