package fulltext

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/util"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"go.etcd.io/bbolt"
)

// Check reads every segment against its checksum. Bleve never does: a damaged one
// opens, and fails or answers wrongly later.
func (ix *Bleve) Check() error {
	s, err := ix.snapshot()
	if err != nil {
		return err
	}
	defer s.close()
	for _, seg := range s.state.Segments() {
		if stored, ok := seg.Segment().(segment.PersistedSegment); ok {
			if err := checkSegment(stored.Path()); err != nil && !os.IsNotExist(err) { // a merge may have replaced it
				return err
			}
		}
	}
	return nil
}

// checkRoot notices a list of segments that is cut short, which Bolt opens only to panic at a
// later write. It also checks the segments of the latest state: if one fails to load, Bleve
// falls back to an older state in silence, and then trips over the files of the newer one.
func checkRoot(dir string) error {
	path := filepath.Join(dir, "root.bolt")
	info, err := os.Stat(path)
	if os.IsNotExist(err) || err == nil && info.Size() == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return fmt.Errorf("%s is cut short", info.Name())
		}
		states := tx.Bucket(util.BoltSnapshotsBucket)
		if states == nil {
			return nil
		}
		epoch, _ := states.Cursor().Last()
		latest := states.Bucket(epoch)
		if latest == nil {
			return nil
		}
		return latest.ForEachBucket(func(key []byte) error {
			if key[0] == util.BoltInternalKey[0] || key[0] == util.BoltMetaDataKey[0] {
				return nil
			}
			return checkSegment(filepath.Join(dir, string(latest.Bucket(key).Get(util.BoltPathKey))))
		})
	})
}

// HasSegments reports whether a document was ever stored in dir.
func HasSegments(dir string) bool {
	files, _ := os.ReadDir(dir)
	return slices.ContainsFunc(files, func(file os.DirEntry) bool { return filepath.Ext(file.Name()) == ".zap" })
}

// checkSegment knows that a zap file ends in the CRC-32 of all before it.
func checkSegment(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	var stored uint32
	if _, err = io.CopyN(sum, file, info.Size()-crc32.Size); err == nil {
		err = binary.Read(file, binary.BigEndian, &stored)
	}
	if err == nil && stored != sum.Sum32() {
		err = fmt.Errorf("the segment %s fails its checksum", info.Name())
	}
	return err
}

// placeholder is a document number that no content has.
const placeholder = 0

// Documents implements [Index]. One that is only begun is still in the outbox.
func (ix *Bleve) Documents(context.Context) (whole, begun *roaring.Bitmap, _ error) {
	s, err := ix.snapshot()
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	docs := roaring.New()
	for i, seg := range s.state.Segments() {
		for piece := range roaring.Values(seg.DocNumbersLive()) {
			doc, err := s.caches[i].numbers.of(seg, uint64(piece))
			if err != nil {
				return nil, nil, err
			}
			docs.Add(doc)
		}
	}
	docs.Remove(placeholder)
	return docs, docs, nil
}

// Compact rewrites the index if a third of it is deleted documents. Bleve itself
// merges only when there are too many segments, and a short run ends before it does.
func (ix *Bleve) Compact(ctx context.Context) error {
	const worthwhile, small, mostSegments = 256 << 10, 32 << 20, 12
	s, err := ix.snapshot()
	if err != nil {
		return err
	}
	var size, live int64
	for _, seg := range s.state.Segments() {
		size, live = size+seg.FileSize(), live+seg.LiveFileSize()
	}
	scattered := len(s.state.Segments()) > mostSegments && size < small
	s.close()
	engine, ok := ix.engine.(*scorch.Scorch)
	if !ok || !scattered && size-live < max(size/3, worthwhile) {
		return nil
	}
	// A single segment is never merged, so give it company.
	b := ix.NewBatch(ctx)
	b.Begin(placeholder, 0, nil)
	b.Feed(nil, true)
	receipt, err := b.Commit()
	if err == nil {
		err = receipt.Durable(ctx)
	}
	if err != nil {
		return err
	}
	return engine.ForceMerge(ctx, nil)
}
