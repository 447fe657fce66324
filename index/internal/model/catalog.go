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
	cause := m.schedule.Cause(schedule.Backlog)
	m.transact(func(tx *Tx) {
		err = m.catalog.Entries(func(path string, stored catalog.Entry) {
			m.catalog.Serials.Pass(stored.Serial)
			m.catalog.Docs.Pass(uint64(stored.Doc))
			if stored.Doc != 0 && !hasDoc(stored.Doc) {
				stored.Doc, stored.Flags = 0, stored.Flags|tree.Unread
			}
			id := tx.load(path, stored)
			if id == 0 || stored.Kind != query.File {
				return
			}
			if revise {
				tx.set(id, tx.revised(path, tx.Get(id)))
			}
			if tx.Flags(id)&tree.Unread != 0 {
				m.schedule.Read(id, path, cause)
			}
		})
	})
	m.lostDocs.Store(true)
	return err
}

func (tx *Tx) load(path string, stored catalog.Entry) tree.ID {
	m, t, id := tx.m, tx.edit(), tree.Root
	folderPath, name := walker.Split(path)
	parent := tx.Find(folderPath)
	if tx.Kind(parent) != query.Folder {
		m.catalog.Delete(path, false) // the deletion of its folder was cut short
		return 0
	}
	e := stored.Entry
	e.Note, e.Tags = t.NoteID(stored.Details), t.TagsID(stored.TagList)
	if path == "" {
		t.Set(id, e)
	} else {
		id = t.Add(parent, name, e)
	}
	tx.noteChange(id)
	if e.Kind == query.Folder && e.Note != 0 {
		m.unlisted[id] = true
	}
	if e.Skipped > 0 {
		m.skipped[id] = nil
	}
	return id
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
