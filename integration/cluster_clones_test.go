package integration

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// clone returns a machine with a copy of this disk, block by block, and the same /etc/machine-id.
// Its source has another path, which its first mount is told of by the flag.
func (d *imageDisk) clone(tree files) (_ *fixture, flag string) {
	f := newFixture(d.f.t, tree)
	copied := &imageDisk{f: f, dir: f.dir + "/state", image: f.dir + "/disk.img"}
	d.snapshot(copied.image)
	check(f.t, os.Mkdir(copied.dir, 0o755))
	copied.attach()
	return f, "--moved-from=" + d.f.source
}

// wantApart has both write texts that get the same document numbers, and checks that each finds its own.
func wantApart(g *gateway, engine string, keeper, leaver *fixture) {
	t := g.t
	t.Helper()
	machines := map[string]*fixture{"okapi": keeper, "zebra": leaver}
	for word, f := range machines {
		files{"own": word}.write(t, f.mnt)
		f.wantTrueIndex()
	}
	for word, f := range machines {
		f.wantTrueIndex()
		f.expect("fox", "a")
		f.expect("okapi OR zebra", "own")
		wantList(t, f.onAllHosts(engine, word), "own")
	}
	wantMention(t, leaver.healthOf(leaver.mnt).Notice, "has a clone")
	if notice := keeper.healthOf(keeper.mnt).Notice; notice != "" || len(g.own()) != 2 {
		t.Errorf("the cluster has %q, and the one that keeps the root id says %q", g.own(), notice)
	}
}

func TestACloneThatStartsSecondTakesANewRootID(t *testing.T) {
	t.Parallel()
	tree := files{"a": "fox"}
	f, g, engine := onCluster(t, tree)
	disk := newImageDisk(f)
	f.ok("index", engine, f.source)
	clone, moved := disk.clone(tree)
	f.mount()
	clone.mount(moved)
	wantApart(g, engine, f, clone)
}

func TestAMachineWhoseCloneTakesOverGivesNoWrongAnswer(t *testing.T) {
	t.Parallel()
	tree := files{"a": "fox"}
	f, g, engine := onCluster(t, tree)
	f.mayLog = true
	disk := newImageDisk(f)
	f.mount(engine)
	clone, moved := disk.clone(tree)
	files{"late": "owl"}.write(t, f.mnt)
	f.wantTrueIndex()
	// Frozen, it cannot notice before the clone has deleted the late text.
	indexer := freeze(t, f.status().IndexerPID)
	clone.mount(moved)
	check(t, indexer.Signal(syscall.SIGCONT))
	if result := f.run("search", f.mnt, "text=owl"); result.stdout == "" && result.stderr == "" {
		t.Error("a file is silently missing")
	}
	wantApart(g, engine, clone, f)
	f.expect("owl", "late")
	clone.expect("owl")
}

func TestAMachineThatIsNotMountedLeavesItsClonesIndexAlone(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	disk := newImageDisk(f)
	f.ok("index", engine, f.source)
	clone, moved := disk.clone(files{"b": "owl"})
	clone.ok("index", moved, clone.source)
	wantRefusal(t, f.run("search", f.source, "fox"), "clone", "dowsefs index")
	wantList(t, f.differences(f.source), "unindexed")
	if result := f.run("index", "--engine=bleve", f.source); result != (outcome{}) || len(g.own()) != 1 {
		t.Errorf("going back to Bleve leaves %q: %+v", g.own(), result)
	}
	wantList(t, f.search(f.source, "fox"), "a")
	wantList(t, clone.search(clone.source, "owl"), "b")
}

// A clone of the memory too has the same lease. The test writes what that one would.
func TestAnIndexThatATwinHasWrittenToIsGivenUp(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.mayLog = true
	f.mount(engine)
	shared := g.own()[0]
	root := strings.Split(shared, "-")[1]
	eventually(t, func() error { return mentions(f.ok("list", engine), "idle") })
	record := fmt.Sprintf(`{"role":"record","updated":%q}`, time.Now().Format(time.RFC3339Nano))
	g.direct(http.MethodPost, "/"+shared+"/_doc/"+root+"-t1-0", `{"role":"piece","doc":1,"pieces":1,"words":"owl"}`)
	g.direct(http.MethodPost, "/"+shared+"/_doc/"+root+"?refresh=true", record)
	f.awaitHealth(func(h health) bool { return strings.Contains(h.Notice, "has a clone") })
	f.wantTrueIndex()
	f.expect("fox", "a")
	f.expect("owl")
	if own := g.own(); len(own) != 1 || own[0] == shared {
		t.Errorf("the cluster had %s, and has %q", shared, own)
	}
}

func TestAnOldLeaseOrNoneIsNoSignOfAClone(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.ok("index", engine, f.source)
	index := g.own()[0]
	_, lease := g.direct(http.MethodGet, "/_cat/aliases/"+strings.TrimSuffix(index, "v1")+"*?h=alias", "")
	f.ok("index", f.source)
	for name, alias := range map[string]string{
		"a snapshot":       strings.TrimSpace(lease),
		"an early release": strings.TrimSuffix(index, "-v1"),
		"an administrator": "by-hand-" + index,
	} {
		const actions = `{"actions":[{"remove":{"index":%q,"alias":"*"}},{"add":{"index":%[1]q,"alias":%q}}]}`
		if status, answer := g.direct(http.MethodPost, "/_aliases", fmt.Sprintf(actions, index, alias)); status != http.StatusOK {
			t.Fatal(answer)
		}
		wantList(t, f.search(f.source, "fox"), "a")
		if result := f.run("index", f.source); result != (outcome{}) || len(g.own()) != 1 {
			t.Errorf("with the alias of %s, the cluster has %q: %+v", name, g.own(), result)
		}
	}
}
