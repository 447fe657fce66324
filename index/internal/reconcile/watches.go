package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// watches ties the watcher to the tree's folders. Its locks are taken in the order taking, the
// model's, mu.
type watches struct {
	// These are set before the first scan.
	isWanted bool
	watcher  *walker.Watcher // nil if there is none
	failure  error           // why there is none, if one was wanted

	// taking is held from taking news until it is queued, so that it stays in order.
	taking sync.Mutex

	mu       sync.Mutex                 // guards the rest
	folders  map[walker.Watch][]tree.ID // a bind mount can show one twice
	byFolder map[tree.ID]walker.Watch
	// blind has the folders in which changes may go unseen.
	blind     map[tree.ID]blindFolder
	overflows int
}

type blindFolder struct {
	reason error
	// listed is how the folder was just before its last listing.
	listed folderStamp
	// newest is the latest time at which it or anything in it was modified.
	newest int64
}

// folderStamp changes whenever a name in the folder comes or goes.
type folderStamp struct {
	inode             uint64
	modified, changed int64
}

func stampOf(st walker.Stat) folderStamp { return folderStamp{st.Inode, st.Modified, st.Changed} }

func (r *Reconciler) startWatching() {
	w := &r.watches
	w.folders, w.byFolder = map[walker.Watch][]tree.ID{}, map[tree.ID]walker.Watch{}
	w.isWanted, w.blind = true, map[tree.ID]blindFolder{}
	w.watcher, w.failure = r.volumes.NewWatcher()
	r.life.Go(r.poll)
	if w.watcher != nil {
		r.life.Go(r.followNews)
	}
}

// Close frees the watcher, once the life has ended.
func (r *Reconciler) Close() {
	if r.watches.watcher != nil {
		r.watches.watcher.Close()
	}
}

// watch is called with each folder that a scan has opened, before it is listed.
func (r *Reconciler) watch(path string, fd int, st walker.Stat, isRoutine bool) {
	w := &r.watches
	if !w.isWanted || r.life.Err() != nil {
		return
	}
	v := r.model.View()
	id := v.Find(path)
	isKnown := id != 0 && model.SameObject(v.Get(id), st)
	v.Close()
	// Whatever ends a watch, or puts another folder in its place, leads to a scan that is owed.
	if !isKnown || isRoutine && w.has(id) {
		return
	}
	var watch walker.Watch
	err := w.failure
	if w.watcher != nil {
		watch, err = w.watcher.Add(fd, st)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byFolder[id] != watch {
		w.forget(id)
		w.remember(id, watch)
	}
	if err != nil {
		w.blind[id] = blindFolder{reason: err}
	} else {
		delete(w.blind, id)
	}
}

// noteListing keeps what polling needs to know of a folder.
func (w *watches) noteListing(id tree.ID, l *walker.Listing) {
	w.mu.Lock()
	defer w.mu.Unlock()
	folder, isBlind := w.blind[id]
	if !isBlind || l.Err != nil {
		return
	}
	folder.listed, folder.newest = stampOf(l.Folder), l.Folder.Modified
	tomorrow := time.Now().AddDate(0, 0, 1).UnixNano()
	for i := range l.Entries {
		if st := &l.Entries[i].Stat; st.IsFile() && st.Modified < tomorrow {
			folder.newest = max(folder.newest, st.Modified)
		}
	}
	w.blind[id] = folder
}

func (w *watches) isAsListed(id tree.ID, st walker.Stat) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.blind[id].listed == stampOf(st)
}

func (w *watches) has(id tree.ID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byFolder[id] != 0
}

func (w *watches) remember(id tree.ID, watch walker.Watch) {
	if watch != 0 {
		w.byFolder[id], w.folders[watch] = watch, append(w.folders[watch], id)
	}
}

func (w *watches) forget(id tree.ID) {
	watch, isWatched := w.byFolder[id]
	if !isWatched {
		return
	}
	delete(w.byFolder, id)
	w.folders[watch] = slices.DeleteFunc(w.folders[watch], func(other tree.ID) bool { return other == id })
	if len(w.folders[watch]) == 0 {
		delete(w.folders, watch)
		w.watcher.Remove(watch)
	}
}

func (w *watches) foldersOf(watch walker.Watch) []tree.ID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.folders[watch])
}

// Purge is [model.Model.Purge], and stops watching the folders that it frees.
func (r *Reconciler) Purge() {
	w := &r.watches
	r.model.Purge(func(v *model.View) {
		w.mu.Lock()
		defer w.mu.Unlock()
		for id := range w.byFolder {
			if !v.Live(id) {
				w.forget(id)
			}
		}
		maps.DeleteFunc(w.blind, func(id tree.ID, _ blindFolder) bool { return !v.Live(id) })
	})
}

// Watching says how changes behind the mount are noticed: by events, by polling or not at all. It
// also counts the folders that are polled, and says why.
func (r *Reconciler) Watching() (how string, polled int, note string) {
	w := &r.watches
	if !w.isWanted {
		return "off", 0, ""
	}
	v := r.model.View()
	defer v.Close()
	w.mu.Lock()
	defer w.mu.Unlock()
	reasons := map[string]bool{}
	for id, folder := range w.blind {
		if v.Live(id) {
			polled++
			reasons[folder.reason.Error()] = true
		}
	}
	how = "events"
	var notes []string
	if polled > 0 {
		how = "polling"
		pause, why := glanceRound(polled), slices.Sorted(maps.Keys(reasons))
		notes = append(notes, fmt.Sprintf("%s polled every %s: %s", english.Plural(polled, "folder is", "folders are"), pause, strings.Join(why, "; ")))
	}
	if w.overflows > 0 {
		const overflowed = "the event queue (fs.inotify.max_queued_events) overflowed %s, and a scan took over"
		notes = append(notes, fmt.Sprintf(overflowed, english.Plural(w.overflows, "time", "")))
	}
	return how, polled, strings.Join(notes, "; ")
}
