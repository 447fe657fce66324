// Package contents keeps what is known of each distinct content: its record, its stored text and
// its document in the text index. It knows no path.
//
// A new record comes with a row in the catalog's outbox, in one transaction. Feeders bring the
// rows into the text index, and acknowledge them once that is on disk. So whatever the text index
// loses, to a crash or an outage, is mended by posting rows again. And what a power cut takes of
// texts and thumbnails belongs to rows that are still open.
package contents

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/monitor"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/textstore"
	"dowsefs/internal/durable"
)

// Store is safe for concurrent use. Its locks are taken in the order writer, mu.
type Store struct {
	life     *life.Life
	folder   *folder.Folder
	catalog  *catalog.Catalog
	schedule *schedule.Schedule
	engine   folder.Engine

	// These are set before there is any record.
	texts *textstore.Store
	bleve atomic.Pointer[fulltext.Bleve] // nil on a cluster

	place placement

	newThumbnails durable.Set

	// wordsBroken is set when the text index fails for a reason of its own.
	wordsBroken atomic.Bool

	// writer orders the changes to records, and may be held while the catalog reads or syncs.
	writer sync.Mutex

	mu monitor.Monitor // guards the rest, and is never held during I/O
	// known has the documents with a record, and withText those of them that have text.
	known, withText roaring.Bitmap
	layouts         layouts
	hashes          hashFilter
	// condemned had no entry at the last sweep. They go at the next, which leaves a search that is
	// under way the time to finish with them.
	condemned roaring.Bitmap
	// untidy is set if the packs may hold text without a record, and lostScans if the catalog may hold such pages.
	untidy, lostScans bool
	// admitted counts the new contents since the last checkpoint.
	admitted int
	outbox   outbox
	link     link
}

// New returns a store without any content, which takes none before [Store.Load].
func New(l *life.Life, f *folder.Folder, c *catalog.Catalog, s *schedule.Schedule, engine folder.Engine) *Store {
	return &Store{life: l, folder: f, catalog: c, schedule: s, engine: engine, outbox: newOutbox(), layouts: newLayouts()}
}

// Close closes the stores, once the life has ended.
func (s *Store) Close() (err error) {
	if bleve := s.bleve.Load(); bleve != nil {
		err = bleve.Close()
	}
	if s.texts != nil {
		err = errors.Join(err, s.newThumbnails.Sync(), s.texts.Close())
	}
	if s.wordsBroken.Load() && s.folder.Rebuilds {
		// It may well open again, and fail again.
		err = errors.Join(err, os.RemoveAll(s.folder.Path(folder.WordsDir)))
	}
	return err
}

// Record returns that of a document. Its Doc is 0 if there is none.
func (s *Store) Record(doc uint32) (catalog.Content, error) { return s.catalog.Content(doc) }

// Find returns the record with this hash and method. Its Doc is 0 if there is none.
func (s *Store) Find(hash [32]byte, method string) (catalog.Content, error) {
	s.mu.Lock()
	mayHave := s.hashes.mayHave(&hash)
	s.mu.Unlock()
	if !mayHave {
		return catalog.Content{}, nil
	}
	return s.catalog.Find(hash, method)
}

// Hashes is [catalog.Catalog.Hashes].
func (s *Store) Hashes(start string, visit func(hash [32]byte, doc uint32)) error {
	return s.catalog.Hashes(start, visit)
}

// Writer returns a writer for a new text, to be released after [Store.Admit].
func (s *Store) Writer() (*textstore.Writer, error) { return s.texts.Writer() }

// ErrSwept is the error for a content that would be built on one that has been dropped or superseded.
var ErrSwept = errors.New("an earlier section is gone")

// Admit returns the record of a content that has been read, making it if it is new. Its Sections are
// those that it shares, and it gets the new ones after them.
func (s *Store) Admit(content catalog.Content, sections ...catalog.Content) (catalog.Content, error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	known, err := s.Find(content.Hash, content.Note.Method)
	if err != nil {
		return known, s.life.Fail(err)
	}
	isSwept := slices.ContainsFunc(content.Sections, func(doc uint32) bool { return !s.Keep(doc) })
	if known.Doc != 0 || isSwept { // another reader was faster, or a sweep was
		s.mu.Change(func() { s.untidy = true })
	}
	switch {
	case known.Doc != 0:
		return known, nil
	case isSwept:
		return known, ErrSwept
	}
	for _, section := range sections {
		content.Sections = append(content.Sections, s.put(section).Doc)
	}
	content = s.put(content)
	s.mu.Change(func() { s.condemned.Add(content.Doc) }) // until an entry keeps it
	return content, nil
}

// put gives a new record its number and its row.
func (s *Store) put(content catalog.Content) catalog.Content {
	content.Doc = uint32(s.catalog.Docs.Next())
	var rows []catalog.Row
	if hasFiles(content) {
		s.noteThumbnail(content)
		rows = append(rows, s.newRow(content.Doc))
	}
	s.catalog.PutContent(content, rows...)
	s.mu.Change(func() {
		s.admitted++
		s.noteRecord(content)
		for _, row := range rows {
			s.post(row, &content)
		}
	})
	return content
}

func (s *Store) noteRecord(content catalog.Content) {
	s.known.Add(content.Doc)
	s.layouts.add(content)
	s.hashes.add(&content.Hash)
	s.outbox.lastDoc = max(s.outbox.lastDoc, content.Doc)
	if content.TextSize > 0 {
		s.withText.Add(content.Doc)
	}
}

// Keep is for the update that gives an entry a document. It saves that from the next sweep, and
// reports whether it still has its record.
func (s *Store) Keep(doc uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.condemned.Remove(doc)
	return s.known.Contains(doc)
}

// Has reports whether a document has a record.
func (s *Store) Has(doc uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known.Contains(doc)
}

// WithText returns the documents that have text.
func (s *Store) WithText() *roaring.Bitmap {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withText.Clone()
}

// CountTexts returns their number.
func (s *Store) CountTexts() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withText.GetCardinality()
}

// ThumbnailFile is where in the index folder the thumbnail of a content lies.
func ThumbnailFile(c catalog.Content) string {
	method := crc32.ChecksumIEEE([]byte(c.Note.Method))
	return filepath.Join(folder.ThumbnailDir, fmt.Sprintf("%x/%x-%08x.png", c.Hash[:1], c.Hash[1:16], method))
}
