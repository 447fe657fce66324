package catalog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"dowsefs/internal/durable"
)

// Badger has a log for each memtable, which it removes once the memtable is in a synced table.
// Its value log stays empty, as it takes only values of 1 MB and more.
const memtableLog, valueLog = ".mem", ".vlog"

// logsIn returns the paths of the logs of some kinds, those of each kind oldest first.
func logsIn(dir string, kinds ...string) (paths []string, _ error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if slices.Contains(kinds, filepath.Ext(file.Name())) {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return paths, err
}

// inspectLogs reports whether the last process left the catalog open. It also clears what a kill
// between creating and sizing a log leaves behind, on which Badger fails to open.
func inspectLogs(dir string) (wasLeftOpen bool, _ error) {
	logs, err := logsIn(dir, memtableLog, valueLog)
	for _, path := range logs {
		wasLeftOpen = wasLeftOpen || filepath.Ext(path) == memtableLog
		info, statErr := os.Stat(path)
		if statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return wasLeftOpen, err
}

// WasLeftOpen reports whether the last process that had the catalog ended without closing it.
func (c *Catalog) WasLeftOpen() bool { return c.wasLeftOpen }

// Sync returns when every earlier change would survive a power cut. It costs nothing if they would.
func (c *Catalog) Sync() error {
	if err := c.Await(0); err != nil {
		return err
	}
	c.mu.Lock()
	written, synced := c.written, c.synced
	c.mu.Unlock()
	if written == synced {
		return nil
	}
	if err := syncLogs(c.db.Opts().Dir); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.synced = max(c.synced, written)
	return nil
}

// syncLogs stands in for Badger's Sync, which leaves out the logs of full memtables that still
// wait for their tables, and the name of a new log. The oldest goes first, so that a power cut in
// between leaves no change without those before it.
func syncLogs(dir string) error {
	logs, err := logsIn(dir, memtableLog)
	if err != nil {
		return err
	}
	return durable.Sync(append(logs, dir)...)
}
