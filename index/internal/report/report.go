// Package report tells people about the index: its status and problems, why a file is or is not
// found, and where it differs from the disk. It keeps no state.
package report

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/remote"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/search"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Reporter has the parts that a report asks.
type Reporter struct {
	Folder     *folder.Folder
	Volumes    *volumes.Volumes
	Schedule   *schedule.Schedule
	Model      *model.Model
	Contents   *contents.Store
	Reconciler *reconcile.Reconciler
	Searcher   *search.Searcher
	Publisher  *remote.Publisher
}

// Problem is that of package index.
type Problem struct {
	Path                string
	IsFolder, IsOffline bool
	Reason              string
}

// Problems returns those at or below a path that the caller may open, by path.
func (r *Reporter) Problems(ctx context.Context, caller query.Caller, scope string) []Problem {
	problems := r.problemsBelow(scope)
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	rights := r.Volumes.Rights(caller, scope)
	if rights.Owner() {
		return problems
	}
	return volumes.Permitted(ctx, rights, problems, func(p Problem) volumes.Place {
		return volumes.Place{Path: walker.Join(scope, p.Path), IsFolder: p.IsFolder}
	})
}

func (r *Reporter) problemsBelow(path string) (problems []Problem) {
	rejected := r.Publisher.Rejections()
	v := r.Model.View()
	defer v.Close()
	scope := v.Find(path)
	if scope == 0 {
		return nil
	}
	suspects := v.Troubled()
	if !rejected.IsEmpty() {
		suspects = v.Walk(scope)
	}
	for id := range suspects {
		if reason := rejected.ProblemOf(v, id); reason != "" && v.Holds(scope, id) {
			problems = append(problems, Problem{
				Path: v.Path(scope, id), Reason: reason,
				IsFolder: v.Kind(id) == query.Folder, IsOffline: v.Flags(id)&tree.Offline != 0,
			})
		}
	}
	return problems
}

// holdReason says why background work is held.
func holdReason(p schedule.Progress) string {
	return cmp.Or(p.LackOfRoom, "indexing is paused; dowsefs resume continues it")
}
