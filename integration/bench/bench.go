package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const rowTimeout = 2 * time.Hour

// bench is the state of one invocation. Rows use it one at a time.
type bench struct {
	options
	ctx    context.Context
	corpus string
	// tag sets apart what was derived from this corpus in a kept work folder.
	tag string

	shared  *mount
	rgTime  float64
	results []result

	rowCleanup, finalCleanup cleanup
}

// cleanup is a stack of things to undo. It has a lock because a row that is
// stuck in a system call is abandoned, and may wake up later.
type cleanup struct {
	mu    sync.Mutex
	steps []func() error
}

func (c *cleanup) add(step func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps = append(c.steps, step)
}

func (c *cleanup) run() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range slices.Backward(c.steps) {
		err = errors.Join(err, step())
	}
	c.steps = nil
	return err
}

func (b *bench) prepare(corpus string) {
	corpus = must(filepath.Abs(corpus))
	b.corpus = must(filepath.EvalSymlinks(corpus))
	b.tag = fmt.Sprintf("%.4x", sha256.Sum256([]byte(b.corpus)))
	if b.work == "" {
		b.work = must(os.MkdirTemp("", "dowsefs-bench-"))
		b.finalCleanup.add(func() error { return os.RemoveAll(b.work) })
	}
	b.work = must(filepath.Abs(b.work))
	fromCorpus, _ := filepath.Rel(b.corpus, b.work)
	expect(!filepath.IsLocal(fromCorpus), "the work folder %s lies in the corpus; give another with -work", b.work)
	check(os.MkdirAll(b.work, 0o755))
	// Go's build cache follows XDG_CACHE_HOME, so the build comes first.
	if b.dowsefs == "" {
		b.dowsefs = b.path("dowsefs")
		b.command("go", "build", "-o", b.dowsefs, "dowsefs/cmd/dowsefs")
	}
	check(os.Setenv("XDG_STATE_HOME", b.path("state")))
	check(os.Setenv("XDG_CACHE_HOME", b.path("cache")))
	check(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull))
	check(os.Unsetenv("RIPGREP_CONFIG_PATH"))
	check(os.Unsetenv("LOCATE_PATH"))
}

// measureRow runs a row on its own goroutine, since no context can interrupt
// a call into a hung mount. The clean-up ends the mount, and with it the call.
func (b *bench) measureRow(r row) error {
	done := make(chan error, 1)
	go func() { done <- attempt(func() { r.measure(b) }) }()
	select {
	case err := <-done:
		return errors.Join(err, b.rowCleanup.run())
	case <-time.After(rowTimeout):
		return fmt.Errorf("not done after %v", rowTimeout)
	case <-b.ctx.Done():
		select {
		case <-done:
		case <-time.After(5 * time.Second):
		}
		return context.Cause(b.ctx)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.work, name) }

func (b *bench) scaled(n int) int { return max(20, int(float64(n)*b.scale)) }

// kept returns the path of name in the work folder, and calls create unless an
// earlier call ran to its end.
func (b *bench) kept(name string, create func(path string)) string {
	path := b.path(name)
	if exists(path) && exists(path+".done") {
		return path
	}
	check(os.RemoveAll(path + ".done"))
	check(os.RemoveAll(path))
	err := attempt(func() { create(path) })
	expect(err == nil, "making %s: %w", path, err)
	// Write-back of new data would compete with what is measured next.
	b.command("sync", "-f", b.work)
	writeFile(path+".done", nil)
	return path
}

// writeFile makes the folders above the file too.
func writeFile(path string, data []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, data, 0o644))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
