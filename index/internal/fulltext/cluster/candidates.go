package cluster

import (
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"dowsefs/index/internal/fulltext"
	"dowsefs/query"
)

// Known is what has been looked up for a query.
type Known struct {
	Terms map[query.Lookup]fulltext.Found
	// Repeated has the hashes of the duplicates, and maybe of others.
	Repeated map[string]bool
}

// Candidates visits the entries that may match a query, some at a time. An entry tells nothing of
// its parts, and has the number of only its last section.
func (s *Source) Candidates(ctx context.Context, q *query.Query, known Known, visit func([]*Entry) error) error {
	undecided := holdsSections
	if q.View == query.ViewParts {
		undecided = holdsParts
	}
	return s.client.entries(ctx, s.target, anyOf(known.bound(q.Root, true, mostLevels), is("holds", undecided)), visit)
}

func (c *Client) entries(ctx context.Context, index string, wanted clause, visit func([]*Entry) error) error {
	return c.scroll(ctx, index, search{Query: allOf(is("role", entryRole), wanted), Source: true}, func(hits []hit) error {
		entries := make([]*Entry, len(hits))
		for i, hit := range hits {
			if entries[i] = hit.Entry; hit.Entry == nil {
				return errStranger
			}
		}
		return visit(entries)
	})
}

// mostLevels keeps a request within Elasticsearch's indices.query.bool.max_nested_depth, which is 30,
// and 20 in early releases. What lies deeper in a query narrows nothing down.
const mostLevels = 15

// bound returns a clause that every match satisfies if upper is set, and else one that
// only matches satisfy.
func (k Known) bound(node query.Node, upper bool, levels int) clause {
	if levels == 0 && upper {
		return everything
	}
	if levels == 0 {
		return nothing
	}
	each := func(nodes []query.Node) (clauses []clause) {
		for _, operand := range nodes {
			clauses = append(clauses, k.bound(operand, upper, levels-1))
		}
		return clauses
	}
	switch n := node.(type) {
	case query.And:
		return allOf(each(n)...)
	case query.Or:
		return anyOf(each(n)...)
	case query.Not:
		return not(k.bound(n.Operand, !upper, levels-1))
	}
	if c, exact := k.leaf(node); upper || exact {
		return c
	}
	return nothing
}

// mostNamed bounds the size of a request. Past it, all entries are fetched.
const mostNamed = 200_000

func (k Known) leaf(node query.Node) (_ clause, exact bool) {
	switch n := node.(type) {
	case query.Lookup:
		if found := k.Terms[n]; !found.Anywhere {
			if docs := found.Counts.List(); len(docs) <= mostNamed {
				return amongDocs(docs), found.Exact
			}
		}
	case *query.Name:
		return nameContaining(n.Hint), false
	case query.Size:
		return between("size", n.Min, n.Max), true
	case query.Date:
		return between("modified", nanoseconds(n.From, math.MinInt64), nanoseconds(n.Until, math.MaxInt64)), false
	case query.Type:
		kind, suffices := n.Kind()
		return is("kind", strconv.Itoa(int(kind))), suffices
	case query.Owner:
		return is("owners", string(n)), true
	case query.Tag:
		return is("tagged", "true"), false
	case query.Hash:
		return startsWith("hash", string(n)), true
	case query.Is:
		if n == query.Empty {
			return is("empty", "true"), true
		}
		if n == query.Problem {
			return is("problem", "true"), true
		}
		if n == query.Duplicate && len(k.Repeated) <= mostNamed/10 {
			return among("hash", slices.Collect(maps.Keys(k.Repeated))), false
		}
	}
	return everything, false
}

// nanoseconds gives the open end for a time that has no such number.
func nanoseconds(t time.Time, open int64) int64 {
	if t.Before(time.Unix(0, math.MinInt64)) || t.After(time.Unix(0, math.MaxInt64)) {
		return open
	}
	return t.UnixNano()
}

func nameContaining(hint string) clause {
	const mostGrams = 8 // a request may have 1,024 clauses
	all := grams(hint)
	switch {
	case hint == "" || !utf8.ValidString(hint):
		return everything
	case len(all) < gramSize:
		return startsWith("grams", hint)
	}
	var clauses []clause
	for i := 0; i <= len(all)-gramSize; i += 1 + len(all)/mostGrams {
		clauses = append(clauses, is("grams", all[i]))
	}
	return allOf(clauses...)
}

// RepeatedHashes visits, some at a time, the hashes that several entries of the cluster have.
func (c *Client) RepeatedHashes(ctx context.Context, visit func(hashes []string) error) error {
	type key struct {
		Hash string `json:"hash"`
	}
	for after := ""; ; {
		answer, err := call[struct {
			shards
			Aggregations struct {
				Hashes struct {
					Last    *key `json:"after_key"`
					Buckets []struct {
						Key   key `json:"key"`
						Count int `json:"doc_count"`
					} `json:"buckets"`
				} `json:"hashes"`
			} `json:"aggregations"`
		}](ctx, c, http.MethodPost, "/dowsefs-*"+format+"/_search?allow_partial_search_results=false",
			[]byte(`{"size":0,"aggs":{"hashes":{"composite":{"size":10000,"sources":[{"hash":{"terms":{"field":"hash"}}}]`+after+`}}}}`))
		// A shard rightly stops once it has a page of them.
		if answer.TerminatedEarly = false; err == nil {
			err = answer.whole()
		}
		var repeated []string
		for _, bucket := range answer.Aggregations.Hashes.Buckets {
			if bucket.Count > 1 {
				repeated = append(repeated, bucket.Key.Hash)
			}
		}
		if err == nil && len(repeated) > 0 {
			err = visit(repeated)
		}
		if err != nil || answer.Aggregations.Hashes.Last == nil {
			return err
		}
		after = `,"after":` + string(encode(answer.Aggregations.Hashes.Last))
	}
}

// WithHashes visits the entries that have one of some hashes, and are not empty.
func (s *Source) WithHashes(ctx context.Context, hashes []string, visit func([]*Entry) error) error {
	return s.client.entries(ctx, s.target, allOf(among("hash", hashes), is("empty", "false")), visit)
}
