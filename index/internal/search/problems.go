package search

import (
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
)

// Rejections are a cluster's reasons, by document and by the id that users see.
type Rejections struct {
	Docs    map[uint32]string
	Entries map[uint64]string
}

// IsEmpty reports whether all problems are the model's.
func (r Rejections) IsEmpty() bool { return len(r.Docs)+len(r.Entries) == 0 }

// ProblemOf returns that of an entry, or "".
func (r Rejections) ProblemOf(v *model.View, id tree.ID) string {
	const remedy = "; mend that, and dowsefs wait --rescan sends it again"
	e := v.Get(id)
	switch {
	case r.Docs[e.Doc] != "":
		return "the cluster rejected its text (" + r.Docs[e.Doc] + ")" + remedy
	case r.Entries[e.Serial] != "":
		return "the cluster rejected its name, so other hosts do not find it (" + r.Entries[e.Serial] + ")" + remedy
	}
	return v.Problem(id)
}
