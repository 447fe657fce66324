package cluster

import (
	"context"
	"fmt"
	"net/http"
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

// scroll visits every hit of a search, a page at a time, or else fails. It is the one
// way of paging that both servers spell alike.
func (c *Client) scroll(ctx context.Context, index string, s search, visit func([]hit) error) error {
	const keep = "5m"
	const wanted = "filter_path=_scroll_id,timed_out,terminated_early,_shards,error,hits.total,hits.hits._id,hits.hits._score,hits.hits._source,hits.hits.fields"
	s.Size, s.Sort = 5000, []string{"_doc"}
	p, err := call[page](ctx, c, http.MethodPost, "/"+index+"/_search?allow_partial_search_results=false&scroll="+keep+"&"+wanted, encode(s))
	total, id := p.Hits.Total, p.Cursor
	defer func() {
		if id != "" { // or else it ends by itself
			_, _ = call[struct{}](ctx, c, http.MethodDelete, "/_search/scroll", encode(cursor{ID: id}))
		}
	}()
	for seen := 0; err == nil; {
		// Sorted by _doc, a shard rightly stops at the end of the page. The count tells
		// whether any was lost.
		p.TerminatedEarly = p.TerminatedEarly && seen == 0
		if err = p.whole(); err != nil {
			break
		}
		if seen += len(p.Hits.Hits); total.Relation != "eq" || seen < total.Value && len(p.Hits.Hits) == 0 {
			return fmt.Errorf("it gave only %d of %d hits", seen, total.Value)
		}
		if err = visit(p.Hits.Hits); err != nil || seen >= total.Value {
			break
		}
		if p, err = call[page](ctx, c, http.MethodPost, "/_search/scroll?"+wanted, encode(cursor{id, keep})); p.Cursor != "" {
			id = p.Cursor
		}
	}
	return err
}
