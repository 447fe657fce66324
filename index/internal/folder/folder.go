// Package folder is the index folder: its lock, its format, its settings, the room on its disk,
// and the rebuilding of a store in it that is damaged.
package folder

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"dowsefs/internal/durable"
)

// What an index folder holds.
const (
	CatalogDir   = "catalog"
	WordsDir     = "words"
	TextDir      = "text"
	ThumbnailDir = "thumbnails"
	CacheDir     = "cache" // the compiled PDF engine
	PartsDir     = "parts" // those that were opened lately
	MovedFile    = "moved" // there until an index has taken a moved source for its own

	formatFile   = "format"
	sourceFile   = "source" // the source's absolute path as raw bytes, and a newline
	settingsFile = "settings.toml"
	rootFile     = "root"        // the id and the leases on a cluster
	engineFile   = "engine.toml" // the cluster that has the documents, once it has answered
	lockFile     = "lock"
	currentFile  = "current" // its time is when the index was last known to be up to date
	unfinished   = ".new"
	setAside     = ".damaged"
)

// Folder is the folder of an open index. That of an ephemeral index is never attached.
type Folder struct {
	// Crashes is how many processes in a row have crashed while opening it.
	Crashes int
	// Rebuilds is set if damaged stores are to be made anew, rather than refused.
	Rebuilds bool
	// OnRoom is told why nothing may be written any more, and "" when that is over.
	OnRoom func(lack string)

	mu      sync.Mutex // guards the rest
	dir     string
	lock    *os.File
	notices []string
	checked time.Time // when the room was last measured
	isFull  bool
}

// Attach moves into a folder that [Claim] has locked. It also locks a file in there, since a
// FUSE mount passes on the lock of a file, but not those of folders, on which Claim relies.
func (f *Folder) Attach(dir string) error {
	free, reserve := FreeSpace(dir)
	if free < min(leastToOpen, reserve) {
		return errDiskFull(dir)
	}
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := lock(file); errors.Is(err, ErrInUse) {
		return errors.Join(err, file.Close())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dir, f.lock = dir, file
	return nil
}

// Close gives up the lock.
func (f *Folder) Close() {
	if f.lock != nil {
		_ = f.lock.Close()
	}
}

// Dir returns the folder's path, or "" before it is attached.
func (f *Folder) Dir() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dir
}

// Path returns that of a name in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir(), name) }

// Notify adds a sentence to the notice of the status.
func (f *Folder) Notify(sentence string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.notices, sentence) {
		f.notices = append(f.notices, sentence)
	}
}

// Notice tells what had to be rebuilt.
func (f *Folder) Notice() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.notices, " ")
}

// replaceFile leaves the old content or the new, whenever the power fails.
func replaceFile(dir, name string, content []byte) error {
	path := filepath.Join(dir, name)
	file, err := os.OpenFile(path+unfinished, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(path+unfinished, path); err != nil {
		return err
	}
	return durable.Sync(dir)
}

// Scratch returns a new file without a name, on the disk of the index.
func (f *Folder) Scratch() (*os.File, error) {
	if err := os.MkdirAll(f.Path(PartsDir), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(f.Path(PartsDir), "scratch")
	if err == nil {
		_ = os.Remove(file.Name()) // or else the next start does
	}
	return file, err
}
