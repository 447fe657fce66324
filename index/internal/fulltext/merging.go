package fulltext

import (
	"math"

	"github.com/blevesearch/bleve/v2/index/scorch/mergeplan"
)

// Bleve weighs segments by their documents, of which ours may have ten or ten thousand in the same
// bytes. By bytes, an index may have ten segments of each size from smallSegment up, in steps of ten.
// So those of a first index are not merged before it has some 300 MB.
const smallSegment = 256 << 10

var mergeOptions = map[string]int64{"FloorSegmentFileSize": smallSegment}

// A function cannot be among the options of one index.
func init() { mergeplan.DefaultMergePlanOptions.ScoreSegments = mergeCost }

// mergeCost is low for segments of one size, for small ones, and for those with many deleted documents.
func mergeCost(segments []mergeplan.Segment, _ *mergeplan.MergePlanOptions) float64 {
	var largest, all, live, documents float64
	for _, s := range segments {
		size := float64(max(s.LiveFileSize(), smallSegment))
		largest, all = max(largest, size), all+size
		live, documents = live+float64(s.LiveSize()), documents+float64(s.FullSize())
	}
	return largest / all * math.Pow(all, 0.1) * math.Pow(live/max(documents, 1), 2)
}
