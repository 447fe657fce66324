package index

import (
	"cmp"
	"context"
	"time"

	"dowsefs/query"
)

// Status is the progress and health of an index.
type Status struct {
	// State is indexing, idle, paused, offline or failed.
	State string `json:"state"`
	// Reason says why it is paused or offline, and Notice what had to be rebuilt.
	Reason string `json:"reason,omitempty"`
	Notice string `json:"notice,omitempty"`
	// Mode is that of the whole source; some folders may have a deeper one.
	Mode      Mode `json:"mode"`
	Ephemeral bool `json:"ephemeral"`
	// Engine is bleve, or the address of a cluster. EngineError says why that is down.
	Engine      string `json:"engine"`
	EngineError string `json:"engine_error,omitempty"`
	// Phase is scanning, reading, storing or done.
	Phase   string `json:"phase"`
	Files   int    `json:"files"` // links and special files too
	Folders int    `json:"folders"`
	// Pending and Done count files in the current stretch of work.
	Pending  int `json:"pending"`
	Done     int `json:"done"`
	Skipped  int `json:"skipped"`
	Problems int `json:"problems"`
	// Unlisted counts the problems that are folders.
	Unlisted int `json:"unlisted"`
	// Offline has the paths of the absent shares; "." is the source itself.
	Offline []string `json:"offline,omitempty"`
	// Watch is events, polling or off. Polled counts the folders that events do not
	// cover, and WatchNote says why.
	Watch     string `json:"watch"`
	Polled    int    `json:"polled"`
	WatchNote string `json:"watch_note,omitempty"`
	// Rate is in files a second.
	Rate       float64 `json:"rate"`
	ETASeconds float64 `json:"eta_seconds"`
	// FilesRead and Searches count from when the index was opened.
	FilesRead int64 `json:"files_read"`
	Searches  int64 `json:"searches"`
}

// Status reports on the index. Others than its owner get counts of what they may
// open, and none of the work.
func (ix *Index) Status(ctx context.Context, caller query.Caller) (Status, error) {
	if ix.options.Passive {
		_, _, _ = ix.awaitSession(ctx) // the work has the outcome
	}
	status := ix.work.status()
	if ix.options.Passive && status.EngineError == "" {
		status.State, status.Phase, status.Rate, status.ETASeconds = "idle", "done", 0, 0
	}
	rights := ix.source.Rights(caller.UID, caller.Groups, "")
	defer rights.Close()
	if rights.Owner() {
		status.FilesRead, status.Searches = ix.filesRead.Load(), ix.searches.Load()
		ix.mu.RLock()
		status.Folders, status.Files = ix.tree.Counts()
		status.Skipped, status.Notice = ix.countSkipped(), ix.notice
		ix.mu.RUnlock()
		ix.watchStatus(&status)
	} else {
		status = Status{State: status.State, Reason: status.Reason, EngineError: status.EngineError, Phase: status.Phase}
		all, err := ix.search(ctx, query.Request{Text: "sort=date", Caller: caller})
		if err != nil {
			return status, err
		}
		for _, hit := range all.Hits {
			if hit.Kind == query.Folder {
				status.Folders++
			}
		}
		status.Files = len(all.Hits) - status.Folders
	}
	ix.mu.RLock()
	status.Mode, status.Ephemeral, status.Engine = ix.settings.Mode, !ix.durable.Load(), cmp.Or(ix.engine.URL, "bleve")
	ix.mu.RUnlock()
	for _, problem := range ix.Problems(caller, "") {
		if status.Problems++; problem.IsFolder {
			status.Unlisted++
		}
		if problem.offline {
			status.Offline = append(status.Offline, cmp.Or(problem.Path, "."))
		}
		if problem.offline && problem.Path == "" {
			status.State, status.Reason = "offline", problem.Reason
		}
	}
	return status, context.Cause(ix.ctx)
}

func (w *work) status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := Status{State: "indexing", Pending: w.pending()}
	switch {
	case w.scans.starting || w.scans.finished < w.scans.requested:
		s.Phase = "scanning"
	case w.backlog.pending() > 0 || len(w.backlog.unserved) > 0:
		s.Phase = "reading"
	case s.Pending > 0 || len(w.publishing.touched) > 0 || w.publishing.busy || w.link.session != nil && !w.link.ready:
		s.Phase = "storing"
	default:
		s.State, s.Phase = "idle", "done"
	}
	if w.link.failure != nil {
		s.State, s.Reason, s.EngineError = "offline", "content cannot be searched; "+w.link.failure.Error(), w.link.failure.Error()
		return s
	}
	if w.held() {
		s.State, s.Reason = "paused", cmp.Or(w.starved, "indexing is paused; dowsefs resume continues it")
		return s
	}
	rate, eta := w.pace()
	s.Done, s.Rate, s.ETASeconds = w.done(), rate, eta.Seconds()
	return s
}

// done counts the files of this stretch that have left the outbox too.
func (w *work) done() int {
	if w.pending() == 0 {
		return 0
	}
	return max(0, w.finished-len(w.outbox.open))
}

// pace returns the files a second, and the time left at that rate; 0 if unknown.
func (w *work) pace() (float64, time.Duration) {
	if w.done() == 0 {
		return 0, 0
	}
	rate := float64(w.done()) / time.Since(w.busySince).Seconds()
	return rate, time.Duration(float64(w.pending()) / rate * float64(time.Second))
}
