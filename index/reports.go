package index

import (
	"context"
	"time"

	"dowsefs/index/internal/report"
	"dowsefs/index/internal/search"
	"dowsefs/query"
	"dowsefs/walker"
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
	// Phase is scanning, reading, storing, ocr or done.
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
	// Volumes has the source's own first.
	Volumes []Volume `json:"volumes,omitempty"`
	// OCR is zero while that is off.
	OCR OCRStatus `json:"ocr,omitzero"`
}

// OCRStatus is the progress of the reading of scanned pages. Only the owner of the index gets its numbers.
type OCRStatus struct {
	Languages string `json:"languages"`
	// PagesDone counts those of the current stretch of work.
	PagesDone  int     `json:"pages_done"`
	PagesLeft  int     `json:"pages_left"`
	ETASeconds float64 `json:"eta_seconds"`
	// Error says why the work waits.
	Error string `json:"error,omitempty"`
}

// Volume is a file system in the source, and what it is trusted for. See [walker.Traits].
type Volume struct {
	// Path is "." for the source's own.
	Path         string  `json:"path"`
	Type         string  `json:"type"`
	StableInodes bool    `json:"stable_inodes"`
	BirthTimes   bool    `json:"birth_times"`
	GrainSeconds float64 `json:"grain_seconds"`
	// Case is exact, ignored, or unknown until a name with letters has been listed.
	Case   string `json:"case"`
	Events bool   `json:"events"`
	// Rights is modes, server or login.
	Rights string `json:"rights"`
	// Outage says why it was last offline, since the index was opened. Its end is zero while it lasts.
	Outage      string    `json:"outage,omitempty"`
	OutageBegan time.Time `json:"outage_began,omitzero"`
	OutageEnded time.Time `json:"outage_ended,omitzero"`
}

// Status reports on the index. Others than its owner get counts of what they may open, and none of
// the work.
func (ix *Index) Status(ctx context.Context, caller query.Caller) (Status, error) {
	s, err := during(ctx, ix, func(ctx context.Context) (report.Status, error) {
		return ix.reporter.Status(ctx, caller)
	})
	status := Status{
		State: s.State, Reason: s.Reason, Notice: s.Notice, Mode: Mode(s.Mode), Ephemeral: s.Ephemeral,
		Engine: s.Engine, EngineError: s.EngineError, Phase: s.Phase, Files: s.Files, Folders: s.Folders,
		Pending: s.Pending, Done: s.Done, Skipped: s.Skipped, Problems: s.Problems, Unlisted: s.Unlisted,
		Offline: s.Offline, Watch: s.Watch, Polled: s.Polled, WatchNote: s.WatchNote,
		Rate: s.Rate, ETASeconds: s.ETASeconds, OCR: OCRStatus(s.OCR),
		Volumes: convert(s.Volumes, func(v report.Volume) Volume { return Volume(v) }),
	}
	if s.IsForOwner {
		status.FilesRead, status.Searches = ix.filesRead.Load(), ix.searches.Load()
	}
	return status, err
}

// Problem is a file whose content is missing or cut short, or a folder that could not be listed.
type Problem struct {
	// Path is relative to the scope.
	Path     string
	IsFolder bool
	// Reason gives the cause and the remedy.
	Reason string
}

func problemOf(p report.Problem) Problem { return Problem{p.Path, p.IsFolder, p.Reason} }

// Problems returns the problems below a folder, by path. Others than the owner of the index get
// those that they may open.
func (ix *Index) Problems(caller query.Caller, scope string) []Problem {
	return convert(ix.reporter.Problems(ix.life, caller, ix.reconciler.AsIndexed(scope)), problemOf)
}

// Why says in a sentence whether the entry at a path is searchable, and if not, which rule, problem
// or backlog stands in the way.
func (ix *Index) Why(caller query.Caller, path string) (string, error) {
	path = ix.reconciler.AsIndexed(path)
	return during(ix.life, ix, func(ctx context.Context) (string, error) { return ix.reporter.Why(ctx, caller, path) })
}

// Usage is what a folder holds.
type Usage struct {
	// Entries has the folder itself, and then its children, the largest first. Down to the depth of
	// the request, each is followed by its own.
	Entries []Totals
	// LeftOut has the paths of some of the entries that the rules skip.
	LeftOut []string
	Gaps    []string
}

// Totals are those of one entry.
type Totals struct {
	// Path is relative to the scope.
	Path string
	Kind query.Kind
	// Size and Files count the regular files at any depth, each under all its names.
	Size  int64
	Files int
	// Children counts the entries directly in a folder, and Skipped those at any depth
	// that the rules leave out, a folder as one.
	Children, Skipped int
	Offline           bool
}

// Usage tells what the scope of a request holds. Others than the owner of the index
// are told of what they may open, which takes a look at each entry.
func (ix *Index) Usage(ctx context.Context, request query.Request) (Usage, error) {
	request.Scope = ix.reconciler.AsIndexed(request.Scope)
	u, err := during(ctx, ix, func(ctx context.Context) (search.Usage, error) {
		return ix.searcher.Usage(ctx, request)
	})
	return Usage{convert(u.Entries, func(t search.Totals) Totals { return Totals(t) }), u.LeftOut, u.Gaps}, err
}

// Verification asks for a comparison of the index with the disk.
type Verification struct {
	// Scope is a path in the source.
	Scope string
	// Content also compares hashes, and reads the stored text.
	Content bool
	// Repair queues the work that mends each difference.
	Repair bool
}

// Difference is a way in which the index is wrong.
type Difference struct {
	// Kind is missing, stale, size, time, inode, hash or text, with a Path; unpublished,
	// for a Path that a cluster has otherwise; or unindexed or orphan, for a document
	// that the text index lacks or should not have.
	Kind string
	// Path is relative to the scope.
	Path   string
	Detail string
}

// Report is the outcome of [Index.Verify].
type Report struct {
	Entries     int
	Differences []Difference
	// Unlisted has the folders that could not be compared.
	Unlisted []Problem
}

// Verify scans the source afresh, without changing the index unless asked to. Work
// that is known and waits is no difference.
func (ix *Index) Verify(ctx context.Context, request Verification) (Report, error) {
	request.Scope = ix.reconciler.AsIndexed(request.Scope)
	verified, err := during(ctx, ix, func(ctx context.Context) (report.Verified, error) {
		verified, err := ix.reporter.Verify(ctx, report.Verification(request))
		if err == nil && request.Repair {
			err = ix.keeper.Reread(verified.LostTexts())
		}
		return verified, err
	})
	differences := convert(verified.Differences, func(d report.Difference) Difference {
		path, _ := walker.Below(request.Scope, d.Path)
		return Difference{d.Kind, path, d.Detail}
	})
	return Report{verified.Entries, differences, convert(verified.Unlisted, problemOf)}, err
}
