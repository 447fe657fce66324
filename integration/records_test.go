package integration

import (
	"encoding/json"
	"strings"
	"testing"
)

// record has the fields of every command's --json.
type record struct {
	Path, Part, Host, ID, Hash, Thumbnail, Source, State, Index, Mountpoint string
	ContentID                                                               string `json:"content_id"`
	Size, Wasted                                                            int64
	Files, Children, Skipped, Copies                                        int
	Paths, Tags                                                             []string
}

func recordsIn(t *testing.T, output string) (records []record) {
	t.Helper()
	for line := range strings.Lines(output) {
		var r record
		check(t, json.Unmarshal([]byte(line), &r))
		records = append(records, r)
	}
	return records
}

// records runs a command with --json, which may find nothing but must not warn.
func (f *fixture) records(command string, args ...string) []record {
	f.t.Helper()
	result := f.run(append([]string{command, "--json"}, args...)...)
	if result.code > 1 || result.stderr != "" {
		f.t.Fatalf("%s %q: %+v", command, args, result)
	}
	return recordsIn(f.t, result.stdout)
}

// duplicates returns each set as its paths below top, with spaces between them.
func (f *fixture) duplicates(top string) (sets []string) {
	f.t.Helper()
	for _, r := range f.records("dupes", top) {
		sets = append(sets, strings.ReplaceAll(strings.Join(r.Paths, " "), top+"/", ""))
	}
	return sets
}
