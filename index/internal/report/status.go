package report

import (
	"cmp"
	"context"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/model"
	"dowsefs/query"
)

// Status is that of package index.
type Status struct {
	State, Reason, Notice, Phase  string
	Mode                          folder.Mode
	Ephemeral                     bool
	Engine, EngineError           string
	Files, Folders, Pending, Done int
	Skipped, Problems, Unlisted   int
	Offline                       []string
	Watch, WatchNote              string
	Polled                        int
	Rate, ETASeconds              float64
	Volumes                       []Volume
	OCR                           OCRStatus
	// IsForOwner is set if the caller may learn of the work.
	IsForOwner bool
}

// OCRStatus is that of package index.
type OCRStatus struct {
	Languages            string
	PagesDone, PagesLeft int
	ETASeconds           float64
	Error                string
}

// Status gives guests counts of what they may open, and none of the work.
func (r *Reporter) Status(ctx context.Context, caller query.Caller) (s Status, err error) {
	settings := model.Read(r.Model, (*model.View).Settings)
	s.Mode, s.Engine, s.Ephemeral = settings.Mode, cmp.Or(settings.Engine.URL, "bleve"), r.Folder.Dir() == ""
	s.IsForOwner = r.Volumes.Rights(caller, "").Owner()
	s.Volumes = r.volumes(ctx, caller)
	s.OCR.Languages = settings.OCR.Languages
	r.noteWork(&s)
	if s.IsForOwner {
		r.countAll(&s)
	} else {
		err = r.countVisible(ctx, caller, &s)
	}
	for _, problem := range r.Problems(ctx, caller, "") {
		s.Problems++
		if problem.IsFolder {
			s.Unlisted++
		}
		if problem.IsOffline {
			s.Offline = append(s.Offline, cmp.Or(problem.Path, "."))
		}
		if problem.IsOffline && problem.Path == "" {
			s.State, s.Reason = "offline", problem.Reason
		}
	}
	return s, err
}

func (r *Reporter) noteWork(s *Status) {
	_, failure := r.Contents.Session()
	p := r.Schedule.Progress()
	switch {
	case p.IsIdle() && p.OCR.IsBusy:
		s.State, s.Phase = "indexing", "ocr"
	case p.IsIdle() || p.Unattended:
		s.State, s.Phase = "idle", "done"
	case p.Scanning:
		s.State, s.Phase = "indexing", "scanning"
	case p.Reading:
		s.State, s.Phase = "indexing", "reading"
	default:
		s.State, s.Phase = "indexing", "storing"
	}
	if s.IsForOwner {
		s.Pending = p.Pending
	}
	s.OCR.Error = p.OCR.Obstacle()
	if s.IsForOwner && s.OCR.Languages != "" {
		s.OCR.PagesDone, s.OCR.PagesLeft, s.OCR.ETASeconds = p.OCR.PagesDone, p.OCR.PagesLeft, p.OCR.TimeLeft.Seconds()
	}
	switch {
	case failure != nil:
		s.State, s.Reason, s.EngineError = "offline", "content cannot be searched; "+failure.Error(), failure.Error()
	case p.Unattended:
	case p.IsHeld():
		s.State, s.Reason = "paused", holdReason(p)
	case s.Phase == "ocr" && p.OCR.Fault != "":
		s.State, s.Reason = "paused", "scans wait for OCR: "+p.OCR.Fault
	case s.IsForOwner:
		rate, left := p.Pace()
		s.Done, s.Rate, s.ETASeconds = p.Done, rate, left.Seconds()
	}
}

func (r *Reporter) countAll(s *Status) {
	s.Notice = r.Folder.Notice()
	s.Watch, s.Polled, s.WatchNote = r.Reconciler.Watching()
	v := r.Model.View()
	defer v.Close()
	s.Folders, s.Files = v.Counts()
	for folder := range v.Skipped() {
		s.Skipped += int(v.Get(folder).Skipped)
	}
}

func (r *Reporter) countVisible(ctx context.Context, caller query.Caller, s *Status) error {
	all, err := r.Searcher.Search(ctx, query.Request{Text: "sort=date", Caller: caller})
	for _, hit := range all.Hits {
		if hit.Kind == query.Folder {
			s.Folders++
		} else {
			s.Files++
		}
	}
	return err
}
