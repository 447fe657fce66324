package catalog

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sys/unix"
)

// pagesOnlyInMemory counts those of the logs that a power cut would take.
func pagesOnlyInMemory(t *testing.T, logs []string) (count uint64) {
	t.Helper()
	for _, path := range logs {
		file, err := os.Open(path)
		check(t, err)
		var pages unix.Cachestat_t
		err = unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &pages, 0)
		check(t, file.Close())
		if err != nil {
			t.Skipf("this kernel does not tell which pages are on disk: %v", err)
		}
		count += pages.Dirty + pages.Writeback
	}
	return count
}

func TestWhatIsSyncedIsOnDiskJustAfterAChangeOfMemtables(t *testing.T) {
	for name, sync := range map[string]func(*Catalog){
		"a sync":                   func(c *Catalog) { check(t, c.Sync()) },
		"a reservation of numbers": func(c *Catalog) { c.Docs.Next() },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c := open(t, dir)
			defer func() { check(t, c.Close()) }()
			// An iterator keeps the first memtable's log, as a disk does that is slow to take its table.
			txn := c.db.NewTransaction(false)
			defer txn.Discard()
			defer txn.NewIterator(badger.IteratorOptions{}).Close()
			var logs []string
			for i := 0; len(logs) < 2; i++ {
				c.Put(fmt.Sprint(i), Entry{TagList: strings.Repeat("x", 60_000)})
				check(t, c.Await(0))
				logs, _ = logsIn(dir, memtableLog)
			}
			sync(c)
			if count := pagesOnlyInMemory(t, logs); count > 0 {
				t.Errorf("%d pages of %q are not on disk", count, logs)
			}
		})
	}
}
