package integration

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func (f *fixture) wantFilesRead(want int) {
	f.t.Helper()
	if got := f.status().FilesRead; got != want {
		f.t.Errorf("%d files were read, want %d", got, want)
	}
}

func TestGoingDeeperDoesOnlyTheMissingWork(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/one.txt": "okapi 1", "b\xff/two.txt": "okapi 2", "b\xff/okapi.png": pictureOf(t, 8, 8), "c/three.txt": "okapi 3"}, "--mode", "shallow")
	f.expect("okapi", "okapi.png")
	f.wantFilesRead(0)
	wantRefusal(t, f.run("search", f.mnt, "a text=okapi"), "character 3", "dowsefs promote")
	wantRefusal(t, f.run("dupes", f.mnt), "dowsefs promote")
	wantMention(t, f.ok("why", f.in("a/one.txt")), "dowsefs promote")

	f.ok("promote", f.in("b\xff"))
	f.ok("wait", f.mnt)
	f.expect("okapi", "two.txt", "okapi.png")
	f.expect("text=okapi", "two.txt", "@incomplete.txt")
	f.wantFilesRead(2)
	wantRefusal(t, f.run("search", f.in("a"), "text=okapi"), "names alone")
	check(t, os.Rename(f.in("b\xff"), f.in("c/moved\xff")))
	f.unmount()

	f.mount("--mode", "shallow")
	wantList(t, f.search(f.in("c/moved\xff"), "text=okapi"), "two.txt")
	f.ok("promote", f.mnt)
	f.ok("wait", f.mnt)
	f.expect("text=okapi", "one.txt", "two.txt", "three.txt")
	f.wantFilesRead(2)
	f.ok("promote", "--mode", "deep", f.mnt)
	f.ok("promote", "--mode", "shallow", f.mnt)
	f.ok("wait", f.mnt)
	f.wantFilesRead(3)
	f.unmount()

	f.ok("index", "--mode", "shallow", f.source)
	wantList(t, f.search(f.source, "okapi -ext=png"))
	f.ok("promote", f.behind("a"))
	wantList(t, f.search(f.source, "okapi -ext=png"), "a/one.txt")
	wantRefusal(t, f.run("promote", f.behind("a/one.txt")), "no folder")
	wantRefusal(t, f.run("promote", "--mode", "full", f.source), "shallow, content or deep")
}

func TestDepthLimitsTheLevels(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"one": "okapi 1", "a/two": "okapi 2", "a/b/three": "okapi 3"}, "--depth", "1")
	f.expect("*", "a", "one")
	f.expect("is=empty")
	wantMention(t, f.ok("why", f.in("a/b/three")), "--depth 1")
	f.unmount()
	f.mount("--depth", "2")
	f.expect("okapi", "one", "two")
	f.wantFilesRead(1)
	f.shell(`cd $MNT; mv a/b b; mv a b/`)
	f.expect("okapi", "one", "three")
	f.unmount()
	f.mount("--depth", "0")
	f.expect("okapi", "one", "two", "three")
	wantRefusal(t, f.run("index", "--depth", "-1", f.source), "--depth")
}

func TestAnEphemeralMountLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/okapi.txt": "zebu", "gone": ""}, "--ephemeral")
	f.shell(`cd $MNT; echo x > okapi2; rm gone; mkdir .search/@saved/okapi`)
	f.expect("@saved/okapi", "okapi.txt", "okapi2")
	f.expect("zebu OR gone")
	wantRefusal(t, f.run("search", f.mnt, "text=zebu"), "dowsefs promote")
	wantMention(t, f.ok("du", f.mnt), "6 B")
	f.ok("verify", "--content", f.mnt)
	f.wantFilesRead(0)
	f.unmount()
	wantList(t, names(t, f.dir), "mnt", "source")
	wantRefusal(t, f.run("mount", "--ephemeral", "--mode", "deep", f.source, f.mnt), "promote")

	f.ok("index", f.source)
	f.mount("--ephemeral")
	wantRefusal(t, f.run("promote", f.mnt), "already", "--index")
	f.ok("promote", "--index", "other", f.mnt)
	if got := f.status().Index; got != filepath.Join(f.dir, "other") {
		t.Errorf("the index is in %q", got)
	}
}

func TestPromotionKeepsIdsOpenFoldersAndTheScan(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/okapi.txt": "zebu", "left.out": "zebu"}, "--ephemeral", "--no-watch", "--exclude", "*.out")
	f.shell(`mkdir $MNT/.search/@saved/zebu; touch $SOURCE/unseen`)
	id, indexer := f.records("search", f.mnt, "okapi")[0].ID, f.status().IndexerPID
	open, err := os.Open(f.in(".search/zebu"))
	check(t, err)
	f.ok("promote", f.mnt)
	f.ok("wait", f.mnt)
	listed, err := open.Readdirnames(-1)
	check(t, errors.Join(err, open.Close()))
	wantList(t, listed, "okapi.txt")
	f.expect("unseen") // a second scan would have found it
	if s := f.status(); s.IndexerPID != indexer || s.Skipped != 1 {
		t.Errorf("status: %+v", s)
	}
	wantList(t, f.search(f.source, "zebu"), "a/okapi.txt")
	f.unmount()

	f.mount()
	f.expect("@saved/zebu", "okapi.txt")
	if hits := f.records("search", f.mnt, "okapi OR unseen sort=name"); len(hits) != 2 || hits[0].ID != id || hits[1].ID == id {
		t.Errorf("got %+v, want the id %s", hits, id)
	}
	f.wantFilesRead(1)
}

func TestPromotionIntoTheSourceUnderItsOwnMount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.txt": "okapi"})
	f.mnt = f.source
	f.mount("--ephemeral", "--rules", "none")
	f.ok("promote", "--index", f.in("state/index"), f.mnt)
	f.ok("wait", f.mnt)
	f.expect("okapi", "a.txt")
	f.expect("*", "a.txt", "state")
	if list := f.records("list"); list[0].State != "idle" || list[0].Mountpoint != f.mnt {
		t.Errorf("an index under its own mount is listed as %+v", list)
	}
	f.unmount()
	f.ok("verify", "--content", "--index", f.in("state/index"), f.source)
}

func TestAPromotionThatIsRefusedLeavesTheIndexAsItWas(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mounted(t, files{"okapi": ""}, "--ephemeral")
	f.shell(`mkdir full; mount -t tmpfs -o size=200k tmpfs full`)
	wantRefusal(t, f.run("promote", "--index", "full/index", f.mnt), "full")
	wantRefusal(t, f.run("promote", f.in("okapi")), "no folder")
	f.expect("okapi", "okapi")
	wantList(t, names(t, f.dir), "full", "mnt", "source")
	f.ok("promote", f.mnt)
}
