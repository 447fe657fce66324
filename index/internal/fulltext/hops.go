package fulltext

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/query"
)

// Terms is what an [Index] looks up at once: a [query.Lookup] without its hops, or one term of those.
type Terms interface {
	Terms() (terms []query.Term, exact bool)
	Near(term []byte) bool
}

type oneTerm query.Term

func (t oneTerm) Terms() ([]query.Term, bool) { return []query.Term{query.Term(t)}, false }
func (oneTerm) Near([]byte) bool              { return false }

// Finder is the half of an [Index] that searches need.
type Finder interface {
	// Find counts a word, a phrase, a literal or a field in every document.
	Find(context.Context, Terms) (Found, error)
}

// LookUp is Find that also follows hops. Those leave each document that may match a count of 1.
func LookUp(ctx context.Context, index Finder, lookup query.Lookup) (Found, error) {
	const start, end = 0, 1
	hops := lookup.Hops()
	if hops == nil {
		return index.Find(ctx, lookup)
	}
	reached := map[int]reach{start: {isAll: true}}
	for _, hop := range hops {
		r, err := reached[hop.From].narrowed(ctx, index, hop.Terms)
		if err != nil {
			return Found{}, err
		}
		reached[hop.To] = reached[hop.To].or(r)
	}
	found := Found{Anywhere: reached[end].isAll}
	if docs := reached[end].docs; docs != nil {
		for doc := range roaring.Values(docs) {
			found.Counts.Add(doc, 1)
		}
	}
	return found, nil
}

// reach is the documents that get as far as some point. Its zero value has none.
type reach struct {
	isAll bool
	docs  *roaring.Bitmap
}

func (r reach) or(other reach) reach {
	switch {
	case r.isAll || !other.isAll && other.docs == nil:
		return r
	case other.isAll || r.docs == nil:
		return other
	}
	return reach{docs: roaring.Or(r.docs, other.docs)}
}

func (r reach) narrowed(ctx context.Context, index Finder, terms []query.Term) (reach, error) {
	// To read so few texts takes less time than to go through all words.
	const few = 16
	for _, term := range terms {
		if !r.isAll && (r.docs == nil || r.docs.IsEmpty() || term.Like != nil && r.docs.GetCardinality() <= few) {
			break
		}
		found, err := index.Find(ctx, oneTerm(term))
		if err != nil {
			return reach{}, err
		}
		docs := roaring.BitmapOf(found.Counts.List()...)
		if !r.isAll {
			docs.And(r.docs)
		}
		r = reach{docs: docs}
	}
	return r, nil
}
