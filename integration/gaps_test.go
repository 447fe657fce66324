package integration

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// heldFile is a file on a slow share: it opens only once it is released.
type heldFile struct {
	fs.MemRegularFile
	released chan struct{}
}

func (h *heldFile) Open(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	<-h.released
	return h.MemRegularFile.Open(ctx, flags)
}

// heldUp returns a fixture whose source is one file, slow.txt with the word
// "sloth", so that indexing cannot finish before release is called.
func heldUp(t *testing.T) (f *fixture, release func()) {
	t.Helper()
	needFUSE(t)
	f = newFixture(t, nil)
	root, file := &fs.Inode{}, &heldFile{released: make(chan struct{})}
	file.Data, file.Attr = []byte("sloth"), fuse.Attr{Mode: 0o644, Nlink: 1, Mtime: 1e9, Ctime: 1e9}
	_, err := fs.Mount(f.source, root, &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true},
		OnAdd: func(ctx context.Context) {
			root.AddChild("slow.txt", root.NewPersistentInode(ctx, file, fs.StableAttr{}), false)
		},
	})
	check(t, err)
	release = sync.OnceFunc(func() { close(file.released) })
	t.Cleanup(release)
	return f, release
}

func TestAnUnfinishedIndexSaysSo(t *testing.T) {
	t.Parallel()
	f, release := heldUp(t)
	f.ok("mount", f.source, f.mnt)
	eventually(t, func() error {
		if listed := names(t, f.in(".search/slow")); !slices.Equal(listed, []string{"@incomplete.txt", "slow.txt"}) {
			return fmt.Errorf("before any content is read, the name lists %q", listed)
		}
		return nil
	})
	f.expect("sloth", "@incomplete.txt")
	wantMention(t, textAt(t, f.in(".search/sloth/@incomplete.txt")), "missing", "1 ")
	if result := f.run("search", f.mnt, "sloth"); result.code != 1 || result.stdout != "" || result.stderr == "" {
		t.Errorf("want no hit and a warning, got %+v", result)
	}
	if s := f.status(); s.State != "indexing" || s.Pending != 1 {
		t.Errorf("status: %+v", s)
	}
	wantRefusal(t, f.run("wait", "--timeout", "50ms", f.mnt))
	release()
	f.ok("wait", f.mnt)
	f.expect("sloth", "slow.txt")
	wantAbsent(t, f.in(".search/sloth/@incomplete.txt"))
}

func TestWithNoIndexToAskListingFailsAndFilesStillWork(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	f.mayLog = true
	indexer := processWithID(t, f.status().IndexerPID)
	check(t, indexer.Signal(syscall.SIGSTOP))
	defer func() { _ = indexer.Signal(syscall.SIGCONT) }()
	eventually(t, func() error {
		if state := textAt(t, fmt.Sprintf("/proc/%d/stat", indexer.Pid)); state[len(fmt.Sprint(indexer.Pid, " (dowsefs) "))] != 'T' {
			return fmt.Errorf("the indexer has not stopped: %s", state)
		}
		return nil
	})
	check(t, os.WriteFile(f.in("b"), []byte("fox"), 0o644))
	wantContent(t, f.in("b"), "fox")
	wantErrno(t, "listing", listingError(f.in(".search/fox")), syscall.EIO)
	_ = indexer.Signal(syscall.SIGCONT)
	f.ok("wait", f.mnt)
	f.adoptDaemons()
	f.expect("fox", "a", "b")
}

func TestAFolderThatCannotBeListedIsExitCodeThree(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"locked/a": "fox", "b": "fox", "unreadable": "fox"})
	if os.Geteuid() == 0 {
		f.shell(`chown -R 65534:65534 .`)
		f.as = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	check(t, os.Chmod(f.behind("unreadable"), 0))
	f.ok("index", f.source)
	check(t, os.Chmod(f.behind("locked"), 0))
	for _, args := range [][]string{{"index", f.source}, {"wait", "--rescan", f.source}} {
		result := f.run(args...)
		if wantMention(t, result.stderr, f.behind("locked")); result.code != 3 {
			t.Errorf("%q: %+v", args, result)
		}
	}
	wantMention(t, f.ok("search", f.source, "fox"), f.behind("b"))
}
