package index

import (
	"maps"

	"dowsefs/index/internal/tree"
)

// setSkipped needs the writer lock, like setAllSkipped.
func (ix *Index) setSkipped(folder tree.ID, name string, skipped bool) {
	if ix.skipped[folder][name] == skipped {
		return
	}
	ix.mu.Lock()
	if ix.skipped[folder] == nil {
		ix.skipped[folder] = map[string]bool{}
	}
	if ix.skipped[folder][name] = true; !skipped {
		delete(ix.skipped[folder], name)
	}
	ix.mu.Unlock()
	ix.countSkippedIn(folder)
}

func (ix *Index) setAllSkipped(folder tree.ID, names map[string]bool) {
	if !maps.Equal(names, ix.skipped[folder]) {
		ix.mu.Lock()
		ix.skipped[folder] = names
		ix.mu.Unlock()
	}
	ix.countSkippedIn(folder)
}

// countSkippedIn stores how many names are skipped. The names themselves are not stored.
func (ix *Index) countSkippedIn(folder tree.ID) {
	e := ix.tree.Get(folder)
	e.Skipped = uint32(len(ix.skipped[folder]))
	ix.set(folder, e)
}

// countSkipped counts a skipped folder as one: nothing in it is looked at. It needs
// the tree shared.
func (ix *Index) countSkipped() (n int) {
	for folder := range ix.skipped {
		if ix.tree.Live(folder) {
			n += int(ix.tree.Get(folder).Skipped)
		}
	}
	return n
}
