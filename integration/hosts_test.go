package integration

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// askAllHosts returns the hits as they are printed.
func (f *fixture) askAllHosts(engine, query string) []string {
	f.t.Helper()
	result := f.run("search", "-0", "--all", engine, "--", query)
	if result.code > 1 || result.complaint() != "" {
		f.t.Fatalf("search --all %q: exit code %d\n%s", query, result.code, result.stderr)
	}
	return strings.FieldsFunc(result.stdout, func(r rune) bool { return r == 0 })
}

// inOwnSource takes this host and the fixture's source off some hits.
func (f *fixture) inOwnSource(hits []string) []string {
	host, _ := os.Hostname()
	for i := range hits {
		hits[i] = strings.TrimPrefix(hits[i], host+":"+f.source+"/")
	}
	return hits
}

func (f *fixture) onAllHosts(engine, query string) []string {
	f.t.Helper()
	return slices.Sorted(slices.Values(f.inOwnSource(f.askAllHosts(engine, query))))
}

// indexAs indexes the source as /mnt of a host of that name, which is then switched off.
func (f *fixture) indexAs(host, engine string) {
	f.t.Helper()
	needRoot(f.t)
	result := f.execute(f.command("unshare", "--uts", "--mount", "sh", "-ec",
		`echo "$1" > /proc/sys/kernel/hostname; mount --bind "$2" /mnt; "$3" index "$4" /mnt`, "-", host, f.source, binary, engine))
	if result != (outcome{}) {
		f.t.Fatalf("indexing as %s: %+v", host, result)
	}
}

func TestHostsWithTheSamePathsShareOneCluster(t *testing.T) {
	t.Parallel()
	oslo, _, engine := onCluster(t, files{"d/plan.txt": "the annual report of Oslo", "d/logo": "same bytes", "caf\xe9": "latte", "void/": ""})
	rome := newFixture(t, files{"d/plan.txt": "the report, annual, of Rome", "d/logo": "same bytes", "twice": "only here"})
	check(t, os.Link(rome.behind("twice"), rome.behind("again")))
	oslo.shell(`setfattr -n user.xdg.tags -v todo "$SOURCE/d/logo"; chown nobody "$SOURCE/d/plan.txt"`)
	oslo.indexAs("oslo", engine)
	rome.indexAs("rome", engine)
	laptop := newFixture(t, nil)
	finds := func(query string, want ...string) {
		t.Helper()
		wantList(t, laptop.onAllHosts(engine, query), want...)
	}
	finds("annual report", "oslo:/mnt/d/plan.txt", "rome:/mnt/d/plan.txt")
	finds("{annual report}", "oslo:/mnt/d/plan.txt")
	finds("plan -oslo", "rome:/mnt/d/plan.txt")
	finds("latte", "oslo:/mnt/caf\xe9")
	finds("tag=todo OR owner=nobody OR is=empty", "oslo:/mnt/d/logo", "oslo:/mnt/d/plan.txt", "oslo:/mnt/void")
	finds("type=folder size=37..37", "rome:/mnt/d")
	finds("is=duplicate", "oslo:/mnt/d/logo", "rome:/mnt/d/logo")
	finds("type=file sort=size limit=1", "rome:/mnt/d/plan.txt")
	wantMention(t, laptop.ok("search", "--all", engine, "--snippets", "rome"), "rome:/mnt/d/plan.txt", "annual, of")

	logo := laptop.records("search", "--all", engine, "tag=todo")[0]
	finds("hash="+logo.Hash[:7], "oslo:/mnt/d/logo", "rome:/mnt/d/logo")
	if sets := laptop.records("dupes", "--all", engine); len(sets) != 1 || sets[0].ContentID != logo.ContentID || sets[0].Copies != 2 || logo.Host != "oslo" {
		t.Errorf("the duplicates of %+v are %+v", logo, sets)
	}
	if list := laptop.records("list", engine); len(list) != 2 || list[1].Host != "rome" || list[1].Source != "/mnt" || list[1].Files != 4 || list[1].State != "idle" {
		t.Errorf("the cluster lists %+v", list)
	}

	check(t, os.RemoveAll(rome.behind("d")))
	rome.indexAs("rome", engine)
	finds("in=d", "oslo:/mnt/d/logo", "oslo:/mnt/d/plan.txt")
	rome.indexAs("rome", "--engine=bleve")
	finds("report OR twice", "oslo:/mnt/d/plan.txt")
}

func TestACopyOfAnIndexFolderCannotDeleteTheDocumentsOfTheOriginal(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.ok("index", engine, "--index=original", f.source)
	f.shell(`cp -a original copy; mkdir other; echo owl > other/b`)
	wantMention(t, f.run("index", "--index=copy", "--moved-from", f.source, "other").stderr, "is a copy")
	if hits := f.onAllHosts(engine, "fox OR owl"); len(hits) != 2 || len(g.own()) != 2 {
		t.Errorf("%q has %q", g.own(), hits)
	}
}

func TestAHostThatStoppedHalfwaySaysSo(t *testing.T) {
	t.Parallel()
	f, _, engine := onCluster(t, files{"a": "fox"})
	f.mayLog = true
	f.mount(engine, "--no-watch")
	f.ok("pause", f.mnt)
	foxNotes("many", 400, 1).write(t, f.dir)
	f.shell(`mv many "$SOURCE/many"; mv "$MNT/many" "$MNT/more"`)
	eventually(t, func() error { return mentions(f.ok("list", engine), "indexing") })
	s := f.status()
	killProcesses(t, s.IndexerPID, s.MountPID)
	result := f.run("search", "--all", engine, "fox")
	wantMention(t, result.stdout, f.behind("a"))
	wantMention(t, result.stderr, "incomplete", "still indexing")
}

func TestDupesAllComparesTheIndexesOfThisMachine(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"one/a": "same", "one/b": "other", "one/empty": "", "two/c": "same", "two/empty": ""})
	for _, source := range []string{"one", "two", ""} {
		f.ok("index", f.behind(source))
	}
	sets := f.records("dupes", "--all")
	if len(sets) != 1 || sets[0].Copies != 2 {
		t.Fatalf("the duplicates are %+v", sets)
	}
	wantList(t, sets[0].Paths, f.behind("one/a"), f.behind("two/c"))
}
