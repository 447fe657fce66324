package index

import (
	"maps"
	"strings"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// limbo keeps track of removed entries for a while, in case they turn up moved or
// saved anew. It is guarded by the writer lock.
type limbo struct {
	buried map[string]tree.ID // by the path that each had
	// backups has the former path of files that look set aside by an editor.
	backups     map[tree.ID]string
	first, last time.Time // of the additions since the last purge
}

func (l *limbo) touch() {
	if l.last = time.Now(); l.buried == nil {
		l.buried, l.backups, l.first = map[string]tree.ID{}, map[tree.ID]string{}, l.last
	}
}

// pathOf returns where an entry was when it was buried, or "".
func (l *limbo) pathOf(id tree.ID, isLive bool) string {
	for path, buried := range l.buried {
		if buried == id && !isLive {
			return path
		}
	}
	return ""
}

// noteBackup remembers a rename such as that of notes.txt to notes.txt~.
func (l *limbo) noteBackup(id tree.ID, from, to string) {
	fromFolder, fromName := walker.Split(from)
	toFolder, toName := walker.Split(to)
	if fromFolder == toFolder && (strings.Contains(toName, fromName) || strings.HasSuffix(strings.ToLower(toName), ".tmp")) {
		l.touch()
		l.backups[id] = from
	}
}

func (p *pass) remove(id tree.ID, path string) {
	p.limbo.touch()
	p.handBack(id)
	p.noteUnlinked(id)
	p.change(func() { p.tree.Bury(id) })
	p.catalog.Delete(path, p.tree.Kind(id) == query.Folder)
	p.limbo.buried[path] = id
}

// handBack completes a save that set the old file aside, wrote a new one and now
// deletes the old: the new one gets its id.
func (p *pass) handBack(backup tree.ID) {
	path, ok := p.limbo.backups[backup]
	delete(p.limbo.backups, backup)
	heir := p.tree.Find(path)
	if !ok || heir == 0 || p.tree.Kind(heir) != query.File || p.tree.Get(heir).Serial <= p.tree.Get(backup).Serial {
		return
	}
	old, saved := p.tree.Get(backup), p.tree.Get(heir)
	old.Serial, saved.Serial = saved.Serial, old.Serial
	p.set(backup, old)
	p.set(heir, saved)
}

// succeed returns the entry of this kind that was last at a path, if it is still
// buried, and takes its id from it.
func (p *pass) succeed(path string, kind query.Kind, successor tree.ID) *tree.Entry {
	id := p.limbo.buried[path]
	delete(p.limbo.buried, path)
	if id == 0 || id == successor || p.tree.Live(id) || kind == query.Folder {
		return nil
	}
	before := p.tree.Get(id)
	if before.Kind != kind || before.Serial == 0 {
		return nil
	}
	nameless := before
	nameless.Serial = 0
	p.change(func() { p.tree.Set(id, nameless) })
	return &before
}

// purge frees the buried entries once deletions have paused, or gone on for long.
func (ix *Index) purge() {
	const pause, longest = 3 * time.Second, time.Minute
	l := &ix.limbo
	if l.buried == nil || time.Since(l.last) < pause && time.Since(l.first) < longest {
		return
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.tree.Purge()
	maps.DeleteFunc(ix.unlisted, func(id tree.ID, _ bool) bool { return !ix.tree.Live(id) })
	maps.DeleteFunc(ix.skipped, func(id tree.ID, _ map[string]bool) bool { return !ix.tree.Live(id) })
	ix.watching.purge(ix.tree)
	*l, ix.contents.orphans = limbo{}, true
}
