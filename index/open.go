package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/crash"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/ingest"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/ocr"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/remote"
	"dowsefs/index/internal/report"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/search"
	"dowsefs/index/internal/unpack"
	"dowsefs/index/internal/upkeep"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// Options say how an index runs.
type Options struct {
	// Passive opens the index for searches alone: it scans and reads nothing.
	Passive bool
	// Rescan is the time from the end of a full scan to the next; 0 for never.
	Rescan time.Duration
	// Watch follows changes behind the mount, by events or else by polling.
	Watch bool
	// Paused starts with [Index.Pause] in force.
	Paused bool
	// Crashes is how many processes in a row have crashed in [Open]. Two make it
	// rebuild the text index unseen, and three the catalog too.
	Crashes int
	// Ephemeral, if not nil, keeps the index in memory with these settings, until
	// [Index.Persist]. Its mode must be shallow.
	Ephemeral *Settings
	// Thumbnails, if not empty, is a freedesktop thumbnail cache to fill, for the files
	// as they are seen below the path ShownAt.
	Thumbnails, ShownAt string
}

// ErrDamaged is the error of a passive [Open] that finds what only a rebuild mends.
var ErrDamaged = folder.ErrDamaged

// Open opens the index in a folder that [Claim] has locked, and starts a scan. An ephemeral one
// has no folder.
func Open(dir string, source *walker.Source, options Options) (*Index, error) {
	works := !options.Passive || options.Ephemeral != nil
	ix := &Index{life: life.New(), folder: &folder.Folder{Crashes: options.Crashes, Rebuilds: works}}
	ix.folder.OnRoom = func(lack string) { ix.schedule.LackRoom(lack) }
	settings := ix.findSettings(dir, options.Ephemeral)
	ix.volumes, ix.isOnCluster = volumes.New(source.WithRules(settings.Rules)), settings.Engine.URL != ""
	ix.makeStores(settings)
	var lostTexts []uint32
	if options.Ephemeral == nil {
		var err error
		lostTexts, err = ix.openStores(dir, settings)
		if err != nil {
			_ = ix.release()
			return nil, err
		}
	}
	ix.wire(works)
	if !works {
		ix.reconciler.CheckShares()
		return ix, nil
	}
	ix.schedule.Pause(options.Paused)
	ix.keeper.ThumbnailCache, ix.keeper.ShownAt = options.Thumbnails, options.ShownAt
	ix.keeper.Start()
	_ = ix.keeper.Reread(lostTexts) // on a full disk, searches find the loss again
	ix.reconciler.Start(options.Watch, options.Rescan, ix.Rescan)
	if options.Ephemeral == nil {
		ix.startReading()
	}
	return ix, nil
}

func (ix *Index) findSettings(dir string, ephemeral *Settings) folder.Settings {
	if ephemeral != nil {
		return ephemeral.stored()
	}
	settings, err := folder.LoadSettings(dir)
	if err != nil {
		ix.folder.Notify(err.Error() + ".")
	}
	return settings
}

// makeStores makes the parts that hold what is stored, empty.
func (ix *Index) makeStores(settings folder.Settings) {
	ix.catalog = catalog.New(func(err error) { _ = ix.life.Fail(err) })
	ix.schedule = schedule.New(schedule.Config{
		Now: time.Now, AfterFunc: func(pause time.Duration, call func()) { time.AfterFunc(pause, call) },
		Go: ix.life.Go, Stopped: ix.life.Done(),
		VolumeOf: ix.volumes.Top, HasServer: ix.volumes.HasServer, Cores: life.Cores,
	})
	ix.model = model.New(ix.life, ix.folder, ix.catalog, ix.schedule, settings)
	ix.model.Locate = ix.volumes.Locate
	ix.contents = contents.New(ix.life, ix.folder, ix.catalog, ix.schedule, settings.Engine)
}

