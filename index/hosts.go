package index

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/query"
)

// Hosted is a source on a cluster, as its host last described it.
type Hosted struct {
	// Index is its name on the cluster.
	Index        string
	Host, Source string
	Updated      time.Time
	Files        int
	// Behind is set if the host had work left.
	Behind bool
	// Result is that of a search, with paths relative to Source.
	Result query.Result
	// Err says why the source could not be asked.
	Err error

	source *cluster.Source
	record cluster.Record
}

// Sources returns what all hosts have on the cluster.
func (e Engine) Sources(ctx context.Context) ([]Hosted, error) {
	return e.withSources(ctx, func(*cluster.Client, []Hosted) error { return nil })
}

func (e Engine) withSources(ctx context.Context, ask func(*cluster.Client, []Hosted) error) ([]Hosted, error) {
	client, err := e.client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	sources, err := client.Sources(ctx)
	hosted := make([]Hosted, len(sources))
	inParallel(len(sources), func(i int) {
		r, err := sources[i].Record(ctx)
		hosted[i] = Hosted{
			Index: sources[i].Name(), Host: r.Host, Source: string(r.Path), Updated: r.Updated, Files: r.Files, Behind: r.Behind,
			Err: err, source: sources[i], record: r,
		}
	})
	if err == nil {
		err = ask(client, hosted)
	}
	if err != nil {
		return nil, e.failed(err)
	}
	return hosted, nil
}

// Search asks the cluster alone about the sources of all hosts. It knows of no scope and
// no caller: whoever may read the cluster finds everything.
func (e Engine) Search(ctx context.Context, request query.Request) ([]Hosted, error) {
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return nil, err
	}
	return e.withSources(ctx, func(client *cluster.Client, hosted []Hosted) (err error) {
		var repeated map[string]bool
		for node := range nodesOf(q.Root) {
			if is, ok := node.(query.Is); ok && is == query.Duplicate && repeated == nil {
				if repeated, err = repeatedAcross(ctx, client, hosted); err != nil {
					return err
				}
			}
		}
		inParallel(len(hosted), func(i int) {
			if h := &hosted[i]; h.Err == nil {
				s := hostSearch{Hosted: h, ctx: ctx, query: q, known: cluster.Known{Repeated: repeated}}
				h.Result, h.Err = s.run(request.Snippets)
			}
		})
		return nil
	})
}

// object tells the files of all hosts apart.
func (h *Hosted) object(e *cluster.Entry) uint64 { return e.Object ^ digestOf([]byte(h.Host)) }

// repeatedAcross returns the hashes of the contents that two files have, on any hosts.
func repeatedAcross(ctx context.Context, client *cluster.Client, hosted []Hosted) (map[string]bool, error) {
	repeated := map[string]bool{}
	return repeated, client.RepeatedHashes(ctx, func(hashes []string) error {
		first := map[string]uint64{}
		for _, h := range hosted {
			if h.Err != nil {
				continue
			}
			err := h.source.WithHashes(ctx, hashes, func(entries []*cluster.Entry) error {
				for _, e := range entries {
					if other, ok := first[e.Hash]; !ok {
						first[e.Hash] = h.object(e)
					} else if other != h.object(e) {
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
	})
}

func (h *Hosted) gaps(q *query.Query) (gaps []string) {
	if h.Behind {
		gaps = append(gaps, fmt.Sprintf("Its host was still indexing when it last reported, on %s.", h.Updated.Local().Format(time.DateTime)))
	}
	if h.record.Unlisted {
		gaps = append(gaps, "Some of it is offline, could not be listed or was rejected by the cluster; @problems.txt on its host says which.")
	}
	if h.record.NamesOnly && q.NeedsContent != nil {
		gaps = append(gaps, "Its index has names alone.")
	}
	return gaps
}

// inParallel is for calls that mostly wait for the cluster.
func inParallel(n int, call func(i int)) {
	const atOnce = 4
	var group sync.WaitGroup
	for first := range min(n, atOnce) {
		group.Go(func() {
			for i := first; i < n; i += atOnce {
				call(i)
			}
		})
	}
	group.Wait()
}
