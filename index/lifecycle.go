package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// Open opens the index in a folder that [Claim] has locked, and starts a scan. An
// ephemeral one has no folder.
func Open(dir string, source *walker.Source, options Options) (*Index, error) {
	if options.Ephemeral != nil {
		ix := newIndex(source, options, *options.Ephemeral)
		ix.catalog = catalog.New(ix.stop)
		ix.start()
		return ix, nil
	}
	settings, err := LoadSettings(dir)
	ix := newIndex(source, options, settings)
	if err != nil {
		ix.notify(err.Error() + ".")
	}
	if err := ix.openStores(dir); err != nil {
		_ = ix.closeStores()
		return nil, err
	}
	if options.Passive {
		ix.checkShares()
	} else {
		ix.start()
		ix.startReading()
	}
	return ix, nil
}

func newIndex(source *walker.Source, options Options, settings Settings) *Index {
	ix := &Index{
		source: source.WithRules(settings.Rules), options: options, settings: settings, engine: settings.Engine,
		tree: tree.New(), unlisted: map[tree.ID]bool{}, skipped: map[tree.ID]map[string]bool{}, rejectedDocs: map[uint32]string{},
	}
	ix.encodings, _ = extract.ParseEncodings(settings.Encodings) // they were checked
	var stop context.CancelCauseFunc
	ix.ctx, stop = context.WithCancelCause(context.Background())
	ix.stop = func(failure error) {
		if failure != nil {
			stop(fmt.Errorf("%w: %w", ErrStopped, failure))
		}
		stop(ErrStopped)
	}
	ix.work.init(ix.ctx)
	ix.work.paused = options.Paused
	return ix
}

func (ix *Index) moveInto(dir string) (err error) {
	ix.dir, ix.parsers = dir, extract.NewParsers(filepath.Join(dir, cacheDir))
	if err = checkRoomToOpen(dir); err == nil {
		ix.lock, err = lockStores(dir)
	}
	return err
}

func (ix *Index) openStores(dir string) error {
	if err := ix.moveInto(dir); err != nil {
		return err
	}
	ix.durable.Store(true)
	if err := ix.openCatalog(dir); err != nil {
		return err
	}
	var err error
	if ix.engine.URL == "" {
		err = ix.openBleve(dir)
	} else {
		ix.catalog.Touched, err = ix.work.touch, ix.findPlace()
	}
	if _, missing := os.Stat(filepath.Join(dir, movedFile)); err == nil && missing == nil {
		ix.acceptSource()
		if err = ix.catalog.Sync(); err == nil {
			err = os.Remove(filepath.Join(dir, movedFile))
		}
	}
	return err
}

func (ix *Index) start() {
	if ix.options.Watch {
		ix.startWatching()
	}
	ix.setStarting(true)
	ix.Rescan()
	ix.workers.Go(ix.scanLoop)
	ix.workers.Go(ix.upkeepLoop)
}

func (ix *Index) startReading() {
	ix.workers.Go(func() { ix.readLoop(urgentJobs) })
	ix.workers.Go(func() { ix.readLoop(heavyJobs) })
	for range min(max(cores, 2), 8) {
		ix.workers.Go(func() { ix.readLoop(allJobs) })
	}
	// Each feeder holds a batch in memory.
	for range min(cores, 3) {
		ix.workers.Go(ix.feedLoop)
	}
	if ix.engine.URL != "" {
		ix.workers.Go(ix.linkLoop)
	}
}

// Failed is closed when the index has stopped working. Close then tells why.
func (ix *Index) Failed() <-chan struct{} { return ix.ctx.Done() }

// Close stops the work, keeping what is left of it for the next Open.
func (ix *Index) Close() error {
	if !ix.options.Passive && ix.work.isCurrent() {
		ix.finish()
	}
	ix.stop(nil)
	ix.workers.Wait()
	if watcher := ix.watching.watcher; watcher != nil {
		ix.watching.turn.Lock()
		watcher.Close()
		ix.watching.turn.Unlock()
	}
	ix.writer.Lock()
	defer ix.writer.Unlock()
	err := context.Cause(ix.ctx)
	if err == ErrStopped { //nolint:errorlint // a failure wraps it
		err = nil
	}
	if err != nil && ix.options.Passive && !ix.blamesMachine(err) {
		err = fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	err = errors.Join(err, ix.closeStores())
	if ix.wordsBroken.Load() && !ix.options.Passive {
		// It may well open again, and fail again.
		err = errors.Join(err, os.RemoveAll(filepath.Join(ix.dir, wordsDir)))
	}
	return err
}

func (ix *Index) closeStores() (err error) {
	ix.stop(nil)
	if ix.parsers != nil {
		ix.parsers.Close()
	}
	if ix.bleve != nil {
		err = ix.bleve.Close()
	}
	if ix.texts != nil {
		err = errors.Join(err, ix.texts.Close())
	}
	if ix.catalog != nil {
		err = errors.Join(err, ix.catalog.Close())
	}
	if ix.lock != nil {
		_ = ix.lock.Close()
	}
	return err
}
