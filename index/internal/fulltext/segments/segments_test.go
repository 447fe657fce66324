package segments

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	bleve "github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
	"github.com/cespare/xxhash/v2"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: line %d is %q, not %q", what, i, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: %d lines, for %d", what, len(got), len(want))
	}
}

// text is a document as both builders get it.
type text struct {
	id     string
	value  []byte
	counts map[string]uint8
}

// randomTexts have terms that are in all of them, in some and in one. Many share their first eight bytes.
func randomTexts(random *rand.Rand, prefix string, count int) []text {
	texts := make([]text, count)
	for i, number := range random.Perm(count) {
		t := text{fmt.Sprint(prefix, number), make([]byte, random.IntN(3)*random.IntN(100)), map[string]uint8{"always": 1}}
		for at := range t.value {
			t.value[at] = uint8(random.Uint32())
		}
		for range random.IntN(12) {
			term := fmt.Sprint([]string{"", "ü", "internat", "international"}[random.IntN(4)], random.IntN(1<<random.IntN(20)))
			t.counts[term] = uint8(1 + random.IntN(min(1<<random.IntN(9), 255)))
		}
		t.counts["often"] = uint8(1 + random.IntN(255))
		texts[i] = t
	}
	return texts
}

func ours(t *testing.T, b *Builder, texts []text) segment.Segment {
	for _, one := range texts {
		for term, count := range one.counts {
			b.Add([]byte(term), xxhash.Sum64String(term), count)
		}
		b.EndDocument(one.id, one.value)
	}
	built, err := b.Build()
	check(t, err)
	b.Reset()
	return built.segment
}

// analysed is a field whose terms are known.
type analysed struct {
	*bleve.TextField
	terms index.TokenFrequencies
}

func (a analysed) AnalyzedTokenFrequencies() index.TokenFrequencies { return a.terms }
func (a analysed) AnalyzedLength() int                              { return 1 }

func fieldOf(name string, value []byte, counts map[string]uint8) analysed {
	const options = index.IndexField | index.StoreField
	var tokens analysis.TokenStream
	for term, count := range counts {
		for range count {
			tokens = append(tokens, &analysis.Token{Term: []byte(term)})
		}
	}
	return analysed{bleve.NewTextFieldWithIndexingOptions(name, nil, value, options), analysis.TokenFrequency(tokens, nil, options)}
}

func stock(t *testing.T, texts []text) segment.Segment {
	var documents []index.Document
	for _, one := range texts {
		id := fieldOf("_id", []byte(one.id), map[string]uint8{one.id: 1})
		documents = append(documents, bleve.NewDocument(one.id).AddField(id).AddField(fieldOf(Field, one.value, one.counts)))
	}
	built, _, err := new(zap.ZapPlugin).New(documents)
	check(t, err)
	return built
}

// contents returns all that Bleve can read from a segment, a line for each stored value and each posting.
func contents(t *testing.T, s segment.Segment) (lines []string) {
	for number := range s.Count() {
		check(t, s.VisitStoredFields(number, func(field string, kind byte, value []byte, _ []uint64) bool {
			lines = append(lines, fmt.Sprintf("%d stores %s %c %x", number, field, kind, value))
			return true
		}))
	}
	for _, field := range s.Fields() {
		dictionary, err := s.Dictionary(field)
		check(t, err)
		for terms := dictionary.AutomatonIterator(nil, nil, nil); ; {
			entry, err := terms.Next()
			check(t, err)
			if entry == nil {
				break
			}
			lines = append(lines, postings(t, dictionary, entry.Term)...)
		}
	}
	return lines
}

// postings goes through a list twice, the second time in leaps.
func postings(t *testing.T, dictionary segment.TermDictionary, term string) (lines []string) {
	list, err := dictionary.PostingsList([]byte(term), nil, nil)
	check(t, err)
	for _, leap := range []uint64{1, 700} {
		for each, from := list.Iterator(true, true, false, nil), uint64(0); ; {
			p, err := each.Advance(from)
			check(t, err)
			if p == nil {
				break
			}
			lines = append(lines, fmt.Sprint(term, " of ", list.Count(), " in ", p.Number(), p.Frequency(), p.Norm()))
			from = p.Number() + leap
		}
	}
	return lines
}

