package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Why says in a sentence whether the entry at a path is searchable, and if not, which rule, problem
// or backlog stands in the way.
func (r *Reporter) Why(ctx context.Context, caller query.Caller, path string) (string, error) {
	r.Volumes.Approach(ctx, path)
	seen := r.look(ctx, path)
	rights := r.Volumes.Rights(caller, path)
	if !rights.Owner() && !rights.MayOpen(ctx, volumes.Place{Path: path, IsFolder: seen.Stat.IsFolder()}) {
		return "", errors.New("there is no such file, or you may not open it")
	}
	isRemembered := model.Read(r.Model, func(v *model.View) bool { return remembers(v, path) })
	if walker.Gone(seen.Err) && !isRemembered {
		return "", seen.Err
	}
	if rule := r.whySkipped(ctx, path); rule != "" {
		return "not searchable: " + rule, nil
	}
	progress, unindexed, rejected := r.Schedule.Progress(), r.Contents.Unindexed(), r.Publisher.Rejections()
	v := r.Model.View()
	defer v.Close()
	id := v.Find(path)
	e := v.Get(id)
	if reason := whyUnlisted(v, path); reason != "" {
		return reason, nil
	}
	switch {
	case id == 0 && seen.Err != nil:
		return "", seen.Err
	case id == 0:
		return "not searchable yet: " + whyUnscanned(progress), nil
	case seen.Err != nil:
		return "searchable as it last was, though it is gone now: " + whyUnscanned(progress), nil
	case e.Kind != query.File:
		return "searchable by name; only regular files have content", nil
	case !model.SameObject(e, seen.Stat) || model.MayBeRewritten(e, seen.Stat):
		return "searchable as it last was, but it has changed since: " + whyUnscanned(progress), nil
	case e.Flags&tree.Unread != 0 || unindexed.Missing.Contains(e.Doc):
		return "searchable by name; " + whyUnread(progress), nil
	}
	return howSearchable(v, id, rejected.ProblemOf(v, id)) + howScanned(v, id, progress), nil
}

// look gives any failure as the entry's.
func (r *Reporter) look(ctx context.Context, path string) walker.Entry {
	seen, err := r.Volumes.Speller().Look(ctx, path)
	seen.Err = cmp.Or(err, seen.FolderErr, seen.Err)
	return seen.Entry
}

// remembers reports whether the index has a path, or may lack it for a share's absence.
func remembers(v *model.View, path string) bool {
	for above := path; ; above, _ = walker.Split(above) {
		if id := v.Find(above); id != 0 {
			return above == path || v.IsOffline(id)
		}
	}
}

// whySkipped lets the highest folder that is skipped decide.
func (r *Reporter) whySkipped(ctx context.Context, path string) string {
	above := ""
	for name := range strings.SplitSeq(path, "/") {
		above = walker.Join(above, name)
		rule := r.look(ctx, above).Skipped
		if rule != "" && above != path {
			return fmt.Sprintf("it lies in %s, and %s", above, strings.Replace(rule, " it", " that", 1))
		}
		if rule != "" {
			return rule
		}
	}
	return ""
}

func whyUnlisted(v *model.View, path string) string {
	verdict := "searchable as it last was"
	if v.Find(path) == 0 {
		verdict = "not searchable"
	}
	unlisted := v.Unlisted()
	for above := path; ; above, _ = walker.Split(above) {
		if id := v.Find(above); slices.Contains(unlisted, id) {
			return fmt.Sprintf("%s, because of the folder %s: %s", verdict, cmp.Or(above, "at the top"), v.Problem(id))
		}
		if above == "" {
			return ""
		}
	}
}

func whyUnscanned(p schedule.Progress) string {
	switch {
	case p.Unattended:
		return "no scan has seen that; run dowsefs index"
	case p.IsHeld():
		return holdReason(p)
	case p.Scanning:
		return "the scan has not reached it"
	}
	return "no scan has seen that; run dowsefs wait --rescan"
}

func whyUnread(p schedule.Progress) string {
	switch {
	case p.Unattended:
		return "its content waits to be read, so run dowsefs index"
	case p.IsHeld():
		return "its content waits to be read, and " + holdReason(p)
	}
	return "its content waits in the backlog"
}

func howSearchable(v *model.View, id tree.ID, problem string) string {
	note := v.Details(id)
	switch {
	case problem != "":
		return "searchable by name, with a problem: " + problem
	case note.Method == "":
		return "searchable by name; dowsefs promote adds the content"
	}
	if reason := extract.Unread(string(v.Name(id)), note.MIME, note.Method); reason != "" {
		return "searchable by name; " + reason
	}
	return "searchable by name and content"
}

// howScanned returns the end of the sentence, for a file with scanned pages.
func howScanned(v *model.View, id tree.ID, p schedule.Progress) (text string) {
	scans, languages := v.Details(id).Scans, v.OCRLanguages()
	if scans.Read > 0 {
		text = "; the text of " + english.Plural(int(scans.Read), "scanned page", "") + " came from OCR"
	}
	switch {
	case !scans.Await(languages) || v.Problem(id) != "":
		return text
	case languages == "":
		return text + "; its scanned pages are read with --ocr"
	case p.Unattended:
		return text + "; its scanned pages wait for OCR, so run dowsefs index"
	case p.IsHeld():
		return text + "; its scanned pages wait for OCR, and " + holdReason(p)
	case p.OCR.Obstacle() != "":
		return text + "; its scanned pages wait for OCR: " + p.OCR.Obstacle()
	}
	return text + "; its scanned pages wait for OCR"
}
