package segments

import (
	bleve "github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
	"golang.org/x/sys/unix"
)

// Built is a segment on its way into an index.
type Built struct {
	segment segment.Segment
	size    uint64
	firstID string
}

// Document returns one that stands for the whole segment, as the only update of a batch. That has to
// delete the segment's other ids, if the index may have them.
func (b *Built) Document() index.Document { return carrier{bleve.NewDocument(b.firstID), b} }

type carrier struct {
	*bleve.Document
	built *Built
}

// plugin is Bleve's own, but takes a segment that is built already, and has a merge of ours.
type plugin struct{ zap.ZapPlugin }

func init() { scorch.RegisterSegmentPlugin(new(plugin), true) }

// ownKey marks the configuration of an index whose segments are all ours. The plugin serves every index
// of the process, and our merge would drop the fields of another.
const ownKey = "dowsefs"

// Config returns the option segmentConfig for such an index.
func Config() map[string]any { return map[string]any{ownKey: true} }

func (p *plugin) NewUsing(documents []index.Document, config map[string]any) (segment.Segment, uint64, error) {
	if c, isCarrier := documents[0].(carrier); isCarrier {
		return c.built.segment, c.built.size, nil
	}
	return p.ZapPlugin.NewUsing(documents, config)
}

// Terms goes through those of a dictionary without their counts, for which it would read each one's postings.
func Terms(dictionary segment.TermDictionary, a segment.Automaton, first, until []byte) segment.DictionaryIterator {
	return dictionary.(*zap.Dictionary).AutomatonIteratorOmitCount(a, first, until)
}

// Unmap gives up the pages of a segment that were read. They stay in the kernel's cache, but the
// process would grow by the size of all its segments.
func Unmap(s segment.Segment) {
	if mapped, isFile := s.(*zap.Segment); isFile {
		_ = unix.Madvise(mapped.Data(), unix.MADV_DONTNEED)
	}
}
