package cluster

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"testing"
	"time"

	"dowsefs/query"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// firstReleaseIndex makes an index with the mapping of the first release.
func firstReleaseIndex(t *testing.T) (*Source, Identity) {
	t.Helper()
	address, err := url.Parse(os.Getenv("DOWSEFS_CLUSTER"))
	check(t, err)
	if address.Host == "" {
		t.Skip("DOWSEFS_CLUSTER names no cluster; .ci/opensearch starts one")
	}
	client, err := NewClient(Access{URL: address})
	check(t, err)
	t.Cleanup(client.Close)
	id := Identity{Root: rand.Uint64(), Epoch: 1, Leases: []uint64{1}}
	s := client.Source(id)
	stored, err := os.ReadFile("testdata/first-mapping.json")
	check(t, err)
	first := definition{Aliases: map[string]struct{}{s.target: {}}}
	check(t, json.Unmarshal(stored, &first))
	_, err = call[struct{}](t.Context(), client, http.MethodPut, "/"+s.index, encode(first))
	check(t, err)
	t.Cleanup(func() {
		_, err := call[struct{}](context.Background(), client, http.MethodDelete, "/"+s.index, nil)
		check(t, err)
	})
	return s, id
}

func putEntries(t *testing.T, s *Source, entries ...Entry) {
	t.Helper()
	w := s.NewEntryWriter(t.Context())
	for _, e := range entries {
		check(t, w.Put(e))
	}
	rejected, err := w.Finish()
	check(t, err)
	if len(rejected) > 0 {
		t.Fatal(rejected)
	}
}

func candidatePaths(t *testing.T, s *Source, text string) (paths []string) {
	t.Helper()
	q, err := query.Parse(text, time.Now())
	check(t, err)
	err = s.Candidates(t.Context(), q, Known{}, func(entries []*Entry) error {
		for _, e := range entries {
			paths = append(paths, string(e.Path))
		}
		return nil
	})
	check(t, err)
	return paths
}

func TestAnIndexOfTheFirstReleaseKeepsItsEntriesAndGainsTheNewFields(t *testing.T) {
	old, id := firstReleaseIndex(t)
	putEntries(t, old, Entry{Path: []byte("old.txt"), ID: 1, Size: 7})

	id.Leases = append(id.Leases, 2)
	s := old.client.Source(id)
	made, err := s.Prepare(t.Context())
	check(t, err)
	if made {
		t.Error("the index was made anew")
	}

	putEntries(t, s, Entry{Path: []byte("broken.pdf"), ID: 2, Problem: true}, Entry{Path: []byte("box.zip"), ID: 3, HasParts: true})
	for text, want := range map[string]string{"size=7": "old.txt", "is=problem": "broken.pdf", "size=9 view=parts": "box.zip"} {
		got := candidatePaths(t, s, text)
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s finds %q, want %s", text, got, want)
		}
	}
}
