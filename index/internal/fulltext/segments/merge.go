package segments

import (
	"errors"
	"os"

	"github.com/RoaringBitmap/roaring/v2"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// mostMerged is how many documents a posting can tell apart.
const mostMerged = 1 << 24

// MergeUsing writes the new segment as it goes. Bleve's own merge holds all of its dictionary in memory,
// which for a file of base64 is hundreds of megabytes.
func (p *plugin) MergeUsing(
	segments []segment.Segment, deleted []*roaring.Bitmap, path string, closed chan struct{}, stats segment.StatsReporter, config map[string]any,
) ([][]uint64, uint64, error) {
	u := newUnion(segments, deleted, closed)
	if config[ownKey] == nil || u.documents == 0 || u.documents > mostMerged {
		return p.ZapPlugin.MergeUsing(segments, deleted, path, closed, stats, config)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := writeUnion(file, u)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
		if errors.Is(err, segment.ErrClosed) {
			return nil, 0, segment.ErrClosed // Bleve knows it only unwrapped
		}
		return nil, 0, err
	}
	return u.numbers, size, nil
}

func writeUnion(file *os.File, u *union) (size uint64, _ error) {
	// Under a name that ends in .zap, Bleve would try to delete it as a segment that is not in use.
	scratch, err := os.OpenFile(file.Name()+".terms", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	defer scratch.Close()
	_ = os.Remove(scratch.Name())
	w := &writer{file: file, transducer: &fileSpool{file: scratch}, documents: u.documents}
	at, err := w.writeSegment(u)
	if err := errors.Join(u.err, err); err != nil {
		return 0, err
	}
	if err := w.writeFooter(at); err != nil {
		return 0, err
	}
	return w.offset(), file.Sync()
}

// fileSpool is a [spool] on disk.
type fileSpool struct {
	file          *os.File
	read, written int64
}

func (s *fileSpool) Len() int { return int(s.written - s.read) }

func (s *fileSpool) Write(p []byte) (int, error) {
	n, err := s.file.WriteAt(p, s.written)
	s.written += int64(n)
	return n, err
}

func (s *fileSpool) Read(p []byte) (int, error) {
	n, err := s.file.ReadAt(p, s.read)
	s.read += int64(n)
	return n, err
}
