package fulltext

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"dowsefs/index/internal/fulltext/segments"
	"dowsefs/internal/durable"
)

const fieldName = segments.Field

// Bleve is an [Index] in a folder. It stores no positions and no text, only a filter of
// the pairs of words.
//
// A document with very many distinct terms is stored as several pieces, so that
// memory does not grow with the size of a file. A piece's id is the document's
// number and its own, big-endian in four and two bytes.
type Bleve struct {
	dir     string
	engine  index.Index
	workers *index.AnalysisQueue

	// introducing is held while a segment goes into the index, and is taken before mu.
	introducing sync.Mutex
	mu          sync.Mutex
	caches      map[uint64]*segmentCache // by segment id
	// introduced has every document that the index has, and some that it had.
	introduced *roaring.Bitmap
}

// Scorch finds its error callback by name in a global table, and tells it only
// the folder. Without a callback it retries a failed write forever, in silence.
const callbackName = "dowsefs"

var (
	failuresMu sync.Mutex
	failures   = map[string]func(error){}
)

func init() {
	scorch.RegistryAsyncErrorCallbacks[callbackName] = func(err error, dir string) {
		failuresMu.Lock()
		failed := failures[dir]
		failuresMu.Unlock()
		if failed != nil {
			failed(fmt.Errorf("writing the text index: %w", err))
		}
	}
}

// Open opens the text index in dir, making it if need be. If a background write
// fails, failed is called.
func Open(dir string, failed func(error)) (*Bleve, error) {
	if err := durable.MakeFolder(dir); err != nil {
		return nil, fmt.Errorf("making the text index: %w", err)
	}
	if err := checkRoot(dir); err != nil {
		return nil, fmt.Errorf("opening the text index: %w", err)
	}
	ix := &Bleve{dir: dir, workers: index.NewAnalysisQueue(1)}
	failuresMu.Lock()
	failures[dir] = failed
	failuresMu.Unlock()
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":                   dir,
		"unsafe_batch":           true, // Commit waits for the disk itself
		"bolt_timeout":           "1s",
		"asyncErrorCallbackName": callbackName,
		"scorchMergePlanOptions": mergeOptions,
		"segmentConfig":          segments.Config(),
		// Or it would merge the segments that wait to be written, however large.
		"scorchPersisterOptions": map[string]int{"MemoryPressurePauseThreshold": 0},
	}, ix.workers)
	if err == nil {
		err = engine.Open()
	}
	if err != nil {
		ix.release()
		return nil, fmt.Errorf("opening the text index: %w", err)
	}
	ix.engine = engine
	if ix.introduced, _, err = ix.Documents(context.Background()); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the text index: %w", err), ix.Close())
	}
	return ix, nil
}

// Close closes the index. Batches that were not yet durable may be dropped.
func (ix *Bleve) Close() error {
	defer ix.release()
	return ix.engine.Close()
}

func (ix *Bleve) release() {
	ix.workers.Close()
	failuresMu.Lock()
	defer failuresMu.Unlock()
	delete(failures, ix.dir)
}

func pieceID(doc uint32, piece uint16) string {
	return string(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(nil, doc), piece))
}

func docOfPiece(id []byte) (uint32, error) {
	if len(id) != len(pieceID(0, 0)) {
		return 0, errors.New("a document's id is damaged")
	}
	return binary.BigEndian.Uint32(id), nil
}
