// Package reconcile makes the model agree with the source.
//
// Whatever learns of a change, the mount, the watcher, a scan or a reader, only says which path to
// look at. A look gathers facts with no lock held, compares them with the tree in a pure function,
// and has the model apply the finding if no other look has got there first. Otherwise it looks
// again. So changes may come twice, late or out of order.
package reconcile

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// Reconciler is safe for concurrent use. Until it is started, it only looks where it is told to.
type Reconciler struct {
	life     *life.Life
	volumes  *volumes.Volumes
	schedule *schedule.Schedule
	model    *model.Model
	watches  watches
	behind   behind
	echoes   echoes

	// passes counts those that look at paths which were named to them, from their queueing on.
	passes atomic.Int32

	mu sync.Mutex
	// queued counts the looks that wait for each volume, by its top.
	queued map[string]int
}

// New returns a reconciler, which from now on tells the model of volumes that do not answer.
func New(l *life.Life, v *volumes.Volumes, s *schedule.Schedule, m *model.Model) *Reconciler {
	r := &Reconciler{life: l, volumes: v, schedule: s, model: m, queued: map[string]int{}}
	l.Go(func() { v.Monitor(l, r.noteHealth) })
	return r
}

// Start scans the whole source, and does so again after each pause, unless that is 0. With watch,
// it also follows changes behind the mount.
func (r *Reconciler) Start(watch bool, pause time.Duration, rescan func()) {
	r.schedule.Attend(schedule.Scan, r.scan)
	if watch {
		r.startWatching()
	}
	started := r.schedule.Claim(schedule.Startup)
	_ = r.model.Update(func(tx *model.Tx) { tx.SetStarting(true) }) // a full disk makes its own gap
	r.schedule.Scan("", r.schedule.Cause(schedule.Backlog))
	r.life.Go(func() {
		for r.awaitScans() {
			if err := r.model.Update(func(tx *model.Tx) { tx.SetStarting(false) }); err == nil {
				break
			}
		}
		started()
		for pause > 0 && r.awaitScans() && r.life.Sleep(pause) {
			rescan()
		}
	})
}

func (r *Reconciler) awaitScans() bool {
	_ = r.schedule.Wait(r.life, r.schedule.Mark(schedule.Scope{Kinds: []schedule.Kind{schedule.Scan}}))
	return r.life.Err() == nil
}

// Apply looks at paths that were changed through the mount. It waits for those on the source's own
// volume, and a moment for the rest and for the scans that they lead to. Searches wait for those.
func (r *Reconciler) Apply(changes []walker.Change) {
	const moment = 250 * time.Millisecond
	r.volumes.Refresh()
	cause := r.schedule.Cause(schedule.Urgent)
	byVolume := map[string][]walker.Change{}
	for _, c := range changes {
		top := r.volumes.Top(c.Path)
		byVolume[top] = append(byVolume[top], c)
	}
	r.await(queueLooks(r, byVolume, cause, cause, (*pass).applyChange))
	ctx, cancel := context.WithTimeout(r.life, moment)
	defer cancel()
	scope := schedule.Scope{Kinds: []schedule.Kind{schedule.Look, schedule.Scan}, Cause: &cause}
	_ = r.schedule.Wait(ctx, r.schedule.Mark(scope))
}

// queueLooks has each volume's items looked at in one pass. Where too many wait already, a scan
// takes their place. It returns what is closed when those of the source's own volume are done.
func queueLooks[T any](
	r *Reconciler, byVolume map[string][]T, looks, findings schedule.Cause, look func(*pass, T),
) <-chan struct{} {
	const mostQueued = 1 << 16
	ownDone := make(chan struct{})
	if byVolume[""] == nil {
		close(ownDone)
	}
	passes := map[string]*pass{}
	for top, items := range byVolume {
		if queued := r.countQueued(top, len(items)); queued <= mostQueued || top == "" {
			passes[top] = r.openPass(r.life, top, findings)
			continue
		}
		r.countQueued(top, -len(items))
		r.schedule.Scan(top, findings.As(schedule.Backlog))
	}
	for top, p := range passes {
		r.schedule.Look(top, looks, func() {
			for _, item := range byVolume[top] {
				look(p, item)
			}
			p.close()
			r.countQueued(top, -len(byVolume[top]))
			if top == "" {
				close(ownDone)
			}
		})
	}
	return ownDone
}

func (r *Reconciler) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-r.life.Done():
	}
}

func (r *Reconciler) countQueued(top string, by int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := r.queued[top] + by
	r.queued[top] = n
	if n == 0 {
		delete(r.queued, top)
	}
	return n
}

// Look makes the model agree with the source about one path, on the caller's goroutine.
func (r *Reconciler) Look(ctx context.Context, c walker.Change, cause schedule.Cause) {
	p := r.openPass(ctx, r.volumes.Top(c.Path), cause)
	p.look(p.adapt(c))
	p.close()
}

// LeaveOut keeps an index folder that has been made inside the source out of the index.
func (r *Reconciler) LeaveOut(index walker.Stat) {
	r.volumes.LeaveOut(index)
	p := r.openPass(r.life, "", r.schedule.Cause(schedule.Backlog))
	p.noteInode(index.Inode, "", false) // the watcher may have found it already
	p.close()
}
