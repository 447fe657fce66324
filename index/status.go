package index

import (
	"context"
	"slices"
	"strings"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Status is the progress and health of an index.
type Status struct {
	// State is indexing, idle, paused, offline or failed.
	State string `json:"state"`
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
	status := ix.work.status()
	if ix.options.Passive {
		status.State, status.Phase, status.Rate, status.ETASeconds = "idle", "done", 0, 0
	}
	rights := ix.source.Rights(caller.UID, caller.Groups, "")
	defer rights.Close()
	if rights.Owner() {
		status.FilesRead, status.Searches = ix.filesRead.Load(), ix.searches.Load()
		ix.mu.RLock()
		status.Folders, status.Files = ix.tree.Counts()
		ix.mu.RUnlock()
	} else {
		status = Status{State: status.State, Phase: status.Phase}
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
	for _, problem := range ix.Problems(caller, "") {
		if status.Problems++; problem.IsFolder {
			status.Unlisted++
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
	case s.Pending > 0:
		s.Phase = "storing"
	default:
		return Status{State: "idle", Phase: "done"}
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

// Problem is a file whose content is missing or cut short, or a folder that could
// not be listed.
type Problem struct {
	// Path is relative to the scope.
	Path     string
	IsFolder bool
	// Reason gives the cause and the remedy.
	Reason string
}

// Problems returns the problems below a folder, by path. Others than the owner of
// the index get those that they may open.
func (ix *Index) Problems(caller query.Caller, scope string) []Problem {
	problems := ix.problemsBelow(scope)
	rights := ix.source.Rights(caller.UID, caller.Groups, scope)
	defer rights.Close()
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(problems, func(p Problem) bool {
		return !rights.Owner() && !rights.MayOpen(walker.Join(scope, p.Path), p.IsFolder)
	})
}

func (ix *Index) problemsBelow(path string) (problems []Problem) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	scope := ix.tree.Find(path)
	if scope == 0 {
		return nil
	}
	for i := range ix.tree.Below(scope).Set(uint(scope)).EachSet() {
		id := tree.ID(i)
		e := ix.tree.Get(id)
		note := ix.tree.Note(e.Note)
		reason := note.Problem
		if e.Kind == query.Folder && ix.unlisted[id] != nil {
			reason = "it could not be listed (" + ix.unlisted[id].Error() + "), so what was known of it is kept; mend that and run dowsefs wait --rescan"
		} else if reason == "" {
			reason = extract.Mismatch(ix.tree.Name(id), note.MIME)
		}
		if reason != "" {
			problems = append(problems, Problem{Path: ix.tree.Path(scope, id), IsFolder: e.Kind == query.Folder, Reason: reason})
		}
	}
	return problems
}
