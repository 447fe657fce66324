package fulltext

import (
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
)

// piece is a Bleve field whose terms are counted already. Going around Bleve's
// analysis takes a fraction of the memory and time.
type piece struct {
	terms index.TokenFrequencies
	// pairs is the value that Bleve stores.
	pairs []byte
}

var _ index.Field = (*piece)(nil)

func (p *piece) document(id string) index.Document {
	return document.NewDocument(id).AddField(p)
}

// AnalyzedLength would be stored with each term, and scores go by the file's size.
func (*piece) AnalyzedLength() int { return 1 }

func (*piece) Name() string                                       { return fieldName }
func (p *piece) Value() []byte                                    { return p.pairs }
func (*piece) ArrayPositions() []uint64                           { return nil }
func (*piece) EncodedFieldType() byte                             { return 't' }
func (*piece) Analyze()                                           {}
func (*piece) Options() index.FieldIndexingOptions                { return index.IndexField | index.StoreField }
func (p *piece) AnalyzedTokenFrequencies() index.TokenFrequencies { return p.terms }
func (*piece) NumPlainTextBytes() uint64                          { return 0 }
func (*piece) Size() int                                          { return 0 }
func (*piece) GoString() string                                   { return fieldName }
