package index

import (
	"slices"
	"strings"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Problem is a file whose content is missing or cut short, or a folder that could
// not be listed.
type Problem struct {
	// Path is relative to the scope.
	Path     string
	IsFolder bool
	// Reason gives the cause and the remedy.
	Reason  string
	offline bool
}

// Problems returns the problems below a folder, by path. Others than the owner of
// the index get those that they may open.
func (ix *Index) Problems(caller query.Caller, scope string) []Problem {
	problems := ix.problemsBelow(scope)
	rights := ix.source.Rights(caller.UID, caller.Groups, scope)
	defer rights.Close()
	slices.SortFunc(problems, byPath)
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
		if reason := ix.problemOf(id); reason != "" {
			e := ix.tree.Get(id)
			problems = append(problems, Problem{
				Path: ix.tree.Path(scope, id), IsFolder: e.Kind == query.Folder, Reason: reason, offline: e.Flags&tree.Offline != 0,
			})
		}
	}
	return problems
}

func (ix *Index) problemOf(id tree.ID) string {
	note := ix.tree.Note(ix.tree.NoteOf(id))
	if reason := ix.rejectedDocs[ix.tree.Doc(id)]; reason != "" {
		return "the cluster rejected its text (" + reason + "); mend that, and dowsefs wait --rescan sends it again"
	}
	if len(ix.rejectedEntries) > 0 && ix.rejectedEntries[ix.tree.Get(id).Serial] != "" {
		return "the cluster rejected its name, so other hosts do not find it (" + ix.rejectedEntries[ix.tree.Get(id).Serial] + "); mend that, and dowsefs wait --rescan sends it again"
	}
	if note.Problem != "" || note.MIME == "" {
		return note.Problem
	}
	return extract.Mismatch(ix.tree.Name(id), note.MIME, note.Method)
}

func byPath(a, b Problem) int { return strings.Compare(a.Path, b.Path) }
