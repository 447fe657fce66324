package model

import (
	"maps"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// removed keeps track of the tree's buried entries, in case they turn up moved or saved anew.
type removed struct {
	byPath map[string]tree.ID // the last one that each path had
	paths  map[tree.ID]string // the last one of each
	// backups has the former path of live files that look set aside by an editor.
	backups     map[tree.ID]string
	first, last time.Time // of the additions since the last purge
}

func (r *removed) touch() {
	r.last = time.Now()
	if r.byPath == nil {
		r.byPath, r.paths, r.backups = map[string]tree.ID{}, map[tree.ID]string{}, map[tree.ID]string{}
		r.first = r.last
	}
}

func (r *removed) note(id tree.ID, path string) {
	r.touch()
	r.byPath[path], r.paths[id] = id, path
}

// noteBackup remembers a rename such as that of notes.txt to notes.txt~.
func (r *removed) noteBackup(id tree.ID, from, to string) {
	fromFolder, fromName := walker.Split(from)
	toFolder, toName := walker.Split(to)
	isBackupName := strings.Contains(toName, fromName) || strings.HasSuffix(strings.ToLower(toName), ".tmp")
	if fromFolder == toFolder && isBackupName {
		r.touch()
		r.backups[id] = from
	}
}

// LastPath returns the path that a live entry has, or that a removed one had.
func (v *View) LastPath(id tree.ID) string {
	top := id
	for v.Parent(top) != 0 {
		top = v.Parent(top)
	}
	return walker.Join(v.m.removed.paths[top], v.Path(top, id))
}

// FindLast returns the entry at a path, or else the buried one that was last there, or 0.
func (v *View) FindLast(path string) tree.ID {
	if id := v.Find(path); id != 0 {
		return id
	}
	if id := v.m.removed.byPath[path]; id != 0 && v.Parent(id) == 0 {
		return id
	}
	folder, name := walker.Split(path)
	if above := v.FindLast(folder); above != 0 {
		return v.Child(above, name)
	}
	return 0
}

func (tx *Tx) remove(id tree.ID, path string) {
	tx.bury(id, path)
	tx.m.catalog.Delete(path, tx.Kind(id) == query.Folder)
}

// displace is remove for a path that is about to get another entry. A file's record stays until that
// overwrites it, or a crash between the two would lose the id which the new one inherits.
func (tx *Tx) displace(id tree.ID, path string) {
	if tx.Kind(id) == query.Folder {
		tx.remove(id, path)
	} else {
		tx.bury(id, path)
	}
}

func (tx *Tx) bury(id tree.ID, path string) {
	t := tx.edit()
	tx.m.removed.note(id, path)
	tx.handBackID(id)
	t.Bury(id)
	tx.changed = true
}

// handBackID completes a save that set the old file aside, wrote a new one and now deletes the
// old: the new one gets its id.
func (tx *Tx) handBackID(backup tree.ID) {
	path, isBackup := tx.m.removed.backups[backup]
	if !isBackup {
		return
	}
	delete(tx.m.removed.backups, backup)
	heir := tx.Find(path)
	if heir == 0 {
		tx.m.removed.note(backup, path) // the new file has yet to be seen, and will inherit
		return
	}
	old, saved := tx.Get(backup), tx.Get(heir)
	if saved.Kind != query.File || saved.Serial <= old.Serial {
		return
	}
	old.Serial, saved.Serial = saved.Serial, old.Serial
	tx.set(backup, old)
	tx.set(heir, saved)
}

// keptSuffix ends the name under which editors leave the old file after a save. Other names are those of
// passing backups or of rotated logs, so what is moved there keeps its id for as long as it stays.
const keptSuffix = "~"

// takeBackID completes a save that has kept the old file as a backup: the new one at path gets its id.
func (tx *Tx) takeBackID(path string) {
	if len(tx.m.removed.backups) == 0 {
		return
	}
	backup := tx.Find(path + keptSuffix)
	if tx.m.removed.backups[backup] == path {
		tx.handBackID(backup)
	}
}

// inherit returns the entry of this kind that was last at a path, if it is still buried, and takes
// its id from it. Otherwise it returns the zero entry.
func (tx *Tx) inherit(path string, kind query.Kind, heir tree.ID) tree.Entry {
	id := tx.m.removed.byPath[path]
	delete(tx.m.removed.byPath, path)
	hasMovedOn := tx.Parent(id) != 0 // though perhaps into a folder that is buried
	wasBuriedElsewhere := tx.m.removed.paths[id] != path
	if id == 0 || id == heir || hasMovedOn || wasBuriedElsewhere || kind == query.Folder {
		return tree.Entry{}
	}
	before := tx.Get(id)
	if before.Kind != kind || before.Serial == 0 {
		return tree.Entry{}
	}
	nameless := before
	nameless.Serial = 0
	tx.set(id, nameless)
	return before
}

// NoteWrite marks the buried names of an inode as unread.
func (tx *Tx) NoteWrite(inode uint64) {
	for id := range tx.WithInode(inode) {
		if e := tx.Get(id); e.Kind == query.File && !tx.Live(id) {
			e.Flags |= tree.Unread
			tx.set(id, e)
		}
	}
}

// Purge frees the buried entries once deletions have paused, or gone on for long. It then calls
// freeing, before any of their ids is given to another entry.
func (m *Model) Purge(freeing func(*View)) {
	const pause, longest = 3 * time.Second, time.Minute
	m.writer.Lock()
	defer m.writer.Unlock()
	r := &m.removed
	isDue := r.byPath != nil && (time.Since(r.last) >= pause || time.Since(r.first) >= longest)
	m.transact(func(tx *Tx) {
		if isDue && m.schedule.Free(tx.Buried()) {
			tx.edit().Purge()
			maps.DeleteFunc(m.unlisted, func(id tree.ID, _ bool) bool { return !tx.Live(id) })
			maps.DeleteFunc(m.skipped, func(id tree.ID, _ map[string]bool) bool { return !tx.Live(id) })
			freeing(tx.View)
			*r = removed{}
			m.lostDocs.Store(true)
		}
		tx.edit().DropUnusedNames()
	})
}

// Compact has the tree give up the memory that it has outgrown.
func (m *Model) Compact() {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.transact(func(tx *Tx) { tx.edit().Compact() })
}

// TakeLostDocs reports whether a document may have lost its last entry since the last call.
func (m *Model) TakeLostDocs() bool { return m.lostDocs.Swap(false) }

// UsedDocs returns the documents that any entry has, the buried ones too.
func (m *Model) UsedDocs() *roaring.Bitmap {
	m.writer.Lock()
	defer m.writer.Unlock()
	used := roaring.New()
	for id := range m.tree.All() {
		used.Add(m.tree.Doc(id))
	}
	return used
}
