// Package durable brings files and folders to disk, so that they outlast a power cut. A file's
// name is part of its folder, which takes a sync of its own.
package durable

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Sync brings files or folders to disk, in this order. One that has been removed needs nothing.
func Sync(paths ...string) error { return each(paths, (*os.File).Sync) }

func each(paths []string, do func(*os.File) error) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(do(file), file.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// MakeFolder makes a private folder and those above it, where they are missing.
func MakeFolder(dir string) error {
	var parents []string
	for path := dir; isMissing(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		parents = append(parents, filepath.Dir(path))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	err := Sync(parents...)
	if errors.Is(err, fs.ErrPermission) {
		return nil // a folder that may be written but not read cannot be synced
	}
	return err
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Set gathers files and folders that have changed, to sync them together. It is safe for
// concurrent use, and its zero value is empty.
type Set struct {
	syncing sync.Mutex // held through a Sync, and taken before mu
	mu      sync.Mutex
	paths   map[string]bool
}

// Add never waits for the disk.
func (s *Set) Add(paths ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paths == nil {
		s.paths = map[string]bool{}
	}
	for _, path := range paths {
		s.paths[path] = true
	}
}

// Sync returns when all that was added before the call is on disk.
func (s *Set) Sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.mu.Lock()
	paths := slices.Sorted(maps.Keys(s.paths))
	s.paths = nil
	s.mu.Unlock()
	// Files whose writing has begun share one commit of the file system's journal.
	err := each(paths, startWriting)
	if err == nil {
		err = Sync(paths...)
	}
	if err != nil {
		s.Add(paths...) // so that no later call takes them for done
	}
	return err
}

func startWriting(file *os.File) error {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // the sync reports what fails
	return nil
}
