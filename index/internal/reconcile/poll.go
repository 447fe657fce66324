package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"dowsefs/index/internal/schedule"
)

// Polling takes a hundredth of a volume's time, however many folders there are.
const (
	shortestPoll = 3 * time.Second
	pollShare    = 100
)

// poller is the polling of one volume. It needs the mutex of the watches.
type poller struct {
	isBusy bool
	// pause follows the round that has ended, and goes by the cheaper of the last two: one stall of
	// a share must not put the next round off for minutes.
	ended           time.Time
	pause, lastCost time.Duration
}

// poll lists the folders that the watcher cannot see into, and tries those again that could not be
// listed. Each volume has its own pace.
func (r *Reconciler) poll() {
	w := &r.watches
	for r.life.Sleep(shortestPoll) {
		folders := r.foldersToPoll()
		w.mu.Lock()
		maps.DeleteFunc(w.pollers, func(top string, _ *poller) bool { return folders[top] == nil })
		for top, paths := range folders {
			p := cmp.Or(w.pollers[top], &poller{})
			w.pollers[top] = p
			if !p.isBusy && (p.pause <= shortestPoll || time.Since(p.ended) >= p.pause) {
				p.isBusy = true
				r.life.Go(func() { r.pollOnce(p, paths) })
			}
		}
		w.mu.Unlock()
	}
}

// pollOnce leaves the time spent on what has changed out of its cost.
func (r *Reconciler) pollOnce(p *poller, paths []string) {
	var cost time.Duration
	for _, path := range paths {
		if r.schedule.Progress().IsHeld() || r.life.Err() != nil {
			break
		}
		began, generation := time.Now(), r.schedule.Generation(r.life, 0)
		r.scanFolder(scanning{path: path}, r.schedule.Cause(schedule.Backlog), false)
		if r.schedule.Generation(r.life, 0) == generation {
			cost += time.Since(began)
		}
	}
	r.watches.mu.Lock()
	defer r.watches.mu.Unlock()
	*p = poller{ended: time.Now(), pause: pollShare * min(cost, p.lastCost), lastCost: cost}
}

// foldersToPoll returns them by volume, and none during the start-up scan.
func (r *Reconciler) foldersToPoll() map[string][]string {
	v := r.model.View()
	defer v.Close()
	if v.IsStarting() {
		return nil
	}
	r.watches.mu.Lock()
	ids := slices.AppendSeq(v.Unlisted(), maps.Keys(r.watches.blind))
	r.watches.mu.Unlock()
	slices.Sort(ids)
	folders := map[string][]string{}
	for _, id := range slices.Compact(ids) {
		if v.Live(id) && !v.IsOffline(v.Parent(id)) {
			path := v.PathOf(id)
			top := r.volumes.Top(path)
			folders[top] = append(folders[top], path)
		}
	}
	return folders
}
