package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// withShare returns a fixture that has the word "fox" in a local file, and in two on a share.
func withShare(t *testing.T) (*fixture, *boundShare) {
	t.Helper()
	f := newFixture(t, files{"local/a": "fox"})
	return f, newBoundShare(f, "nas", files{"b": "fox", "d/c": "fox"})
}

// wantWorkElsewhere has a write found without a gap, which a search that waited in vain would have.
func (f *fixture) wantWorkElsewhere(word string) {
	f.t.Helper()
	files{"local/" + word + ".txt": word + "text"}.write(f.t, f.mnt)
	wantList(f.t, names(f.t, f.in("local/.search/"+word+"text")), word+".txt")
}

func (f *fixture) awaitOfflineShare() {
	f.t.Helper()
	soon(f.t, func() error { return mentions(f.ok("status", "--json", f.mnt), `"offline":["nas"]`) })
}

// wantHitsWithGap checks what a search printed below a path.
func wantHitsWithGap(t *testing.T, result outcome, below string, hits ...string) {
	t.Helper()
	wantList(t, strings.Fields(strings.ReplaceAll(result.stdout, below+"/", "")), hits...)
	wantMention(t, result.stderr, "may be incomplete")
}

func TestAHungShareCostsOnlyItselfAndRecovers(t *testing.T) {
	t.Parallel()
	f, share := withShare(t)
	f.mount("--allow-other")
	guest := account{f, userA}
	files{"nas/last": "fox"}.write(t, f.mnt) // the hang catches the indexer at this file
	share.hang()
	for _, moment := range []string{"first", "later"} {
		f.wantWorkElsewhere(moment)
		wantHitsWithGap(t, guest.run("search", f.mnt, "fox"), f.mnt, "local/a")
		guest.sees("ls mnt/.search/fox", "@incomplete.txt", "a")
		guest.sees("ls mnt/local/.search/fox", "a")
		f.awaitOfflineShare()
	}
	result := f.run("search", f.mnt, "fox -name=last sort=name")
	wantHitsWithGap(t, result, f.mnt, "local/a", "nas/b", "nas/d/c")
	wantMention(t, result.stderr, "nas", "offline")

	files{"new": "fox", "d/c": "badger"}.write(t, share.server)
	check(t, os.Remove(share.server+"/b"))
	share.resume()
	f.comesToList("fox", "a", "last", "new")
	f.comesToList("badger", "c")
	guest.sees("ls mnt/.search/fox", "a", "last", "new")
	f.wantTrueIndex()
}

func TestCommandsAnswerForAPathOnAHungShare(t *testing.T) {
	t.Parallel()
	for _, top := range []string{"mnt", "source"} {
		t.Run(top, func(t *testing.T) {
			t.Parallel()
			f, share := withShare(t)
			f.ok("index", f.source)
			if top == "mnt" {
				f.mount()
			}
			share.hang()
			wantHitsWithGap(t, f.run("search", top+"/nas/d", "fox"), top, "nas/d/c")
			wantHitsWithGap(t, f.run("search", top, "fox sort=name"), top, "local/a", "nas/b", "nas/d/c")
			wantList(t, f.search(top+"/local", "fox"), "a")
			wantMention(t, f.ok("status", "--json", top), `"offline":["nas"]`)
			wantMention(t, f.ok("why", top+"/nas/b"), "searchable as it last was", "does not answer")
			wantMention(t, f.run("verify", top).stdout, top+"/nas: it could not be compared", " 0 differences")
		})
	}
}

func TestTheSearchFolderAtTheTopOfAHungShareAnswers(t *testing.T) {
	t.Parallel()
	f, share := withShare(t)
	f.mount()
	share.hang()
	f.awaitOfflineShare()
	wantList(t, strings.Fields(f.shell("timeout 20 ls mnt/nas/.search/fox")), "@incomplete.txt", "b", "c")
}

func TestAShareThatHangsFromTheStartIsIndexedOnceItAnswers(t *testing.T) {
	t.Parallel()
	f, share := withShare(t)
	share.hang()
	wantMention(t, f.endsIncomplete("mount", "--wait", f.source, f.mnt), share.at, "does not answer")
	f.awaitOfflineShare()
	f.wantWorkElsewhere("meanwhile")
	f.expect("fox", "@incomplete.txt", "a")
	share.resume()
	f.comesToList("fox", "a", "b", "c")
}

func TestAShareThatHangsWhileItsFilesAreParsedLosesNone(t *testing.T) {
	t.Parallel()
	const count = 400
	f, documents := newFixture(t, files{"local/": ""}), files{}
	for i := range count {
		documents[fmt.Sprint(i, ".zip")] = zipOf(t, "a.txt", fmt.Sprint("fox ", i, strings.Repeat(" filler", 5000)))
	}
	share := newBoundShare(f, "nas", documents)
	share.hang()
	f.ok("mount", f.source, f.mnt)
	// It answers in short bursts, so that not even a fast machine gets through its files.
	f.awaitHealth(func(h health) bool {
		share.resume()
		time.Sleep(10 * time.Millisecond)
		share.hang()
		return h.FilesRead > 10
	})
	if read := f.status().FilesRead; read >= count {
		t.Fatalf("the share hung too late, after %d files", read)
	}
	files{"local/here.zip": zipOf(t, "a.txt", "badger")}.write(t, f.mnt)
	eventually(t, func() error { // the start-up scan may not have been there yet
		return mentions(strings.Join(names(t, f.in("local/.search/badger")), " "), "here.zip")
	})
	f.awaitOfflineShare()
	f.wantWorkElsewhere("meanwhile")
	share.resume()
	eventually(t, func() error {
		if result := f.run("wait", f.mnt); result.code != 0 {
			return fmt.Errorf("wait: %+v", result)
		}
		return nil
	})
	if found := f.search(f.mnt, "fox"); len(found) != count || len(f.problems()) > 0 {
		t.Errorf("%d of %d files are found, with the problems %q", len(found), count, f.problems())
	}
	f.wantTrueIndex()
}

func TestAnOwnerWhoIsNotRootGetsTheHitsOfAHungShare(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bindfs")
	f := newFixture(t, files{"a": "fox", "nas/": ""})
	files{"server/b": "fox"}.write(t, f.dir)
	output := f.asOnADesktop("user_allow_other", `bindfs -f server source/nas & share=$!
		until test -e source/nas/b; do sleep 0.01; done
		owner dowsefs mount --wait --allow-other source mnt
		kill -STOP $share
		until owner dowsefs status mnt | grep 'Offline: *nas'; do sleep 0.1; done
		echo owner: $(owner ls -U mnt/.search/fox | sort). guest: $(guest ls mnt/.search/fox).
		owner dowsefs search mnt/nas fox 2>&1
		owner dowsefs unmount mnt; kill -CONT $share`)
	wantMention(t, output, "owner: @incomplete.txt a b. guest: @incomplete.txt a.", "mnt/nas/b\n", "may be incomplete")
}
