package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"dowsefs/index/internal/fulltext"
	"dowsefs/query"
)

// pieceSize is how much of a text one document of the cluster has. It is part of the
// format: a text that is sent again must replace the same pieces.
const pieceSize = 256 << 10

// piece has the terms of our own tokenizer, between spaces.
type piece struct {
	Role string `json:"role"`
	Doc  uint32 `json:"doc"`
	// Words are in their order, so the cluster knows which are neighbours. Parts has all
	// other terms. Each starts with what the piece before ended in.
	Words string `json:"words"`
	Parts string `json:"parts"`
	// Text is a zstd frame.
	Text []byte `json:"text"`
	// Outline is a zstd frame too, and only the first piece has it.
	Outline []byte `json:"outline,omitempty"`
	// Pieces is set in the last one.
	Pieces int `json:"pieces,omitempty"`
}

func (s *Source) pieceID(doc uint32, number int) string {
	return fmt.Sprintf("%s-t%d-%d", s.root, doc, number)
}

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithWindowSize(pieceSize), zstd.WithEncoderLevel(zstd.SpeedFastest)) // constant options
	return e
})

type batch struct {
	bulk[uint32]
	// fed is the text since the last commit, which has searches see it.
	fed     int
	deleted []uint32

	doc                uint32
	number             int
	tokenizer          query.Tokenizer
	text, words, parts []byte
	outline            []byte
	// lastWord and lastPart are where those start; the latter only counts if nothing followed it.
	lastWord, lastPart int
}

// NewBatch implements [fulltext.Index].
func (s *Source) NewBatch(ctx context.Context) fulltext.Batch {
	return &batch{bulk: bulk[uint32]{source: s, ctx: ctx}}
}

func (b *batch) Begin(doc uint32, _ int64, outline []byte) {
	b.doc, b.number, b.text, b.words, b.parts, b.lastWord, b.lastPart = doc, 0, b.text[:0], b.words[:0], b.parts[:0], 0, 0
	b.tokenizer.Reset()
	b.outline = encoder().EncodeAll(outline, nil)
	fulltext.EachField(outline, &b.tokenizer, func(term []byte) { b.parts = append(append(b.parts, term...), ' ') })
	b.lastPart = len(b.parts)
}

func (b *batch) Feed(text []byte, last bool) {
	b.fed += len(text)
	for b.err == nil && len(b.text)+len(text) > pieceSize {
		room := pieceSize - len(b.text)
		b.text, text = append(b.text, text[:room]...), text[room:]
		b.endPiece(false)
	}
	if b.err != nil {
		return
	}
	if b.text = append(b.text, text...); last {
		b.endPiece(true)
	}
}

func (b *batch) addTerm(term []byte, role query.Role) {
	if b.lastPart = len(b.parts); role == query.Word {
		b.lastWord, b.words = len(b.words), append(append(b.words, term...), ' ')
	} else {
		b.parts = append(append(b.parts, term...), ' ')
	}
}

func (b *batch) endPiece(last bool) {
	b.tokenizer.Feed(b.text, last, b.addTerm)
	p := piece{Role: pieceRole, Doc: b.doc, Words: string(b.words), Parts: string(b.parts), Text: encoder().EncodeAll(b.text, nil)}
	p.Outline, b.outline = b.outline, nil
	if last {
		p.Pieces = b.number + 1
	}
	b.put(b.doc, b.source.pieceID(b.doc, b.number), encode(p))
	b.text, b.words, b.parts = b.text[:0], slices.Delete(b.words, 0, b.lastWord), slices.Delete(b.parts, 0, b.lastPart)
	b.number, b.lastWord, b.lastPart = b.number+1, 0, 0
}

func (b *batch) Delete(doc uint32) { b.deleted = append(b.deleted, doc) }

func (b *batch) Full() bool {
	const mostText, mostDeleted = 16 << 20, 10_000
	return b.err != nil || b.fed >= mostText || len(b.items)+len(b.deleted) >= mostDeleted
}

func (b *batch) Commit() (fulltext.Receipt, error) {
	if len(b.deleted) > 0 && b.err == nil {
		if err := b.deletePieces(); b.err == nil {
			b.err = err
		}
	}
	b.fed, b.deleted = 0, nil
	rejected, err := b.finish()
	// The cluster answers once its log is synced.
	return fulltext.Receipt{Rejected: rejected, Durable: func(context.Context) error { return nil }}, err
}

// deletePieces has to ask for them: the catalog no longer knows how long their texts were.
func (b *batch) deletePieces() error {
	if err := b.source.refresh(b.ctx); err != nil {
		return err
	}
	s := search{Query: allOf(is("role", pieceRole), amongDocs(b.deleted)), Values: []string{"doc"}}
	return b.source.client.scroll(b.ctx, b.source.target, s, func(hits []hit) error {
		for _, hit := range hits {
			b.delete(hit.Fields.Doc[0], hit.ID)
		}
		return b.err
	})
}
