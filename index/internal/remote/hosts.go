package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/search"
	"dowsefs/query"
)

// atOnce is how many calls to the cluster a search has under way, for sources and for each source.
const atOnce = 4

// Hosted is a source on a cluster, as its host last described it.
type Hosted struct {
	*cluster.Source
	Record cluster.Record
	Result query.Result
	// Err says why the source could not be asked.
	Err error
}

// Sources returns what all hosts have on a cluster, each with the result of a request if that is
// not nil.
func Sources(ctx context.Context, engine folder.Engine, request *query.Request) (_ []*Hosted, err error) {
	var q *query.Query
	if request != nil {
		q, err = query.Parse(request.Text, time.Now())
	}
	if err != nil {
		return nil, err
	}
	client, err := engine.Client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	sources, err := client.Sources(ctx)
	hosted := make([]*Hosted, len(sources))
	for i, source := range sources {
		hosted[i] = &Hosted{Source: source}
	}
	askEach(hosted, func(h *Hosted) { h.Record, h.Err = h.Source.Record(ctx) })
	if err == nil && request != nil {
		err = searchAll(ctx, client, hosted, q, *request)
	}
	if err != nil {
		return nil, engine.Failed(err)
	}
	return hosted, nil
}

// askEach leaves out the sources that have failed.
func askEach(hosted []*Hosted, ask func(*Hosted)) {
	var group sync.WaitGroup
	for first := range min(len(hosted), atOnce) {
		group.Go(func() {
			for i := first; i < len(hosted); i += atOnce {
				if hosted[i].Err == nil {
					ask(hosted[i])
				}
			}
		})
	}
	group.Wait()
}

func searchAll(ctx context.Context, client *cluster.Client, hosted []*Hosted, q *query.Query, request query.Request) error {
	if q.FindsCopies {
		return errors.New("is=copy looks at the disk, which a search of all hosts cannot")
	}
	var repeated map[string]bool
	for node := range search.Nodes(q.Root) {
		is, isProperty := node.(query.Is)
		if !isProperty || is != query.Duplicate || repeated != nil {
			continue
		}
		repeated = map[string]bool{}
		visit := func(hashes []string) error { return findRepeated(ctx, hosted, hashes, repeated) }
		if err := client.RepeatedHashes(ctx, visit); err != nil {
			return err
		}
	}
	known := cluster.Known{Repeated: repeated}
	askEach(hosted, func(h *Hosted) { h.Result, h.Err = h.search(ctx, request, known) })
	if request.Suggest && !slices.ContainsFunc(hosted, func(h *Hosted) bool { return len(h.Result.Hits) > 0 }) {
		askEach(hosted, func(h *Hosted) {
			h.Result.Suggestion = search.Suggest(ctx, request.Text, func(ctx context.Context, other query.Request) (query.Result, error) {
				return h.search(ctx, other, known)
			})
		})
	}
	return nil
}

// object tells the files of all hosts apart.
func (h *Hosted) object(e *cluster.Entry) uint64 {
	return e.Object ^ cluster.Digest([]byte(h.Record.Host))
}

// findRepeated notes those of some hashes that two files have, on any hosts.
func findRepeated(ctx context.Context, hosted []*Hosted, hashes []string, repeated map[string]bool) error {
	firstObjects := map[string]uint64{}
	for _, h := range hosted {
		if h.Err != nil {
			continue
		}
		err := h.WithHashes(ctx, hashes, func(entries []*cluster.Entry) error {
			for _, e := range entries {
				first, isKnown := firstObjects[e.Hash]
				if !isKnown {
					firstObjects[e.Hash] = h.object(e)
				} else if first != h.object(e) {
					repeated[e.Hash] = true
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, cluster.ErrLost) { // the search of that one tells
			return err
		}
	}
	return nil
}

func (h *Hosted) gaps(q *query.Query) (gaps []string) {
	if h.Record.Behind {
		reported := h.Record.Updated.Local().Format(time.DateTime)
		gaps = append(gaps, fmt.Sprintf("Its host was still indexing when it last reported, on %s.", reported))
	}
	if h.Record.Unlisted {
		gaps = append(gaps, "Some of it is offline, could not be listed or was rejected by the cluster; "+
			"@problems.txt on its host says which.")
	}
	if h.Record.Format < folder.Format {
		gaps = append(gaps, "Its host has an earlier release of dowsefs, whose index lacks some words, and all fields and parts.")
	}
	if h.Record.NamesOnly && q.NeedsContent != nil {
		gaps = append(gaps, "Its index has names alone.")
	}
	return gaps
}
