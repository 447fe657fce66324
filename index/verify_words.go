package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/walker"
)

// verifyWords compares the ids in the text index with the catalog's, as sets.
func (ix *Index) verifyWords(ctx context.Context, request Verification) (found []Difference, _ error) {
	s, _, err := ix.awaitSession(ctx)
	if errors.Is(err, cluster.ErrLost) || errors.Is(err, cluster.ErrUnfilled) {
		return []Difference{{Kind: "unindexed", Detail: err.Error()}}, nil
	}
	if s == nil {
		return nil, err
	}
	missing, orphans, err := ix.compareDocuments(ctx, s.words)
	if err == nil && s.cluster != nil {
		found, err = ix.verifyEntries(ctx, s, request.Scope)
	}
	if err != nil && s.cluster != nil {
		err = ix.engine.failed(err)
	}
	if err != nil {
		return nil, err
	}
	for _, doc := range missing {
		found = append(found, Difference{Kind: "unindexed", Detail: fmt.Sprintf("the text index lacks document %d", doc)})
	}
	for _, doc := range orphans {
		found = append(found, Difference{Kind: "orphan", Detail: fmt.Sprintf("the text index has document %d, which the catalog does not", doc)})
	}
	// The indexer that follows a passive repair mends these as it starts.
	if request.Repair && !ix.options.Passive && len(found) > 0 {
		ix.catalog.Touched(request.Scope, true)
		err = ix.repost(slices.Concat(missing, orphans))
	}
	return found, err
}

// verifyEntries keeps what differs twice running, as the rest was on its way. An entry
// that the cluster rejected is a listed problem, and no difference.
func (ix *Index) verifyEntries(ctx context.Context, s *session, scope string) ([]Difference, error) {
	var before []Difference
	for round := range 2 {
		if !ix.options.Passive {
			ctx, cancel := ix.work.untilHopeless(ctx, time.Now())
			err := ix.work.awaitPublished(ctx)
			if cancel(); err != nil {
				return nil, err
			}
		}
		var found []Difference
		err := ix.compareEntries(s, map[string]bool{scope: true}, func(e outgoing) error {
			ix.mu.RLock()
			defer ix.mu.RUnlock()
			if _, inside := walker.Below(scope, string(e.Path)); inside && ix.rejectedEntries[e.ID] == "" {
				found = append(found, Difference{Kind: "unpublished", Path: string(e.Path), Detail: "the cluster lacks it, or has it as it was"})
			}
			return nil
		}, func(key cluster.Key) error {
			found = append(found, Difference{Kind: "orphan", Detail: fmt.Sprintf("the cluster has entry %v, which the catalog does not", key)})
			return nil
		})
		if round > 0 {
			lasting := map[Difference]bool{}
			for _, d := range before {
				lasting[d] = true
			}
			found = slices.DeleteFunc(found, func(d Difference) bool { return !lasting[d] })
		}
		if before = found; err != nil || len(found) == 0 || ix.options.Passive {
			return found, err
		}
	}
	return before, nil
}
