// Package ingest makes a content of a file: it finds the type, hashes it, has it parsed and drawn,
// and records the outcome if the file has held still. The schedule says which file is next.
package ingest

import (
	"cmp"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Ingester reads files. It keeps no state but a count, and is safe for concurrent use.
type Ingester struct {
	Life       *life.Life
	Folder     *folder.Folder
	Volumes    *volumes.Volumes
	Model      *model.Model
	Contents   *contents.Store
	Reconciler *reconcile.Reconciler
	Parsers    *extract.Parsers
	FilesRead  *atomic.Int64
}

// reading is one attempt at one file.
type reading struct {
	*Ingester
	job     schedule.Job
	path    string
	options extract.Options
	traits  walker.Traits
	began   time.Time
	isFirst bool
	// lastDoc is the content that the file had.
	lastDoc uint32

	before, after walker.Stat
	// content has a Doc once the catalog has it.
	content catalog.Content
	text    text
	// isUnhashed is set if the file is left to a hashing task, and hasDiffered if the tree had it
	// otherwise than it was found.
	isUnhashed, hasDiffered bool
	err                     error
}

// Run does a reading or a hashing. It follows a file that moves under its hands a few times.
func (g *Ingester) Run(job schedule.Job) {
	const attempts = 3
	r := reading{}
	for attempt := range attempts {
		r = reading{Ingester: g, job: job, began: time.Now(), isFirst: attempt == 0}
		if !r.find() {
			return
		}
		if isSettled := r.attempt(); isSettled {
			return
		}
	}
	job.ReadAgain(r.path, schedule.Restless, restlessDelay)
}

// restlessDelay passes before a file that would not hold still is read again.
const restlessDelay = time.Second

// find reports whether there is something to read.
func (r *reading) find() bool {
	v, id := r.Model.View(), r.job.Entry
	defer v.Close()
	if !isAtHand(v, id) || v.Flags(id)&(tree.Unread|tree.Failed) == 0 {
		return false
	}
	r.path, r.lastDoc = v.PathOf(id), v.Doc(id)
	r.options = v.OptionsAt(r.path)
	return true
}

// isAtHand leaves out a file whose share has gone. That is no problem of the file, which stays unread.
func isAtHand(v *model.View, id tree.ID) bool {
	return v.Live(id) && v.Kind(id) == query.File && !v.IsOffline(id)
}

func (r *reading) attempt() (isSettled bool) {
	defer r.text.release()
	if err := r.Folder.CheckRoom(); err != nil {
		r.job.ReadAgain(r.path, schedule.Backlog, 0)
		return true
	}
	r.traits = r.Volumes.At(r.path).Traits
	r.err = r.Volumes.Attribute(r.path, r.read())
	if errors.Is(r.err, schedule.ErrSuperseded) || errors.Is(r.err, volumes.ErrSilent) || r.Life.Err() != nil {
		return true
	}
	hasMoved := r.catchUp()
	folder, _ := walker.Split(r.path)
	switch {
	case hasMoved || errors.Is(r.err, errChanged) || errors.Is(r.err, volumes.ErrLetGo):
		return false
	case r.err != nil && r.Reconciler.IsShareGone(r.Life, folder):
		return true
	case r.err != nil && r.isFirst && r.traits.HasServer && !errors.Is(r.err, fs.ErrPermission):
		return false // a server that has restarted knows no file that was open
	case r.err == nil && !r.isUnhashed && r.content.Doc == 0:
		r.text.keep()
		r.content, r.err = r.Contents.Admit(r.content, r.text.sections...)
	}
	if r.err == nil && r.content.Note.Scans.Await("") && r.Contents.HasPages() {
		// OCR may have read them for another file, or for this one before it changed.
		r.content, r.err = r.Contents.Successor(r.content.Doc, contents.Failures{})
	}
	if errors.Is(r.err, contents.ErrSwept) {
		return false
	}
	err := r.Model.Update(func(tx *model.Tx) { isSettled = r.record(tx) })
	if err != nil {
		r.job.ReadAgain(r.path, schedule.Backlog, 0)
		return true
	}
	if isSettled && r.content.Doc != 0 && r.job.Class != schedule.Backlog {
		// The next reading waits too, or the versions of a large log would pile up in the outbox.
		r.Contents.Expedite(r.content.Doc, r.job.Extend())
	}
	return isSettled
}

// catchUp has the path looked at if the reader has found it otherwise than the tree has it.
func (r *reading) catchUp() (hasMoved bool) {
	e := model.Read(r.Model, func(v *model.View) tree.Entry { return v.Get(r.job.Entry) })
	hasMoved = walker.Gone(r.err) || r.before.IsFile() && !model.SameObject(e, r.before)
	r.hasDiffered = r.err == nil && !model.Unchanged(e, r.after)
	if hasMoved || r.hasDiffered {
		r.Reconciler.Look(r.Life, walker.Change{Path: r.path}, r.job.Cause())
	}
	return hasMoved
}

// record returns false if the file has to be read again at once.
func (r *reading) record(tx *model.Tx) bool {
	id := r.job.Entry
	if !isAtHand(tx.View, id) {
		return true
	}
	e, note, path := tx.Get(id), tx.Details(id), tx.PathOf(id)
	// A large file that is only made sure of keeps its hash until there is a new one.
	keepsHash := r.isUnhashed && r.job.Class == schedule.Routine && !r.job.Stale && !r.hasDiffered && e.Doc != 0
	switch {
	case r.before.IsFile() && !model.SameObject(e, r.before):
		return false
	case r.err != nil:
		note.Problem, e.Flags = problemOf(r.err), e.Flags|tree.Failed
		// A fault of the disk or the network proves nothing about the content.
		if errors.Is(r.err, fs.ErrPermission) {
			e.Doc = 0
		}
	case keepsHash:
	case r.content.Doc != 0 && !r.Contents.Keep(r.content.Doc):
		return false // its record was swept meanwhile
	default:
		e.Doc, note, e.Flags = r.content.Doc, r.content.Note, e.Flags&^tree.Failed
	}
	if r.err == nil && tx.IsOutdated(path, note) {
		return false // it was renamed meanwhile
	}
	e.Flags |= tree.Unread
	if isFinal := r.followUp(e, path); isFinal {
		e.Flags &^= tree.Unread
	}
	tx.SetContent(id, e.Doc, note, e.Flags)
	return true
}

// followUp queues what is still to be done about the file, and reports whether that is nothing.
func (r *reading) followUp(e tree.Entry, path string) (isFinal bool) {
	job, wait := r.job, unsettled(r.before, r.traits.Grain, r.began)
	if r.err == nil && r.isUnhashed {
		job.HashLater(path, e.Doc != 0, wait)
		return false
	}
	if r.err == nil {
		job.Rest(r.after.Size)
	}
	switch {
	case job.IsOvertaken():
	case r.err != nil || r.before == r.after && model.Unchanged(e, r.after) && wait == 0:
		return true
	// The watcher's rechecks come at once, and may be too soon.
	case job.Class < schedule.Routine || job.Class == schedule.Routine && job.Delay == 0:
		job.ReadAgain(path, schedule.Routine, max(wait, r.traits.Grain))
	default:
		job.ReadAgain(path, schedule.Restless, restlessDelay)
	}
	return false
}

// CoarseTick is the grain of FAT's clock, and above any of whole seconds. A server may have it too.
const CoarseTick = 2 * time.Second

// unsettled returns how long after now a write could still leave a file's times as they are.
func unsettled(st walker.Stat, grain time.Duration, now time.Time) time.Duration {
	last := cmp.Or(st.Changed, st.Modified)
	if last%int64(time.Second) == 0 {
		grain = CoarseTick
	}
	if age := now.Sub(time.Unix(0, last)); age.Abs() < grain {
		return grain - age
	}
	return 0
}

func problemOf(err error) string {
	if errors.Is(err, fs.ErrPermission) {
		return "dowsefs may not read it, so only its name is searched; " + volumes.Remedy(err)
	}
	if errors.Is(err, errNoRoom) {
		return err.Error() + "; make room, and the next scan tries again"
	}
	if errors.Is(err, extract.ErrNoParser) {
		return err.Error() + "; the next scan tries again"
	}
	return "reading it failed (" + volumes.Plainly(err) + "); check the disk or share, and the next scan tries again"
}