// openStores returns the documents whose text is lost.
func (ix *Index) openStores(dir string, settings folder.Settings) (lostTexts []uint32, err error) {
	if err := ix.folder.Attach(dir); err != nil {
		return nil, err
	}
	if ix.folder.Rebuilds {
		if err := ix.folder.RaiseFormat(); err != nil {
			return nil, err
		}
		crash.At("format-raised")
	}
	err = ix.folder.OpenOrRebuild(folder.Store{
		Name: "catalog", FatalCrashes: 3,
		Open: func() (err error) {
			lostTexts, err = ix.loadCatalog()
			return err
		},
		Discard: func() error {
			_ = ix.catalog.Close()
			ix.makeStores(settings)
			return ix.folder.DiscardCatalog()
		},
	})
	if err == nil {
		err = ix.contents.OpenWords()
	}
	if err == nil {
		err = ix.model.AcceptMovedSource()
	}
	return lostTexts, err
}

func (ix *Index) loadCatalog() (lostTexts []uint32, err error) {
	if err := ix.catalog.Attach(ix.folder.Path(folder.CatalogDir)); err != nil {
		return nil, err
	}
	lostTexts, err = ix.contents.Load()
	if err == nil {
		err = ix.model.Load(ix.contents.Has, ix.folder.Rebuilds)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the index: %w", err)
	}
	return lostTexts, nil
}

// wire makes the parts that work on the stores. None but the publisher starts its work yet.
func (ix *Index) wire(publishes bool) {
	ix.publisher = &remote.Publisher{
		Life: ix.life, Folder: ix.folder, Schedule: ix.schedule, Model: ix.model, Contents: ix.contents,
	}
	if publishes && ix.isOnCluster {
		ix.catalog.Touched = ix.publisher.Touch
	}
	ix.reconciler = reconcile.New(ix.life, ix.volumes, ix.schedule, ix.model)
	ix.searcher = &search.Searcher{
		Folder: ix.folder, Volumes: ix.volumes, Schedule: ix.schedule, Model: ix.model, Contents: ix.contents,
		Rejections: ix.publisher.Rejections,
	}
	ix.reporter = &report.Reporter{
		Folder: ix.folder, Volumes: ix.volumes, Schedule: ix.schedule, Model: ix.model, Contents: ix.contents,
		Reconciler: ix.reconciler, Searcher: ix.searcher, Publisher: ix.publisher,
	}
	ix.keeper = &upkeep.Keeper{
		Life: ix.life, Folder: ix.folder, Schedule: ix.schedule, Model: ix.model, Contents: ix.contents,
		Reconciler: ix.reconciler,
	}
}

func (ix *Index) startReading() {
	ix.parsers = extract.NewParsers(ix.folder.Path(folder.CacheDir))
	ingester := &ingest.Ingester{
		Life: ix.life, Folder: ix.folder, Volumes: ix.volumes, Model: ix.model, Contents: ix.contents,
		Reconciler: ix.reconciler, Parsers: ix.parsers, FilesRead: &ix.filesRead,
	}
	ix.unpacker.Store(unpack.New(ix.folder, ix.volumes, ix.model, ix.parsers))
	ix.schedule.Attend(schedule.Read, ingester.Run)
	ix.schedule.Attend(schedule.Hash, ingester.Run)
	ix.contents.StartFeeding()
	recognizer := &ocr.Recognizer{
		Life: ix.life, Folder: ix.folder, Volumes: ix.volumes, Schedule: ix.schedule, Model: ix.model, Contents: ix.contents,
		Reconciler: ix.reconciler, Parsers: ix.parsers,
	}
	recognizer.Start()
	ix.recognizer.Store(recognizer)
	if ix.isOnCluster {
		ix.publisher.Start()
	}
}

