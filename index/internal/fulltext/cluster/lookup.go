package cluster

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync"
	"unicode/utf8"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/klauspost/compress/zstd"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

var _ fulltext.Index = (*Source)(nil)

// Find implements [fulltext.Index]. The mapping makes a term's score its count, but a
// prefix or a word~ counts once in a piece.
func (s *Source) Find(ctx context.Context, content fulltext.Terms) (fulltext.Found, error) {
	const fewEnoughToName = 5000
	terms, exact := content.Terms()
	found := fulltext.Found{Exact: exact, Anywhere: len(terms) == 0}
	for i, term := range terms {
		if i+1 < len(terms) && terms[i+1].After != "" && term.After == "" {
			continue // the next look-up has this one in it
		}
		// So short a word is near to Chinese characters too, which a word~ never matches.
		found.Exact = found.Exact && utf8.RuneCountInString(term.Text) > term.Edits && term.Like == nil
		wanted := boolean{Must: []clause{clauseOf(term)}}
		if docs := found.Counts.List(); len(docs) > 0 && len(docs) <= fewEnoughToName {
			wanted.Filter = []clause{amongDocs(docs)}
		}
		counts, err := s.count(ctx, clause{Bool: &wanted})
		if err != nil {
			return fulltext.Found{}, err
		}
		if found.Counts != nil {
			counts.Lower(found.Counts)
		}
		if found.Counts = counts; len(counts) == 0 {
			break
		}
	}
	return found, nil
}

func clauseOf(term query.Term) clause {
	inEither := func(in func(field, text string) clause, text string) clause {
		return anyOf(in("words", text), in("parts", text))
	}
	switch {
	case term.Like != nil: // the cluster does not know what it accepts, so the texts decide
		var marks []clause
		for _, start := range term.Like.Starts {
			marks = append(marks, inEither(startsWith, start))
		}
		for _, inside := range term.Like.Insides {
			marks = append(marks, contains("words", inside))
		}
		return anyOf(inEither(is, term.Text), once(anyOf(marks...)))
	case term.Prefix:
		return once(inEither(startsWith, term.Text))
	case term.Until != "":
		return once(sortsBetween("parts", term.Text, term.Until))
	case term.Edits > 0:
		return once(inEither(func(field, text string) clause {
			return clause{Fuzzy: map[string]likeness{field: {text, term.Edits, true, "constant_score"}}}
		}, term.Text))
	case term.After != "":
		// Parts have no positions, so it has to be enough that a piece has one.
		return anyOf(clause{Phrase: map[string]string{"words": term.After + " " + term.Text}}, once(anyOf(
			allOf(is("parts", term.After), inEither(is, term.Text)), allOf(is("words", term.After), is("parts", term.Text)))))
	}
	return inEither(is, term.Text)
}

func (s *Source) count(ctx context.Context, c clause) (counts fulltext.Counts, _ error) {
	err := s.client.scroll(ctx, s.target, search{Query: c, Stored: "_none_", Values: []string{"doc"}, Scores: true}, func(hits []hit) error {
		for _, hit := range hits {
			counts.Add(hit.Fields.Doc[0], uint64(max(math.Round(hit.Score), 1)))
		}
		return nil
	})
	return counts, err
}

// Documents implements [fulltext.Index].
func (s *Source) Documents(ctx context.Context) (whole, begun *roaring.Bitmap, _ error) {
	if err := s.refresh(ctx); err != nil {
		return nil, nil, err
	}
	whole, begun = roaring.New(), roaring.New()
	lacking := map[uint32]int{} // of the texts in several pieces
	err := s.client.scroll(ctx, s.target, search{Query: is("role", pieceRole), Stored: "_none_", Values: []string{"doc", "pieces"}}, func(hits []hit) error {
		for _, hit := range hits {
			doc, pieces := hit.Fields.Doc[0], hit.Fields.Pieces[0]
			if begun.Add(doc); pieces == 1 {
				whole.Add(doc)
			} else if lacking[doc] += pieces - 1; pieces > 1 {
				whole.Add(doc)
			}
		}
		return nil
	})
	for doc, n := range lacking {
		if n != 0 {
			whole.Remove(doc)
		}
	}
	return whole, begun, err
}

// ErrNoText is the error for a text of which the cluster lacks a piece.
var ErrNoText = errors.New("a text is missing")

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(pieceSize)) // constant options
	return d
})

// Outline returns that of a text.
func (s *Source) Outline(ctx context.Context, doc uint32) ([]byte, error) {
	answer, err := call[struct {
		Piece piece `json:"_source"`
	}](ctx, s.client, http.MethodGet, "/"+s.target+"/_doc/"+s.pieceID(doc, 0)+"?realtime=false", nil)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	stored, err := outlineDecoder().DecodeAll(answer.Piece.Outline, nil)
	if err != nil || answer.Piece.Doc != doc {
		return nil, ErrNoText
	}
	return stored, nil
}

var outlineDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(outline.MaxSize)) // constant options
	return d
})

// ReadText passes a text to visit, a piece at a time, until visit returns false.
func (s *Source) ReadText(ctx context.Context, doc uint32, visit func(text []byte, last bool) bool) error {
	for number := 0; ; number++ {
		answer, err := call[struct {
			Fields struct {
				Text   [1][]byte `json:"text"`
				Pieces [1]int    `json:"pieces"`
			} `json:"fields"`
		}](ctx, s.client, http.MethodGet, "/"+s.target+"/_doc/"+s.pieceID(doc, number)+"?stored_fields=text,pieces&realtime=false", nil)
		if err != nil && !isAbsent(err) {
			return err
		}
		text, err := decoder().DecodeAll(answer.Fields.Text[0], nil)
		if err != nil || len(text) == 0 {
			return ErrNoText
		}
		if last := answer.Fields.Pieces[0] > 0; !visit(text, last) || last {
			return nil
		}
	}
}
