package index

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Why says in a sentence whether the entry at a path is searchable, and if not,
// which rule, problem or backlog stands in the way.
func (ix *Index) Why(caller query.Caller, path string) (string, error) {
	ix.source.Approach(path)
	seen := ix.source.Look(path)
	rights := ix.source.Rights(caller.UID, caller.Groups, path)
	defer rights.Close()
	if !rights.Owner() && !rights.MayOpen(path, seen.Stat.IsFolder()) {
		return "", errors.New("there is no such file, or you may not open it")
	}
	if (walker.Gone(seen.Err) || walker.Gone(seen.FolderErr)) && !ix.remembers(path) {
		return "", cmp.Or(seen.FolderErr, seen.Err)
	}
	// The highest folder that is skipped decides.
	for end := 0; end < len(path); {
		end += 1 + strings.IndexByte(path[end+1:]+"/", '/')
		if skipped := ix.source.Look(path[:end]).Skipped; skipped != "" && end < len(path) {
			return fmt.Sprintf("not searchable: it lies in %s, and %s", path[:end], strings.Replace(skipped, " it", " that", 1)), nil
		} else if skipped != "" {
			return "not searchable: " + skipped, nil
		}
	}
	if seen.FolderErr != nil {
		seen.Err = seen.FolderErr
	}
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	id := ix.tree.Find(path)
	for above := path; len(ix.unlisted) > 0; above, _ = walker.Split(above) {
		if folder := ix.tree.Find(above); ix.unlisted[folder] {
			return fmt.Sprintf("%s, because of the folder %s: %s", map[bool]string{true: "not searchable", false: "searchable as it last was"}[id == 0],
				cmp.Or(above, "at the top"), ix.tree.Note(ix.tree.NoteOf(folder)).Problem), nil
		}
		if above == "" {
			break
		}
	}
	switch {
	case id == 0 && seen.Err != nil:
		return "", seen.Err
	case id == 0:
		return "not searchable yet: " + ix.scanWait(), nil
	case seen.Err != nil:
		return "searchable as it last was, though it is gone now: " + ix.scanWait(), nil
	case ix.tree.Kind(id) == query.File && !unchanged(ix.tree.Get(id), seen.Stat):
		return "searchable as it last was, but it has changed since: " + ix.scanWait(), nil
	}
	return ix.whyIndexed(id), nil
}

// remembers reports whether the index has a path, or may lack it for a share's absence.
func (ix *Index) remembers(path string) bool {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for above := path; ; above, _ = walker.Split(above) {
		if id := ix.tree.Find(above); id != 0 {
			return above == path || ix.isOffline(id)
		}
	}
}

// scanWait needs the tree shared.
func (ix *Index) scanWait() string {
	status := ix.work.status()
	switch {
	case ix.options.Passive:
		return "no scan has seen that; run dowsefs index"
	case status.State == "paused":
		return status.Reason
	case status.Phase == "scanning":
		return "the scan has not reached it"
	}
	return "no scan has seen that; run dowsefs wait --rescan"
}

func (ix *Index) whyIndexed(id tree.ID) string {
	e := ix.tree.Get(id)
	note := ix.tree.Note(e.Note)
	problem := ix.problemOf(id)
	status := ix.work.status()
	switch {
	case e.Kind != query.File:
		return "searchable by name; only regular files have content"
	case e.Flags&tree.Unread != 0 && ix.options.Passive:
		return "searchable by name; its content waits to be read, so run dowsefs index"
	case e.Flags&tree.Unread != 0 && status.State == "paused":
		return "searchable by name; its content waits to be read, and " + status.Reason
	case e.Flags&tree.Unread != 0 || ix.work.awaitsFeeding(e.Doc):
		return "searchable by name; its content waits in the backlog"
	case problem != "":
		return "searchable by name, with a problem: " + problem
	case note.Method == "":
		return "searchable by name; dowsefs promote adds the content"
	}
	if reason := extract.Unread(string(ix.tree.Name(id)), note.MIME, note.Method); reason != "" {
		return "searchable by name; " + reason
	}
	return "searchable by name and content"
}

// awaitsFeeding reports whether searches have yet to see the words of a document.
func (w *work) awaitsFeeding(doc uint32) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outbox.unindexed[doc] != nil && !w.outbox.fresh()[doc]
}
