package pdf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestTidyingKeepsOnlyTheCacheInUse(t *testing.T) {
	const dead, live = "wazy-v0.8.0-amd64-linux", "wazero-v1.12.0-amd64-linux"
	dir := filepath.Join(t.TempDir(), "cache [1]")
	for _, runtime := range []string{dead, live} {
		if err := os.MkdirAll(filepath.Join(dir, runtime), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, runtime, "engine"), []byte("code"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	TidyCache(dir)
	left := slices.Concat(cached(dir, "*"), cached(dir, "*/*"))
	if !slices.Equal(left, []string{live, live + "/engine"}) {
		t.Errorf("the cache holds %q", left)
	}
}

// compileIn returns the one file that a cache holds once the engine has been compiled there.
func compileIn(dir string) (path string, info os.FileInfo, err error) {
	pool, err := compileCached(dir)
	if err != nil {
		return "", nil, err
	}
	defer pool.Close() //nolint:errcheck // it has no instance
	entries := cached(dir, "*/*")
	if len(entries) != 1 {
		return "", nil, fmt.Errorf("the cache holds %q", entries)
	}
	path = filepath.Join(dir, entries[0])
	info, err = os.Stat(path)
	return path, info, err
}

func TestParsersThatStartTogetherCompileOnceAndReplaceADamagedCache(t *testing.T) {
	if testing.Short() {
		t.Skip("under the race detector, compiling the engine takes a minute")
	}
	dir := t.TempDir()
	var other errgroup.Group
	var others os.FileInfo
	other.Go(func() (err error) {
		_, others, err = compileIn(dir)
		return err
	})
	path, ours, err := compileIn(dir)
	if err := errors.Join(err, other.Wait()); err != nil {
		t.Fatal(err)
	}
	if !os.SameFile(ours, others) {
		t.Error("each has written an engine of its own")
	}

	damaged := ours.Size() / 2
	if err := os.Truncate(path, damaged); err != nil {
		t.Fatal(err)
	}
	_, mended, err := compileIn(dir)
	if err != nil {
		t.Fatal(err)
	}
	if mended.Size() <= damaged {
		t.Errorf("the cache still has %d bytes", mended.Size())
	}
}
