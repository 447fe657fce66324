package report

import (
	"fmt"
	"slices"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/model"
)

// verifyWords compares the ids in the text index with the catalog's, as sets.
func (v *verifier) verifyWords() (found []Difference, _ error) {
	session, _, err := v.Contents.AwaitSession(v.ctx)
	if cluster.NeedsFilling(err) {
		return []Difference{{Kind: "unindexed", Detail: err.Error()}}, nil
	}
	if session == nil {
		return nil, err
	}
	missing, orphans, err := v.Contents.CompareDocuments(v.ctx, session)
	if err == nil && session.Cluster != nil {
		found, err = v.verifyEntries(session)
	}
	if err != nil && session.Cluster != nil {
		err = model.Read(v.Model, (*model.View).Settings).Engine.Failed(err)
	}
	if err != nil {
		return nil, err
	}
	for _, doc := range missing {
		detail := fmt.Sprintf("the text index lacks document %d", doc)
		found = append(found, Difference{Kind: "unindexed", Detail: detail})
	}
	for _, doc := range orphans {
		detail := fmt.Sprintf("the text index has document %d, which the catalog does not", doc)
		found = append(found, Difference{Kind: "orphan", Detail: detail})
	}
	// The indexer that follows an unattended repair mends these as it starts.
	if !v.Repair || v.Schedule.Progress().Unattended || len(found) == 0 {
		return found, nil
	}
	if session.Cluster != nil {
		v.Publisher.Touch(v.Scope, true)
	}
	return found, v.Contents.Repost(slices.Concat(missing, orphans))
}

func (v *verifier) verifyEntries(session *contents.Session) (found []Difference, _ error) {
	differences, err := v.Publisher.Verify(v.ctx, session.Cluster, v.Scope)
	for _, d := range differences {
		if d.Path != "" {
			const detail = "the cluster lacks it, or has it as it was"
			found = append(found, Difference{Kind: "unpublished", Path: d.Path, Detail: detail})
		} else {
			detail := fmt.Sprintf("the cluster has entry %v, which the catalog does not", d.Key)
			found = append(found, Difference{Kind: "orphan", Detail: detail})
		}
	}
	return found, err
}
