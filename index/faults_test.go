package index

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext"
	"dowsefs/query"
	"dowsefs/walker"
)

// mountSmallDisk mounts one until the test ends.
func mountSmallDisk(t *testing.T, at string) {
	t.Helper()
	err := unix.Mount("none", at, "tmpfs", 0, "size=64m")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("this machine lacks the right to mount a tmpfs")
	}
	check(t, err)
	t.Cleanup(func() { _ = unix.Unmount(at, unix.MNT_DETACH) })
}

func newBenchOnSmallDisk(t *testing.T, files map[string]string) *bench {
	t.Helper()
	disk := t.TempDir()
	mountSmallDisk(t, disk)
	check(t, os.Mkdir(disk+"/index", 0o700))
	return newBenchWith(t, files, disk+"/index", Options{})
}

// fillDisk leaves less than the reserve, and returns once the index has noticed.
func (b *bench) fillDisk() (free func()) {
	b.t.Helper()
	var disk unix.Statfs_t
	check(b.t, unix.Statfs(b.folder, &disk))
	ballast := filepath.Join(b.folder, "..", "ballast")
	check(b.t, os.WriteFile(ballast, make([]byte, disk.Bavail*uint64(disk.Frsize)-3<<20), 0o600))
	eventually(b.t, func() error {
		if b.Index.folder.CheckRoom() == nil {
			return errors.New("the index still has room")
		}
		return nil
	})
	return func() { check(b.t, os.Remove(ballast)) }
}

func TestForgetSaysThatTheDiskIsFull(t *testing.T) {
	b := newBenchOnSmallDisk(t, map[string]string{"nas/hidden": ""})
	mountSmallDisk(t, b.top+"/nas")
	b.write("nas/a", "heron")
	b.Rescan()
	check(t, b.Wait(t.Context()))
	b.expect("heron", "nas/a")
	check(t, unix.Unmount(b.top+"/nas", unix.MNT_DETACH))
	b.Rescan()
	check(t, b.Wait(t.Context()))

	free := b.fillDisk()
	if err := b.Forget("nas"); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("Forget on a full disk: %v", err)
	}
	free()
	eventually(t, func() error { return b.Forget("nas") })
	check(t, b.Wait(t.Context()))
	b.expect("heron OR hidden", "nas/hidden")
}

func TestWorkGoesOnWhenAFullDiskIsFreed(t *testing.T) {
	b := newBenchOnSmallDisk(t, map[string]string{"changed": "stork", "removed": "heron"})
	free := b.fillDisk()
	b.write("changed", "heron")
	b.write("folder/new", "heron")
	check(t, os.Remove(b.top+"/removed"))
	b.Apply([]walker.Change{{Path: "changed", Written: true}, {Path: "folder"}, {Path: "removed"}})
	result, err := b.Search(t.Context(), query.Request{Text: "heron"})
	check(t, err)
	if !strings.Contains(strings.Join(result.Gaps, " "), "free space") {
		t.Errorf("the gaps on a full disk: %q", result.Gaps)
	}
	free()
	check(t, b.Wait(t.Context()))
	b.expect("heron sort=name", "changed", "folder/new")
}

func TestOneMissingDocumentIsPutBackAndTheRestKept(t *testing.T) {
	b := newBench(t, map[string]string{"a": "heron", "b": "stork"})
	v := b.model.View()
	missing, kept := v.Doc(v.Find("a")), v.Doc(v.Find("b"))
	v.Close()
	b.close()
	words, err := fulltext.Open(filepath.Join(b.folder, folder.WordsDir), func(err error) { t.Error(err) })
	check(t, err)
	batch := words.NewBatch(t.Context())
	batch.Delete(missing)
	// No file has this word, so a rebuild would lose it.
	batch.Begin(kept, 0, nil)
	batch.Feed([]byte("stork witness"), true)
	receipt, err := batch.Commit()
	check(t, err)
	check(t, errors.Join(receipt.Durable(t.Context()), words.Close()))

	b.open()
	b.expect("heron", "a")
	b.expect("witness", "b")
	if read := b.filesRead.Load(); read > 0 {
		t.Errorf("%d files were read again", read)
	}
}
