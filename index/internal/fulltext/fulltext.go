// Package fulltext is the text index: for each term, the documents that have it and how
// often. [Bleve] keeps it in a folder, and the package cluster on OpenSearch or Elasticsearch.
package fulltext

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// Index is safe for concurrent use.
type Index interface {
	// NewBatch returns an empty batch, which fails once ctx has ended.
	NewBatch(ctx context.Context) Batch
	Finder
	// Documents returns the numbers of the documents that are there whole, and of all
	// that have any part there.
	Documents(context.Context) (whole, begun *roaring.Bitmap, _ error)
}

// Batch gathers changes on one goroutine. It may be used again after Commit.
type Batch interface {
	// Begin starts a document, whose text of about this size follows in Feed.
	Begin(doc uint32, size int64, outline []byte)
	// Feed takes the next stretch of the document's text.
	Feed(text []byte, last bool)
	Delete(doc uint32)
	// Full reports whether it is time to commit.
	Full() bool
	// Commit makes the changes searchable. After an error, any of them may be lost.
	Commit() (Receipt, error)
}

// EachField calls emit with the terms of the fields in an outline. The term is valid during the call only.
func EachField(stored []byte, t *query.Tokenizer, emit func(term []byte)) {
	for m := range outline.Marks(stored) {
		switch m.Kind {
		case outline.Field:
			m.Property().Terms(m.Text, t, emit)
		case outline.Written:
			emit([]byte(query.WrittenTerm(m.Date())))
		}
	}
}

// Receipt is the outcome of a commit.
type Receipt struct {
	// Rejected says of some documents why the index would not take them.
	Rejected map[uint32]string
	// Durable waits until the others would survive a power cut.
	Durable func(context.Context) error
}

// Found is what an index can tell of a word, a phrase or a literal.
type Found struct {
	Counts Counts
	// Unless Exact is set, a document with a count may lack it all the same. Anywhere is
	// set if there was no word to look up, so that any document may have it.
	Exact, Anywhere bool
}
