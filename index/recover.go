package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/tree"
)

// ErrDamaged is the error of a passive [Open] that finds what only a rebuild mends.
var ErrDamaged = errors.New("the index is damaged")

// openCatalog opens and loads the catalog. A damaged one is set aside, and all
// that was made from it goes.
func (ix *Index) openCatalog(dir string) error {
	path := filepath.Join(dir, catalogDir)
	open := func() (err error) {
		ix.catalog = catalog.New(ix.stop)
		if err = ix.catalog.Attach(path); err != nil {
			return err
		}
		// Badger takes a manifest that is cut short for that of an empty store.
		if ix.catalog.Docs.Unused() && fulltext.HasSegments(filepath.Join(dir, wordsDir)) {
			return errors.New("the catalog is empty, but the text index is not")
		}
		return ix.load(filepath.Join(dir, textDir))
	}
	return ix.openOrRebuild("catalog", ix.options.Crashes >= 3, open, func() error {
		if ix.catalog != nil {
			_ = ix.catalog.Close()
		}
		ix.catalog, ix.texts, ix.tree, ix.unlisted, ix.contents = nil, nil, tree.New(), map[tree.ID]bool{}, contents{}
		clear(ix.skipped)
		clear(ix.rejectedDocs)
		ix.work.update(ix.work.clear)
		// The numbers that the other stores know are about to be given out again.
		for _, name := range []string{wordsDir, textDir, thumbnailDir, catalogDir + setAside} {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		if err := os.Rename(path, path+setAside); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// openBleve opens the text index, and mends where it and the catalog disagree. So
// a damaged one is simply removed: it is filled again from the stored text.
func (ix *Index) openBleve(dir string) error {
	path := filepath.Join(dir, wordsDir)
	var missing, orphans []uint32
	last := lastEngine(dir)
	discarded := last.URL != ""
	open := func() (err error) {
		// A merge may meet the damage first, which must not stop the rebuild.
		attempt, fail := context.WithCancelCause(context.Background())
		if ix.bleve, err = fulltext.Open(path, fail); err == nil {
			err = ix.bleve.Check()
		}
		if err == nil {
			missing, orphans, err = ix.compareDocuments(ix.ctx, ix.bleve)
		}
		// Bleve falls back to an older state in silence, and then trips over the
		// files of the newer one.
		if err == nil && len(missing) > 0 && !discarded && !ix.options.Passive {
			err = fmt.Errorf("it lacks %d documents", len(missing))
		}
		if err == nil {
			context.AfterFunc(attempt, func() { ix.wordsFailed(context.Cause(attempt)) })
		}
		return err
	}
	err := ix.openOrRebuild("text index", ix.options.Crashes >= 2, open, func() error {
		if ix.bleve != nil {
			_ = ix.bleve.Close()
		}
		ix.bleve, discarded = nil, true
		return os.RemoveAll(path)
	})
	if err != nil {
		return err
	}
	if ix.useBleve(); ix.options.Passive {
		ix.lacksWords = len(missing) > 0
		return nil
	}
	if err := ix.repost(append(missing, orphans...)); err != nil || last.URL == "" {
		return err
	}
	return ix.leaveCluster(last)
}

func (ix *Index) useBleve() {
	ix.work.update(func() { ix.work.link = link{session: &session{ctx: ix.ctx, words: ix.bleve}, ready: true} })
}

func (ix *Index) wordsFailed(err error) {
	if ix.ctx.Err() == nil && !ix.blamesMachine(err) {
		ix.wordsBroken.Store(true)
	}
	ix.stop(err)
}

func (ix *Index) openOrRebuild(store string, crashes bool, open, discard func() error) error {
	err := errors.New("opening it crashes the indexer")
	if !crashes {
		err = contained(open)
	}
	switch {
	case err == nil || isPassing(err):
		return err
	case ix.blamesMachine(err):
		return fmt.Errorf("%w (%w)", errDiskFull(ix.dir), err)
	case ix.options.Passive:
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	slog.Warn("rebuilding", "store", store, "reason", err)
	ix.notify(fmt.Sprintf("The %s was damaged, and is rebuilt.", store))
	if err := discard(); err != nil {
		return fmt.Errorf("removing the damaged %s: %w", store, err)
	}
	return open()
}

// contained turns the panic of a library that trusts its files into an error.
func contained(open func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	return open()
}

// blamesMachine also excuses any fault while the disk is short of room, since a
// write through a mapping then fails without an error number.
func (ix *Index) blamesMachine(err error) bool {
	free, reserve := freeSpace(ix.dir)
	return free < reserve || isPassing(err)
}

// isPassing tells a fault of the machine from one in a store's files. It goes by
// the text, since Badger passes no error on whole.
func isPassing(err error) bool {
	passing := []syscall.Errno{
		syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EACCES, syscall.EPERM,
		syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN, syscall.ESTALE, syscall.ENOTCONN, syscall.ENODEV,
	}
	return slices.ContainsFunc(passing, func(errno syscall.Errno) bool { return strings.Contains(err.Error(), errno.Error()) })
}

func (ix *Index) notify(sentence string) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if !strings.Contains(ix.notice, sentence) {
		ix.notice = strings.TrimSpace(ix.notice + " " + sentence)
	}
}
