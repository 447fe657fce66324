package pdf

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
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

func TestADamagedCacheIsReplaced(t *testing.T) {
	if testing.Short() {
		t.Skip("under the race detector, compiling the engine takes a minute")
	}
	dir := t.TempDir()
	compileOnce := func() (path string, size int64) {
		pool, err := compileCached(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close() //nolint:errcheck // it has no instance
		entries := cached(dir, "*/*")
		if len(entries) != 1 {
			t.Fatalf("the cache holds %q", entries)
		}
		path = filepath.Join(dir, entries[0])
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return path, info.Size()
	}
	path, size := compileOnce()
	damaged := size / 2
	if err := os.Truncate(path, damaged); err != nil {
		t.Fatal(err)
	}
	_, size = compileOnce()
	if size <= damaged {
		t.Errorf("the cache still has %d bytes", size)
	}
}
