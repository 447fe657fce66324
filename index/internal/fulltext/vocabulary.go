package fulltext

import (
	"bytes"
	"context"
	"iter"
	"time"

	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// vocabulary has the terms of a segment side by side, each with a newline after it. A dictionary only
// finds terms by their start, and going through it takes a hundred times as long as through this.
// It is made for the first search that looks inside words, and dropped when none has for a while.
type vocabulary struct {
	// turn is a lock, whose waiting ends with a search.
	turn   chan struct{}
	blocks [][]byte
	expiry *time.Timer
}

const vocabularyLife = 10 * time.Minute

func (v *vocabulary) load(ctx context.Context, dictionary segment.TermDictionary) (_ [][]byte, err error) {
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v.blocks == nil {
		v.blocks, err = listTerms(ctx, dictionary)
	}
	if v.expiry == nil {
		v.expiry = time.AfterFunc(vocabularyLife, v.drop)
	}
	v.expiry.Reset(vocabularyLife)
	return v.blocks, err
}

func (v *vocabulary) drop() {
	v.turn <- struct{}{}
	v.blocks = nil
	<-v.turn
}

func listTerms(ctx context.Context, dictionary segment.TermDictionary) (blocks [][]byte, _ error) {
	const blockSize = 256 << 10
	var block []byte
	for term, err := range termsBetween(dictionary, nil, nil, nil) {
		if err != nil {
			return nil, err
		}
		block = append(append(block, term...), '\n')
		if len(block) < blockSize {
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		blocks, block = append(blocks, bytes.Clone(block)), block[:0]
	}
	return append(blocks, bytes.Clone(block)), nil
}

// containing yields the terms of a block that contain some letters.
func containing(block []byte, letters string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for wanted := []byte(letters); ; {
			at := bytes.Index(block, wanted)
			if at < 0 {
				return
			}
			start, end := bytes.LastIndexByte(block[:at], '\n')+1, at+bytes.IndexByte(block[at:], '\n')
			if !yield(block[start:end]) {
				return
			}
			block = block[end+1:]
		}
	}
}
