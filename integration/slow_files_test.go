package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// The source stays alive, but gives the slow files to the indexer only when the test is through.
func TestSlowFilesHoldUpOnlyTheSearchesThatHoldThem(t *testing.T) {
	t.Parallel()
	const slowFiles = 20 // more than are read at once
	proceed := make(chan struct{})
	f := mischievousSource(t, files{"slow/": "", "other/": ""}, mischief{afterRead: func(path string) {
		if filepath.Base(filepath.Dir(path)) == "slow" {
			<-proceed
		}
	}})
	release := sync.OnceFunc(func() { close(proceed) })
	t.Cleanup(release)
	f.mount("--no-watch")
	// The source takes no data, so a change of mode stands for the write through the mount.
	arrive := func(path, text string) {
		files{"server/" + path: text}.write(t, f.dir)
		f.shell("chmod 640 mnt/" + path)
	}
	for i := range slowFiles {
		arrive(fmt.Sprint("slow/", i), fmt.Sprint(i, strings.Repeat(" sloth", 50_000)))
	}
	written := time.Now()
	arrive("other/quick", "hare")
	wantList(t, names(t, f.in("other/.search/hare")), "quick")
	wantList(t, names(t, f.in("slow/.search/name=19")), "19")
	f.expect("hare", "@incomplete.txt", "quick")

	// Each of these would take 5 s, if it still waited.
	const searches = 20
	time.Sleep(time.Until(written.Add(5 * time.Second)))
	began := time.Now()
	for i := range searches {
		f.expect(fmt.Sprint("hare OR word", i), "@incomplete.txt", "quick")
	}
	if spent := time.Since(began); spent > searches*2*time.Second {
		t.Errorf("%d late searches took %v", searches, spent)
	}
	release()
	f.ok("wait", f.mnt)
	if found := f.search(f.mnt, "sloth"); len(found) != slowFiles {
		t.Errorf("of the slow files, only %q are found", found)
	}
}
