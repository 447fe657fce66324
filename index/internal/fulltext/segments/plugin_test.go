package segments

import (
	"testing"

	bleve "github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
)

func TestAnotherIndexOfTheProgramKeepsItsFieldsThroughAMerge(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	workers := index.NewAnalysisQueue(1)
	defer workers.Close()
	other, err := scorch.NewScorch(scorch.Name, map[string]any{"path": t.TempDir()}, workers)
	must(err)
	must(other.Open())
	defer func() { must(other.Close()) }()
	for _, id := range []string{"a", "b"} {
		document := bleve.NewDocument(id)
		document.AddField(bleve.NewTextField("title", nil, []byte("otter")))
		must(other.Update(document))
	}
	must(other.(*scorch.Scorch).ForceMerge(t.Context(), nil))

	reader, err := other.Reader()
	must(err)
	defer reader.Close()
	hits, err := reader.TermFieldReader(t.Context(), []byte("otter"), "title", false, false, false)
	must(err)
	defer func() { must(hits.Close()) }()
	if hits.Count() != 2 {
		t.Errorf("the merged index has %d hits, want 2", hits.Count())
	}
}
