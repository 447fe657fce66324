// Package model holds the entries of the source: the tree in memory, and its copy in the catalog.
// It applies findings in order, queues the files that these leave to be read, and hands readers a
// view. It never calls the source.
package model

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/tesseract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
)

// Model is safe for concurrent use. Its locks are taken in the order writer, mu, observers.
type Model struct {
	// Locate is [volumes.Volumes.Locate], by which files without an inode number are told apart.
	Locate func(path string) string

	life     *life.Life
	folder   *folder.Folder
	catalog  *catalog.Catalog
	schedule *schedule.Schedule

	// writer keeps the entries as they are. Whatever waits for the disk holds it alone, so that
	// readers go on.
	writer sync.Mutex
	// mu is held by an update that changes something, and shared by views.
	// isWanted is set while an update waits for it.
	mu       sync.RWMutex
	isWanted atomic.Bool

	tree     *tree.Tree
	settings folder.Settings
	// options and languages are what the settings say of reading files, and of OCR.
	options   extract.Options
	languages string
	// unlisted has the folders that could not be listed; their notes say why.
	unlisted map[tree.ID]bool
	// outages has the last one of each share, by its path.
	outages map[string]Outage
	// troubled has the entries with a problem, so that nobody need walk the tree for them.
	troubled bitset.BitSet
	// awaitingOCR has the files with scanned pages that are not read.
	awaitingOCR bitset.BitSet
	// skipped has the names in each folder that the rules leave out, once it has been listed.
	skipped map[tree.ID]map[string]bool
	removed removed
	// lostDocs is set when a document may have lost its last entry.
	lostDocs atomic.Bool

	observers observers
}

// New returns a model that holds only the root.
func New(l *life.Life, f *folder.Folder, c *catalog.Catalog, s *schedule.Schedule, settings folder.Settings) *Model {
	m := &Model{
		Locate: func(path string) string { return path }, outages: map[string]Outage{},
		life: l, folder: f, catalog: c, schedule: s, settings: settings,
		tree: tree.New(), unlisted: map[tree.ID]bool{}, skipped: map[tree.ID]map[string]bool{},
		observers: observers{sights: map[*Sight]bool{}, paused: map[*View]bool{}},
	}
	m.options.Encodings, _ = extract.ParseEncodings(settings.Encodings) // they were checked
	m.options.Pictures, _ = extract.ParsePictures(settings.OCR.Pictures)
	m.languages = tesseract.Set(settings.OCR.Languages)
	return m
}

// MostPerUpdate is how many findings one update may apply.
const MostPerUpdate = 256

// catalogSlack is how many changes may wait for the catalog.
const catalogSlack = 8192

// Tx is an update under way. Readers see all of it or nothing.
type Tx struct {
	*View
	isLocked, changed bool
}

// Update runs changes, which must not wait for anything. It refuses when the index has stopped,
// or its disk is full.
func (m *Model) Update(changes func(*Tx)) error {
	if err := m.folder.CheckRoom(); err != nil {
		return err
	}
	if err := m.catalog.Await(catalogSlack); err != nil {
		return err
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	if m.life.Err() != nil {
		return context.Cause(m.life)
	}
	m.catalog.Serials.Reserve(MostPerUpdate)
	m.transact(changes)
	return nil
}

// transact needs the writer lock.
func (m *Model) transact(changes func(*Tx)) {
	tx := &Tx{View: &View{Reader: &m.tree.Reader, m: m}}
	defer func() {
		if tx.isLocked {
			m.mu.Unlock()
		}
	}()
	changes(tx)
	if tx.changed {
		m.schedule.Bump()
	}
}

// edit comes before any change, and shuts readers out for the rest of the update. Most updates of a
// scan find nothing to change.
func (tx *Tx) edit() *tree.Tree {
	if !tx.isLocked {
		tx.m.isWanted.Store(true)
		tx.m.mu.Lock()
		tx.m.isWanted.Store(false)
		tx.isLocked = true
	}
	return tx.m.tree
}

// set replaces an entry, in the tree and, if it is live, in the catalog.
func (tx *Tx) set(id tree.ID, e tree.Entry) {
	if e == tx.Get(id) {
		return
	}
	tx.setInTree(id, e)
	if tx.Live(id) {
		tx.m.catalog.Put(tx.PathOf(id), tx.stored(id))
	}
}

func (tx *Tx) setInTree(id tree.ID, e tree.Entry) {
	if old := tx.Doc(id); old != 0 && old != e.Doc {
		tx.m.lostDocs.Store(true)
	}
	tx.edit().Set(id, e)
	tx.noteChange(id)
}

func (tx *Tx) noteChange(id tree.ID) {
	tx.changed = true
	tx.m.troubled.SetTo(uint(id), tx.Problem(id) != "")
	tx.noteScans(id, tx.Details(id))
}

// SetStarting marks the root until the index has been compared with the whole source.
func (tx *Tx) SetStarting(starting bool) {
	root := tx.Get(tree.Root)
	root.Flags &^= tree.Unread
	if starting {
		root.Flags |= tree.Unread
	}
	tx.set(tree.Root, root)
}
