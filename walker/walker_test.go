package walker

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sourceWith makes empty files at these paths.
func sourceWith(t *testing.T, paths ...string) (*Source, string) {
	t.Helper()
	dir := t.TempDir()
	for _, path := range paths {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, path), nil, 0o644))
	}
	top, err := os.Open(dir)
	check(t, err)
	t.Cleanup(func() { _ = top.Close() })
	return NewSource(top, Own{}), dir
}

// scanAll returns the paths that are not skipped, and the folders that failed.
func scanAll(t *testing.T, s *Source, beforeEntering func(path string)) (found, failed []string) {
	t.Helper()
	var mu sync.Mutex
	s.Scan(t.Context(), "", nil, func(l *Listing) (next []string) {
		mu.Lock()
		defer mu.Unlock()
		if l.Err != nil {
			failed = append(failed, l.Path)
		}
		for _, e := range l.Entries {
			if path := Join(l.Path, e.Name); e.Skipped == "" {
				if found = append(found, path); e.Stat.IsFolder() {
					beforeEntering(path)
					next = append(next, path)
				}
			}
		}
		return next
	})
	slices.Sort(found)
	return found, failed
}

func TestAScanReportsWhatItCouldNotRead(t *testing.T) {
	s, dir := sourceWith(t, "a/b/c", "a/caf\xe9\n", "swapped/x", "index/y")
	outside := t.TempDir()
	check(t, os.WriteFile(filepath.Join(outside, "secret"), nil, 0o644))
	check(t, os.Symlink(outside, filepath.Join(dir, "link")))
	own := s.Look("index").Stat
	s.own.Store(&Own{IndexDevice: own.Device, IndexInode: own.Inode})
	found, failed := scanAll(t, s, func(path string) {
		if path == "swapped" {
			check(t, errors.Join(os.RemoveAll(filepath.Join(dir, path)), os.Symlink(outside, filepath.Join(dir, path))))
		}
	})
	if want := []string{"a", "a/b", "a/b/c", "a/caf\xe9\n", "link", "swapped"}; !slices.Equal(found, want) || !slices.Equal(failed, []string{"swapped"}) {
		t.Errorf("found %q, failed %q", found, failed)
	}
}

func TestNoPathLeadsOutOfTheSource(t *testing.T) {
	s, dir := sourceWith(t, "a/b")
	check(t, os.Symlink("a", filepath.Join(dir, "link")))
	check(t, unix.Mkfifo(filepath.Join(dir, "pipe"), 0o644))
	for _, path := range []string{"link/b", "link", "../" + filepath.Base(dir) + "/a/b", dir + "/a/b", "pipe"} {
		if file, _, err := s.OpenContent(path); err == nil {
			t.Errorf("%s opens", path)
			_ = file.Close()
		}
	}
}

func TestAPathMayBeLongerThanTheKernelTakes(t *testing.T) {
	s, _ := sourceWith(t)
	name, path := strings.Repeat("n", 250), ""
	for range 40 {
		fd, err := s.Open(path, unix.O_PATH)
		check(t, err)
		check(t, errors.Join(unix.Mkdirat(fd, name, 0o755), unix.Close(fd)))
		path = Join(path, name)
	}
	if found, failed := scanAll(t, s, func(string) {}); len(found) != 40 || found[39] != path || failed != nil {
		t.Errorf("found %d paths, and %d failed", len(found), len(failed))
	}
}

func TestAnACLNamesItsOwnerInTheKernelsLayout(t *testing.T) {
	s, _ := sourceWith(t, "a/f")
	got, err := ACLNamingOwner(s.fd, "a", 1000, 0o750)
	check(t, err)
	// The version, then the owner, the named user, the group, the mask and the others.
	const want = "02000000" + "0100070000000000" + "02000700e8030000" + "0400050000000000" + "1000050000000000" + "2000000000000000"
	if hex.EncodeToString(got) != want {
		t.Errorf("got %x, want %s", got, want)
	}
}
