package index

import "dowsefs/index/internal/tree"

// setSkipped needs the writer lock.
func (ix *Index) setSkipped(folder tree.ID, name string, skipped bool) {
	if ix.skipped[folder][name] == skipped {
		return
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.skipped[folder] == nil {
		ix.skipped[folder] = map[string]bool{}
	}
	if ix.skipped[folder][name] = true; !skipped {
		delete(ix.skipped[folder], name)
	}
}

// countSkipped counts a skipped folder as one: nothing in it is looked at. Until a
// scan has been everywhere, the last count stands. It needs the tree shared.
func (ix *Index) countSkipped() (n int) {
	for folder, names := range ix.skipped {
		if ix.tree.Live(folder) {
			n += len(names)
		}
	}
	if ix.options.Passive || ix.tree.Get(tree.Root).Flags&tree.Unread != 0 {
		return max(n, ix.storedSkipped)
	}
	return n
}

// storeSkipped needs the writer lock.
func (ix *Index) storeSkipped() {
	if n := ix.countSkipped(); n != ix.storedSkipped && !ix.options.Passive {
		ix.catalog.PutSkipped(n)
		ix.mu.Lock()
		defer ix.mu.Unlock()
		ix.storedSkipped = n
	}
}