// reopened takes a segment through a file, with Bleve's code alone.
func reopened(t *testing.T, write func(path string) error) segment.Segment {
	path := filepath.Join(t.TempDir(), "segment.zap")
	check(t, write(path))
	opened, err := new(zap.ZapPlugin).Open(path)
	check(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func TestSegmentsEqualThoseOfBleve(t *testing.T) {
	var builder Builder
	// The sizes lie around those at which a list gets a second chunk, and its bitmap another form.
	for _, count := range []int{1, 2, 100, 1023, 1024, 1025, 4096, 4097, 9000} {
		texts := randomTexts(rand.New(rand.NewPCG(uint64(count), 0)), "doc", count)
		built, want := ours(t, &builder, texts), contents(t, stock(t, texts))
		expectLines(t, fmt.Sprint(count, " documents in memory"), contents(t, built), want)
		stored := reopened(t, built.(segment.UnpersistedSegment).Persist)
		expectLines(t, fmt.Sprint(count, " documents in a file"), contents(t, stored), want)
	}
}

func TestAFullSegmentEqualsThatOfBleve(t *testing.T) {
	texts := make([]text, mostDocuments)
	for i := range texts {
		texts[i] = text{id: fmt.Sprint(i), counts: map[string]uint8{"always": uint8(1 + i%3)}}
	}
	expectLines(t, "the segment", contents(t, ours(t, new(Builder), texts)), contents(t, stock(t, texts)))
}

type merger interface {
	MergeUsing([]segment.Segment, []*roaring.Bitmap, string, chan struct{}, segment.StatsReporter, map[string]any) ([][]uint64, uint64, error)
}

// merged returns the contents of a merge, and then the new numbers.
func merged(t *testing.T, by merger, deleted []*roaring.Bitmap, segments ...segment.Segment) []string {
	var numbers [][]uint64
	lines := contents(t, reopened(t, func(path string) (err error) {
		var size uint64
		numbers, size, err = by.MergeUsing(segments, deleted, path, nil, nil, Config())
		check(t, err)
		file, err := os.ReadFile(path)
		if end := len(file) - crc32.Size; uint64(len(file)) != size || binary.BigEndian.Uint32(file[end:]) != crc32.ChecksumIEEE(file[:end]) {
			t.Errorf("a file of %d bytes is said to have %d, or fails its checksum", len(file), size)
		}
		return err
	}))
	return append(lines, fmt.Sprint(numbers))
}

func TestBothMergesTakeSegmentsOfBothMakes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	first, second, third := randomTexts(random, "a", 1500), randomTexts(random, "b", 40), randomTexts(random, "c", 3000)
	deleted := []*roaring.Bitmap{roaring.BitmapOf(0, 7, 1499), nil, roaring.BitmapOf(1024)}
	want := merged(t, new(zap.ZapPlugin), deleted, stock(t, first), stock(t, second), stock(t, third))
	mixed := []segment.Segment{ours(t, new(Builder), first), stock(t, second), ours(t, new(Builder), third)}
	expectLines(t, "Bleve's merge", merged(t, new(zap.ZapPlugin), deleted, mixed...), want)
	expectLines(t, "our merge", merged(t, new(plugin), deleted, mixed...), want)
}

func TestAMergeOfMoreDocumentsThanABuilderTakesEqualsThatOfBleve(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	segments := []segment.Segment{ours(t, new(Builder), randomTexts(random, "a", 60_000)), ours(t, new(Builder), randomTexts(random, "b", 9000))}
	deleted := []*roaring.Bitmap{roaring.BitmapOf(5), roaring.New()}
	expectLines(t, "our merge", merged(t, new(plugin), deleted, segments...), merged(t, new(zap.ZapPlugin), deleted, segments...))
}

func TestAMergeEndsWithTheIndexAndLeavesNoFile(t *testing.T) {
	texts := randomTexts(rand.New(rand.NewPCG(3, 0)), "a", 20)
	dir, closed := t.TempDir(), make(chan struct{})
	close(closed)
	_, _, err := new(plugin).MergeUsing([]segment.Segment{ours(t, new(Builder), texts)}, []*roaring.Bitmap{nil}, dir+"/new.zap", closed, nil, Config())
	if left, _ := os.ReadDir(dir); !errors.Is(err, segment.ErrClosed) || len(left) > 0 {
		t.Errorf("it gave %v, and left %v", err, left)
	}
}
