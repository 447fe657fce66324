package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"
)

// search is the body of a search.
type search struct {
	Query  clause `json:"query"`
	Size   int    `json:"size"`
	Source bool   `json:"_source"`
	// Stored is "_none_" to do without the ids, which are unpacked with the text beside them.
	Stored string   `json:"stored_fields,omitempty"`
	Values []string `json:"docvalue_fields,omitempty"`
	Scores bool     `json:"track_scores"`
	Sort   []string `json:"sort"`
	// Total asks for the exact number of hits, which otherwise ends at 10,000.
	Total bool `json:"track_total_hits"`
}

type hit struct {
	ID     string  `json:"_id"`
	Score  float64 `json:"_score"`
	Entry  *Entry  `json:"_source"`
	Fields struct {
		Doc    [1]uint32 `json:"doc"`
		Pieces [1]int    `json:"pieces"`
		Sum    [1]uint64 `json:"sum"`
	} `json:"fields"`
}

type page struct {
	shards
	Cursor string `json:"_scroll_id"`
	Hits   struct {
		Total struct {
			Value    int    `json:"value"`
			Relation string `json:"relation"`
		} `json:"total"`
		Hits []hit `json:"hits"`
	} `json:"hits"`
}

type cursor struct {
	ID     string `json:"scroll_id"`
	Scroll string `json:"scroll,omitempty"`
}

const (
	keepAlive  = "5m"
	pageFields = "filter_path=_scroll_id,timed_out,terminated_early,_shards,error," +
		"hits.total,hits.hits._id,hits.hits._score,hits.hits._source,hits.hits.fields"
	// closingTime is how long a search that was cancelled goes on, to close its scroll. A node allows 500.
	closingTime = 2 * time.Second
)

// scroll visits every hit of a search, a page at a time, or else fails. It is the one
// way of paging that both servers spell alike.
func (c *Client) scroll(ctx context.Context, index string, s search, visit func([]hit) error) error {
	p, err := c.openScroll(ctx, index, s)
	total, id := p.Hits.Total, p.Cursor
	defer func() { c.closeScroll(ctx, id) }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for seen := 0; err == nil; {
		// Sorted by _doc, a shard rightly stops at the end of the page. The count tells
		// whether any was lost, as one is when a request for it is sent again.
		p.TerminatedEarly = p.TerminatedEarly && seen == 0
		if err = p.whole(); err != nil {
			break
		}
		seen += len(p.Hits.Hits)
		if total.Relation != "eq" || seen < total.Value && len(p.Hits.Hits) == 0 {
			return fmt.Errorf("it gave only %d of %d hits", seen, total.Value)
		}
		if err = visit(p.Hits.Hits); err != nil || seen >= total.Value {
			break
		}
		p, err = call[page](ctx, c, http.MethodPost, "/_search/scroll?"+pageFields, encode(cursor{id, keepAlive}))
		id = cmp.Or(p.Cursor, id)
	}
	return err
}

// openScroll outlasts ctx for a moment, since only the answer tells which scroll there is to close.
// After that it hangs up, and the cluster cancels the search.
func (c *Client) openScroll(ctx context.Context, index string, s search) (page, error) {
	if ctx.Err() != nil {
		return page{}, context.Cause(ctx)
	}
	asking, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(closingTime, hangUp) })
	defer stop()
	s.Size, s.Sort, s.Total = 5000, []string{"_doc"}, true
	path := "/" + index + "/_search?allow_partial_search_results=false&scroll=" + keepAlive + "&" + pageFields
	return call[page](asking, c, http.MethodPost, path, encode(s))
}

// closeScroll works after the end of ctx too. If it fails, the scroll ends after keepAlive.
func (c *Client) closeScroll(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	_, _ = call[struct{}](ctx, c, http.MethodDelete, "/_search/scroll", encode(cursor{ID: id}))
}