// Persist makes an ephemeral index durable, in a new folder that [Claim] has locked. It writes
// down the tree as it is, and asks nothing of the source.
func (ix *Index) Persist(dir string) error {
	ix.persisting.Lock()
	defer ix.persisting.Unlock()
	return ix.life.Do(ix.life, func(context.Context) error {
		if ix.folder.Dir() == "" {
			if err := ix.moveInto(dir); err != nil {
				return ix.life.Fail(err)
			}
		}
		if st, err := walker.StatAt(unix.AT_FDCWD, dir+"/."); err == nil {
			ix.reconciler.LeaveOut(st)
		}
		return ix.catalog.Sync()
	})
}

func (ix *Index) moveInto(dir string) error {
	if err := ix.folder.Attach(dir); err != nil {
		return err
	}
	if err := ix.model.Persist(); err != nil {
		return err
	}
	if _, err := ix.contents.Load(); err != nil {
		return err
	}
	if err := ix.contents.OpenWords(); err != nil {
		return err
	}
	ix.startReading()
	return nil
}

// Failed is closed when the index has stopped working. Close then tells why.
func (ix *Index) Failed() <-chan struct{} { return ix.life.Done() }

// Close stops the work, keeping what is left of it for the next Open. It ends the calls that are
// under way, and waits for them, but not for a share that hangs.
func (ix *Index) Close() error {
	if progress := ix.schedule.Progress(); !progress.Unattended && !progress.Backlogged {
		ix.finish()
	}
	return ix.release()
}

// finish does the last of the work, which spares the next start from reading those files again,
// and then the upkeep, which a short run never gets to.
func (ix *Index) finish() {
	const patience, tidyRounds = ingest.CoarseTick + 2*time.Second, 3
	defer time.AfterFunc(patience, ix.life.Stop).Stop()
	if _, isDown := ix.contents.Session(); isDown != nil {
		_ = ix.awaitFiles(ix.life)
		return
	}
	for range tidyRounds {
		if err := ix.WaitBeforeOCR(ix.life); err != nil {
			return
		}
		_ = ix.life.Fail(ix.keeper.Tidy())
	}
}

func (ix *Index) release() error {
	ix.life.Stop()
	failure := ix.life.Wait()
	if failure != nil && !ix.folder.Rebuilds && !ix.folder.BlamesMachine(failure) {
		failure = fmt.Errorf("%w (%w)", ErrDamaged, failure)
	}
	if ix.reconciler != nil {
		ix.reconciler.Close()
	}
	if ix.parsers != nil {
		ix.parsers.Close()
		ix.unpacker.Load().Close()
	}
	defer ix.folder.Close()
	return errors.Join(failure, ix.contents.Close(), ix.catalog.Close())
}

// ErrInUse is the error of [Claim] for a folder that another process holds.
var ErrInUse = folder.ErrInUse

// Claim opens and locks the index folder for a source, making it if need be. The lock lasts until
// every process that has the descriptor closes it. A folder that holds anything else than this
// source's index is refused, and left as it is.
func Claim(dir, source string) (*os.File, error) { return folder.Claim(dir, source) }

// CheckNew returns why [Index.Persist] could not use a folder that [Claim] has locked.
func CheckNew(dir string) error { return folder.CheckNew(dir) }

// Rehome says that the source of an index, which [Claim] has locked, is now at this path. It may
// be a copy, or on another file system.
func Rehome(dir, source string) error { return folder.Rehome(dir, source) }

// SourceOf returns the source of the index in dir. If there is none, the error is [os.ErrNotExist].
func SourceOf(dir string) (string, error) { return folder.SourceOf(dir) }

// Remove deletes the index in a folder that [Claim] has locked, with its settings and all that it has on a
// cluster. It leaves the folder itself, and returns the paths of what else is in there. If the cluster
// fails, the folder stays as it is.
func Remove(ctx context.Context, dir string) (foreign []string, _ error) {
	if err := folder.LeaveCluster(ctx, dir); err != nil {
		return nil, err
	}
	return folder.Remove(dir)
}
