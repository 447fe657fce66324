package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// noticing is what the status says of how changes behind the mount are seen.
type noticing struct {
	State   string   `json:"state"`
	Offline []string `json:"offline"`
	Watch   string   `json:"watch"`
	Polled  int      `json:"polled"`
	Note    string   `json:"watch_note"`
}

func (f *fixture) noticing() (n noticing) {
	f.t.Helper()
	check(f.t, json.Unmarshal([]byte(f.ok("status", "--json", f.mnt)), &n))
	return n
}

// comesToList waits for a search to list these names, and runs no command that
// would hurry the index.
func (f *fixture) comesToList(query string, want ...string) {
	f.t.Helper()
	slices.Sort(want)
	eventually(f.t, func() error {
		if got := names(f.t, f.in(".search/"+query)); !slices.Equal(got, want) {
			return fmt.Errorf("the search %q lists %q, want %q", query, got, want)
		}
		return nil
	})
}

type sighting struct {
	Path    string `json:"path"`
	ID      string `json:"id"`
	Offline bool   `json:"offline"`
}

// sightings returns the hits by their path in the mount, gaps or not.
func (f *fixture) sightings(query string) map[string]sighting {
	f.t.Helper()
	result := f.run("search", "--json", f.mnt, "--", query)
	if result.code > 1 {
		f.t.Fatalf("search %q: %+v", query, result)
	}
	hits := map[string]sighting{}
	for line := range strings.Lines(result.stdout) {
		var hit sighting
		check(f.t, json.Unmarshal([]byte(line), &hit))
		hits[strings.TrimPrefix(hit.Path, f.mnt+"/")] = hit
	}
	return hits
}

// holdsExactly checks every indexed path that is no folder.
func (f *fixture) holdsExactly(want ...string) {
	f.t.Helper()
	if got := f.search(f.mnt, "-type=folder"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Errorf("the index holds %q, want %q", got, want)
	}
}

func (f *fixture) hasReadNothing() {
	f.t.Helper()
	if got := f.status().FilesRead; got != 0 {
		f.t.Errorf("the indexer has read %d files", got)
	}
}

// remount starts the count of files read anew.
func (f *fixture) remount(flags ...string) {
	f.t.Helper()
	f.unmount()
	f.mount(flags...)
}

func (f *fixture) endsIncomplete(args ...string) (stderr string) {
	f.t.Helper()
	result := f.run(args...)
	if result.code != 3 {
		f.t.Fatalf("dowsefs %q: want exit code 3, got %+v", args, result)
	}
	return result.stderr
}
