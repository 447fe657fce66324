package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

func (v *View) isShallow(path string) bool { return v.m.settings.ModeAt(path) == folder.Shallow }

// OptionsAt says how the file at a path is to be read.
func (v *View) OptionsAt(path string) extract.Options {
	options := v.m.options
	options.Deep = v.m.settings.ModeAt(path) == folder.Deep
	return options
}

// IsOutdated reports whether a file would now be read in another way than a note says: its name,
// the settings or its parser have changed.
func (v *View) IsOutdated(path string, note tree.Note) bool {
	if v.isShallow(path) {
		return note != tree.Note{}
	}
	return note.Method != v.OptionsAt(path).Plan(path, note.MIME).Method
}

// revised marks a file as unread if it is outdated. Until it is read, its old text is a better
// answer than none.
func (v *View) revised(path string, e tree.Entry) tree.Entry {
	if v.isShallow(path) {
		e.Doc, e.Note, e.Flags = 0, 0, e.Flags&^(tree.Unread|tree.Failed)
	} else if e.Flags&tree.Failed == 0 && v.IsOutdated(path, v.Note(e.Note)) {
		e.Flags |= tree.Unread
	}
	return e
}

func (tx *Tx) reviseBelow(top tree.ID, cause schedule.Cause) {
	for id := range tx.Walk(top) {
		if tx.Kind(id) != query.File {
			continue
		}
		old, path := tx.Get(id), tx.PathOf(id)
		e := tx.revised(path, old)
		tx.set(id, e)
		if e != old && e.Flags&tree.Unread != 0 {
			tx.m.schedule.Read(id, path, cause.Incidental())
		}
	}
}

// QueueUnread queues the files at or below an entry that are still to be read.
func (tx *Tx) QueueUnread(top tree.ID, cause schedule.Cause) {
	for id := range tx.Walk(top) {
		if tx.Kind(id) != query.File || tx.Flags(id)&tree.Unread == 0 {
			continue
		}
		if path := tx.PathOf(id); tx.isShallow(path) {
			tx.set(id, tx.revised(path, tx.Get(id)))
		} else {
			tx.m.schedule.Read(id, path, cause)
		}
	}
}

// Distrust marks the files at or below an entry as unread, and queues none.
func (tx *Tx) Distrust(top tree.ID) {
	for id := range tx.Walk(top) {
		if e := tx.Get(id); e.Kind == query.File && e.Note != 0 {
			e.Flags |= tree.Unread
			tx.set(id, e)
		}
	}
}

// SetContent records the reading of a file.
func (tx *Tx) SetContent(id tree.ID, doc uint32, note tree.Note, flags tree.Flags) {
	e := tx.Get(id)
	e.Doc, e.Note, e.Flags = doc, tx.edit().NoteID(note), flags
	tx.set(id, e)
}

// Reread takes some documents from their files, and queues these.
func (tx *Tx) Reread(docs *roaring.Bitmap) {
	cause := tx.m.schedule.Cause(schedule.Backlog)
	for id := range tx.All() {
		if !docs.Contains(tx.Doc(id)) {
			continue
		}
		tx.SetContent(id, 0, tx.Details(id), tx.Flags(id)|tree.Unread)
		if tx.Live(id) {
			tx.QueueUnread(id, cause)
		}
	}
}

// Deepen raises the mode of a folder, and queues the work that is missing. It never lowers one.
func (m *Model) Deepen(path string, mode folder.Mode) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	top := m.tree.Find(path)
	switch {
	case m.tree.Kind(top) != query.Folder:
		return errors.New("it is no folder of the index; dowsefs why tells the reason")
	case m.folder.Dir() == "" || m.folder.CheckRoom() != nil:
		return errors.New("the index is in memory alone, or its disk is full; see dowsefs status")
	case m.settings.ModeAt(path).Includes(mode):
		return nil
	}
	settings := m.settings.Deepen(path, mode)
	if err := m.save(settings); err != nil {
		return err
	}
	m.transact(func(tx *Tx) {
		tx.edit()
		m.settings, tx.changed = settings, true
		tx.reviseBelow(top, m.schedule.Cause(schedule.Backlog))
	})
	return nil
}

func (m *Model) save(settings folder.Settings) error {
	if err := settings.Save(m.folder.Dir()); err != nil {
		return fmt.Errorf("storing the settings: %w", err)
	}
	return nil
}

// moveModes has deepened folders keep their mode in a move. It is the one update that waits for
// the disk, since the settings must be there before the catalog has the move.
func (tx *Tx) moveModes(from, to string) {
	m := tx.m
	settings := m.settings.Moved(from, to)
	if !slices.Equal(settings.Deepened, m.settings.Deepened) {
		_ = m.life.Fail(m.save(settings))
		m.settings = settings
	}
}
