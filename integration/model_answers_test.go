package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ask checks one random query in one random way, and reports whether it had hits.
func (m *model) ask() bool {
	day, scope := time.Now().Day(), "."
	if m.oneIn(3) {
		scope = m.folder()
	}
	q := queryMaker{m.dice, m.entries}.query()
	hits := bruteForce(m.entries, scope, q)
	// Rank is the product's own, so any of the hits may fill such a limit.
	anyWillDo := q.order == "" && q.limit > 0 && q.limit < len(hits)
	if q.limit > 0 && !anyWillDo {
		hits = hits[:min(q.limit, len(hits))]
	}
	var way string
	var got, want []string
	switch roll := m.IntN(10); {
	case roll == 0 && !anyWillDo:
		way, got, want = "the default view", m.askDefaultView(scope, q), m.identities(hits)
	case roll == 1 && !anyWillDo:
		way, got, want = "view=tree", m.askTree(scope, q), pathsWithFolders(hits, scope)
	case roll > 6 && scope == "." && m.engine != "":
		way, got, want = "the command", m.inOwnSource(m.askAllHosts(m.engine, q.spelling)), pathsOfHits(hits)
	case roll == 2:
		way, got, want = "the command", m.askCommand(scope, q), pathsOfHits(hits)
	default:
		way, got, want = "view=links", m.askLinks(scope, q), pathsOfHits(hits)
	}
	if way != "the command" || q.order == "" {
		slices.Sort(got)
		slices.Sort(want)
	}
	extra, missing := lackedBy(want, got), lackedBy(got, want)
	right := slices.Equal(got, want)
	if anyWillDo {
		right = len(got) == q.limit && len(extra) == 0 && len(want)-len(missing) == q.limit
	}
	// Across midnight the two sides mean different days by "today".
	if !right && day == time.Now().Day() {
		m.t.Fatalf("%q in %q, by %s:\ngot  %q\nwant %q\nextra:%s\nmissing:%s", q.spelling, scope, way, got, want, m.describe(extra), m.describe(missing))
	}
	return len(hits) > 0
}

func lackedBy(list, items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(list, item) })
}

func (m *model) describe(paths []string) (text string) {
	for _, at := range paths {
		text += fmt.Sprintf("\n  %q", at)
		if i := slices.IndexFunc(m.entries, func(e *diskEntry) bool { return e.path == at }); i >= 0 {
			e := m.entries[i]
			text += fmt.Sprintf(" %v, %d bytes, %s, %q", e.kind, e.size, e.modified.Format(time.RFC3339Nano), e.text)
		}
	}
	return text
}

func pathsOfHits(hits []*diskEntry) (paths []string) {
	for _, hit := range hits {
		paths = append(paths, hit.path)
	}
	return paths
}

func pathsWithFolders(hits []*diskEntry, scope string) (paths []string) {
	for _, hit := range hits {
		for at := hit.path; at != scope && !slices.Contains(paths, at); at = path.Dir(at) {
			paths = append(paths, at)
		}
	}
	return paths
}

// results returns the path of each entry of a result folder, which must have no gaps. On a share it may
// have one for a moment, since searches do not wait for what polling finds.
func (m *model) results(scope, query string) (paths []string) {
	folder := path.Join(m.mnt, scope, ".search", m.folderName(query))
	listed := names(m.t, folder)
	if m.share != nil && m.share.hasServer() && slices.Contains(listed, "@incomplete.txt") {
		m.t.Logf("%q was incomplete", query)
		m.ok("wait", m.mnt)
		listed = names(m.t, folder)
	}
	for _, name := range listed {
		if name == "@incomplete.txt" {
			why, _ := os.ReadFile(path.Join(folder, name))
			m.t.Fatalf("%q is incomplete: %s", query, why)
		}
		paths = append(paths, path.Join(folder, name))
	}
	return paths
}

func (m *model) linkedPath(link string) string {
	target, err := os.Readlink(link)
	check(m.t, err)
	return strings.TrimPrefix(path.Join(path.Dir(link), target), m.mnt+"/")
}

func (m *model) askLinks(scope string, q modelQuery) (paths []string) {
	for _, link := range m.results(scope, q.spelling+" view=links") {
		paths = append(paths, m.linkedPath(link))
	}
	return paths
}

// identity tells what a hit is without its name, which a collision changes.
func (m *model) identity(full string, linked func(string) string) string {
	var stat unix.Stat_t
	if err := unix.Lstat(full, &stat); err != nil {
		m.t.Fatalf("lstat %s: %v", full, err)
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return fmt.Sprint("folder of ", names(m.t, full))
	case unix.S_IFLNK:
		return "link to " + linked(full)
	default:
		return fmt.Sprintf("inode %d of %d bytes", stat.Ino, stat.Size)
	}
}

func (m *model) identities(hits []*diskEntry) (identities []string) {
	for _, hit := range hits {
		identities = append(identities, m.identity(m.in(hit.path), func(string) string { return hit.path }))
	}
	return identities
}

func (m *model) askDefaultView(scope string, q modelQuery) (identities []string) {
	for _, hit := range m.results(scope, q.spelling) {
		identities = append(identities, m.identity(hit, m.linkedPath))
	}
	return identities
}

func (m *model) askTree(scope string, q modelQuery) (paths []string) {
	folder := path.Join(m.mnt, scope, ".search", m.folderName(q.spelling+" view=tree"))
	err := fs.WalkDir(os.DirFS(folder), ".", func(at string, _ fs.DirEntry, err error) error {
		if at != "." {
			paths = append(paths, path.Join(scope, at))
		}
		return err
	})
	if err != nil {
		m.t.Fatalf("walking %s: %v", folder, err)
	}
	return paths
}

// askCommand keeps the order of the hits, which only the command promises.
func (m *model) askCommand(scope string, q modelQuery) (paths []string) {
	result := m.run("search", "-0", path.Join(m.mnt, scope), "--", q.spelling)
	for hit := range strings.FieldsFuncSeq(result.stdout, func(r rune) bool { return r == 0 }) {
		paths = append(paths, strings.TrimPrefix(hit, m.mnt+"/"))
	}
	if result.complaint() != "" || result.code != 1-min(1, len(paths)) {
		m.t.Fatalf("search %q: %d hits and exit code %d\n%s", q.spelling, len(paths), result.code, result.stderr)
	}
	return paths
}
