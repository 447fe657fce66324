package fulltext

import (
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
)

// piece is a Bleve field whose terms are counted already. Going around Bleve's
// analysis takes a fraction of the memory and time.
type piece struct {
	terms  index.TokenFrequencies
	length int
	spare  []index.TokenFreq
}

var _ index.Field = (*piece)(nil)

func (p *piece) count(term []byte) {
	p.length++
	counted := p.terms[string(term)]
	if counted == nil {
		if len(p.spare) == 0 {
			p.spare = make([]index.TokenFreq, 64)
		}
		counted, p.spare = &p.spare[0], p.spare[1:]
		p.terms[string(term)] = counted
	}
	counted.SetFrequency(counted.Frequency() + 1)
}

func (p *piece) document(id string) index.Document {
	return document.NewDocument(id).AddField(p)
}

func (*piece) Name() string                                       { return fieldName }
func (*piece) Value() []byte                                      { return nil }
func (*piece) ArrayPositions() []uint64                           { return nil }
func (*piece) EncodedFieldType() byte                             { return 't' }
func (*piece) Analyze()                                           {}
func (*piece) Options() index.FieldIndexingOptions                { return index.IndexField }
func (p *piece) AnalyzedLength() int                              { return p.length }
func (p *piece) AnalyzedTokenFrequencies() index.TokenFrequencies { return p.terms }
func (*piece) NumPlainTextBytes() uint64                          { return 0 }
func (*piece) Size() int                                          { return 0 }
func (*piece) GoString() string                                   { return fieldName }
