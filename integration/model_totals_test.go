package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// checkTotalsAndDuplicates holds du and dupes to a walk of the source.
func (m *model) checkTotalsAndDuplicates() {
	folder := m.folder()
	top := filepath.Join(m.source, folder)
	totals := map[string]*record{}
	paths, inodes := map[string][]string{}, map[string]map[uint64]bool{}
	check(m.t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if totals[path] = new(record); path != top {
			totals[filepath.Dir(path)].Children++
		}
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		for above := path; totals[above] != nil; above = filepath.Dir(above) {
			totals[above].Size += info.Size()
			totals[above].Files++
		}
		data, err := os.ReadFile(path)
		if content := string(data); content != "" {
			if paths[content] = append(paths[content], strings.TrimPrefix(path, top+"/")); inodes[content] == nil {
				inodes[content] = map[uint64]bool{}
			}
			inodes[content][info.Sys().(*syscall.Stat_t).Ino] = true
		}
		return err
	}))
	shown := filepath.Join(m.mnt, folder)
	records := m.records("du", shown)
	for _, got := range records {
		want := totals[top+strings.TrimPrefix(got.Path, shown)]
		if want == nil || got.Size != want.Size || got.Files != want.Files || got.Children != want.Children || len(records) != 1+totals[top].Children {
			m.t.Fatalf("among %d records du has %+v, want %+v", len(records), got, want)
		}
	}
	var want []string
	for content, names := range paths {
		if len(inodes[content]) > 1 {
			want = append(want, strings.Join(slices.Sorted(slices.Values(names)), " "))
		}
	}
	if got := slices.Sorted(slices.Values(m.duplicates(shown))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		m.t.Fatalf("the duplicates in %s are %q, want %q", folder, got, want)
	}
}
