package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"dowsefs/internal/durable"
)

// ErrDamaged is the error for what only a rebuild mends, where none is allowed.
var ErrDamaged = errors.New("the index is damaged")

// Store is a part of the folder that can be made anew.
type Store struct {
	Name string
	// FatalCrashes is how many crashes in a row have it rebuilt unseen.
	FatalCrashes int
	// Discard removes what a failed Open found.
	Open, Discard func() error
}

// OpenOrRebuild opens a store, or else an empty one in its place.
func (f *Folder) OpenOrRebuild(store Store) error {
	err := errors.New("opening it crashes the indexer")
	if f.Crashes < store.FatalCrashes {
		err = Contained(store.Open)
	}
	switch {
	case err == nil || isPassing(err):
		return err
	case f.BlamesMachine(err):
		return fmt.Errorf("%w (%w)", errDiskFull(f.Dir()), err)
	case !f.Rebuilds:
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	f.NotifyRebuild(store.Name, err)
	if err := store.Discard(); err != nil {
		return fmt.Errorf("removing the damaged %s: %w", store.Name, err)
	}
	return store.Open()
}

// NotifyRebuild tells the log and the status of a store that is being mended.
func (f *Folder) NotifyRebuild(store string, reason error) {
	slog.Warn("rebuilding", "store", store, "reason", reason)
	f.Notify(fmt.Sprintf("The %s was damaged, and is rebuilt.", store))
}

// DiscardCatalog sets the catalog aside. All that was made from it goes, as the numbers that
// the other stores know are about to be given out again.
func (f *Folder) DiscardCatalog() error {
	for _, name := range []string{WordsDir, TextDir, ThumbnailDir, CatalogDir + setAside} {
		if err := os.RemoveAll(f.Path(name)); err != nil {
			return err
		}
	}
	// A power cut must not bring them back beside a new catalog.
	if err := durable.Sync(f.Dir()); err != nil {
		return err
	}
	err := os.Rename(f.Path(CatalogDir), f.Path(CatalogDir+setAside))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Contained turns the panic of a library that trusts its files into an error.
func Contained(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	return call()
}

// BlamesMachine tells a fault of the machine from one in a store's files. It excuses any fault
// while the disk is short of room, since a write through a mapping then fails without a number.
func (f *Folder) BlamesMachine(err error) bool {
	free, reserve := FreeSpace(f.Dir())
	return free < reserve || isPassing(err)
}

// isPassing goes by the text, since Badger passes no error on whole.
func isPassing(err error) bool {
	passing := []syscall.Errno{
		syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EACCES, syscall.EPERM, syscall.EMFILE,
		syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN, syscall.ESTALE, syscall.ENOTCONN, syscall.ENODEV,
	}
	isNamed := func(errno syscall.Errno) bool { return strings.Contains(err.Error(), errno.Error()) }
	return slices.ContainsFunc(passing, isNamed)
}
