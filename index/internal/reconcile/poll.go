package reconcile

import (
	"maps"
	"slices"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
)

// Polling takes a hundredth of the time, however many folders there are.
const (
	shortestPoll = 3 * time.Second
	pollShare    = 100
)

// poll lists the folders that the watcher cannot see into, and tries those again that could not be
// listed.
func (r *Reconciler) poll() {
	for pause := shortestPoll; r.life.Sleep(pause); {
		if !model.Read(r.model, (*model.View).IsStarting) {
			pause = max(shortestPoll, pollShare*r.pollOnce())
		}
		r.watches.mu.Lock()
		r.watches.pollPause = pause
		r.watches.mu.Unlock()
	}
}

// pollOnce returns its cost, which leaves out the time spent on what has changed. A volume that
// falls silent is such a change.
func (r *Reconciler) pollOnce() (cost time.Duration) {
	for _, path := range r.foldersToPoll() {
		if r.schedule.Progress().IsHeld() {
			break
		}
		began, generation := time.Now(), r.schedule.Generation(r.life, 0)
		r.scanFolder(scanning{path: path}, r.schedule.Cause(schedule.Backlog), false)
		if r.schedule.Generation(r.life, 0) == generation {
			cost += time.Since(began)
		}
	}
	return cost
}

func (r *Reconciler) foldersToPoll() (paths []string) {
	v := r.model.View()
	defer v.Close()
	r.watches.mu.Lock()
	defer r.watches.mu.Unlock()
	for _, id := range slices.AppendSeq(v.Unlisted(), maps.Keys(r.watches.blind)) {
		if v.Live(id) && !v.IsOffline(v.Parent(id)) {
			paths = append(paths, v.PathOf(id))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
