package index

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dowsefs/index/internal/tree"
)

// Polling takes a hundredth of the time, however many folders there are.
const (
	shortestPoll = 3 * time.Second
	pollShare    = 100
)

// pollLoop lists the folders that the watcher cannot see into, and tries those
// again that could not be listed.
func (ix *Index) pollLoop() {
	w := &ix.watching
	for pause := shortestPoll; ; {
		w.mu.Lock()
		w.pollPause = pause
		w.mu.Unlock()
		select {
		case <-ix.ctx.Done():
			return
		case <-time.After(pause):
		}
		if !ix.work.mayPoll() {
			continue
		}
		// Time spent on what has changed is not the cost of polling.
		var spent time.Duration
		for _, path := range ix.foldersToPoll() {
			began, generation := time.Now(), ix.Generation(ix.ctx, 0)
			if !ix.work.isPaused() {
				ix.scan(ix.ctx, path, cause{lane: bulk}, polling)
			}
			if ix.Generation(ix.ctx, 0) == generation {
				spent += time.Since(began)
			}
		}
		pause = max(shortestPoll, pollShare*spent)
	}
}

func (w *work) mayPoll() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.held() && !w.scans.starting
}

func (ix *Index) foldersToPoll() (paths []string) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	ix.watching.mu.Lock()
	defer ix.watching.mu.Unlock()
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(ix.watching.blind)), maps.Keys(ix.unlisted)) {
		if ix.tree.Live(id) && !ix.isOffline(ix.tree.Parent(id)) {
			paths = append(paths, ix.tree.Path(tree.Root, id))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// watchStatus fills in how changes behind the mount are noticed.
func (ix *Index) watchStatus(status *Status) {
	if status.Watch = "off"; !ix.options.Watch {
		return
	}
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	w := &ix.watching
	w.mu.Lock()
	defer w.mu.Unlock()
	reasons := map[string]bool{}
	for id, reason := range w.blind {
		if ix.tree.Live(id) {
			status.Polled++
			reasons[reason.Error()] = true
		}
	}
	var notes []string
	if status.Watch = "events"; status.Polled > 0 {
		status.Watch = "polling"
		notes = append(notes, fmt.Sprintf("%d folders are polled every %s: %s", status.Polled,
			cmp.Or(w.pollPause, shortestPoll).Round(time.Second), strings.Join(slices.Sorted(maps.Keys(reasons)), "; ")))
	}
	if w.overflows > 0 {
		notes = append(notes, fmt.Sprintf("the event queue (fs.inotify.max_queued_events) overflowed %d times, and a scan took over", w.overflows))
	}
	status.WatchNote = strings.Join(notes, "; ")
}
