package model

import (
	"errors"
	"io/fs"
	"os"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Load builds the tree from the catalog, and queues the files that were left unread. With revise,
// those that today's settings and parsers would read otherwise are among them.
func (m *Model) Load(hasDoc func(uint32) bool, revise bool) (err error) {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.transact(func(tx *Tx) {
		l := loader{Tx: tx, hasDoc: hasDoc, revises: revise, cause: m.schedule.Cause(schedule.Backlog), folder: tree.Root}
		err = m.catalog.Entries(l.load)
	})
	m.lostDocs.Store(true)
	return err
}

// loader is the update that fills the tree.
type loader struct {
	*Tx
	hasDoc  func(uint32) bool
	revises bool
	cause   schedule.Cause
	// folder is that of the last entry, which most entries share.
	folder     tree.ID
	folderPath string
}

func (l *loader) load(path string, stored catalog.Entry) {
	m, e := l.m, stored.Entry
	m.catalog.Serials.Pass(e.Serial)
	m.catalog.Docs.Pass(uint64(e.Doc))
	folderPath, name := walker.Split(path)
	if folderPath != l.folderPath {
		l.folder, l.folderPath = l.Find(folderPath), folderPath
	}
	if l.Kind(l.folder) != query.Folder {
		m.catalog.Delete(path, false) // the deletion of its folder was cut short
		return
	}
	if e.Doc != 0 && !l.hasDoc(e.Doc) {
		e.Doc, e.Flags = 0, e.Flags|tree.Unread
	}
	t, id := l.edit(), tree.Root
	e.Note, e.Tags = t.NoteID(stored.Details), t.TagsID(stored.TagList)
	if path == "" {
		t.Set(id, e)
	} else {
		id = t.Add(l.folder, name, e)
	}
	l.noteChange(id)
	if e.Kind == query.Folder && e.Note != 0 {
		m.unlisted[id] = true
	}
	if e.Skipped > 0 {
		m.skipped[id] = nil
	}
	if e.Kind == query.File {
		l.takeUpFile(id, path, e)
	}
}

// takeUpFile queues a file that was left unread, or is outdated.
func (l *loader) takeUpFile(id tree.ID, path string, stored tree.Entry) {
	e := stored
	if l.revises {
		e = l.revised(path, stored)
	}
	if e != stored {
		l.set(id, e)
	}
	if e.Flags&tree.Unread != 0 {
		l.m.schedule.Read(id, path, l.cause)
	}
}

// Persist attaches the catalog of an ephemeral index to its folder, and writes the tree down.
func (m *Model) Persist() error {
	m.writer.Lock()
	defer m.writer.Unlock()
	if err := m.catalog.Attach(m.folder.Path(folder.CatalogDir)); err != nil {
		return err
	}
	v := m.View()
	defer v.Close()
	for id := range v.Walk(tree.Root) {
		e := v.stored(id)
		if id == tree.Root {
			e.Flags |= tree.Unread // until the last entry is stored, a scan is owed
		}
		m.catalog.Put(v.PathOf(id), e)
		if err := m.catalog.Await(catalogSlack); err != nil {
			return err
		}
	}
	m.catalog.Put("", v.stored(tree.Root))
	return nil
}

// AcceptMovedSource takes whatever the source is now for the one that was indexed, if the folder
// says that it has moved.
func (m *Model) AcceptMovedSource() error {
	marker := m.folder.Path(folder.MovedFile)
	if _, err := os.Stat(marker); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	m.transact(func(tx *Tx) {
		tx.SetUnlisted(tree.Root, nil)
		root := tx.Get(tree.Root)
		root.Inode, root.Born, root.Changed = 0, 0, 0
		tx.set(tree.Root, root)
	})
	if err := m.catalog.Sync(); err != nil {
		return err
	}
	return os.Remove(marker)
}
