package segments

import (
	"github.com/RoaringBitmap/roaring/v2"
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

// plugin is Bleve's own, but takes a segment that is built already.
type plugin struct{ zap.ZapPlugin }

func init() { scorch.RegisterSegmentPlugin(new(plugin), true) }

func (p *plugin) NewUsing(documents []index.Document, config map[string]any) (segment.Segment, uint64, error) {
	if c, isCarrier := documents[0].(carrier); isCarrier {
		return c.built.segment, c.built.size, nil
	}
	return p.ZapPlugin.NewUsing(documents, config)
}

// MergeUsing keeps unmapping the pages that the merge has read. They stay in the kernel's cache, but
// the process would grow by the size of all its segments.
func (p *plugin) MergeUsing(
	segments []segment.Segment, drops []*roaring.Bitmap, path string, closed chan struct{}, stats segment.StatsReporter, config map[string]any,
) ([][]uint64, uint64, error) {
	return p.ZapPlugin.MergeUsing(segments, drops, path, closed, &shedder{StatsReporter: stats, segments: segments}, config)
}

// shedder is told of each write of a merge, on its goroutine.
type shedder struct {
	segment.StatsReporter
	segments []segment.Segment
	written  uint64
}

func (s *shedder) ReportBytesWritten(size uint64) {
	const interval = 8 << 20
	s.StatsReporter.ReportBytesWritten(size)
	if s.written += size; s.written < interval {
		return
	}
	s.written = 0
	for _, source := range s.segments {
		if mapped, isFile := source.(*zap.Segment); isFile {
			_ = unix.Madvise(mapped.Data(), unix.MADV_DONTNEED)
		}
	}
}
