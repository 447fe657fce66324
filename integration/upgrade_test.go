package integration

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withFirstFormat unpacks an index of the first release, which lacks words that are in its stored text, and
// the parts of Inbox, and has not read packed.7z or the escapes in data.json.
func (f *fixture) withFirstFormat() {
	f.t.Helper()
	archive, err := filepath.Abs("testdata/upgrade-from-1.tar.gz")
	check(f.t, err)
	f.shell(`tar --xattrs --no-same-owner -xzf '` + archive + `'; mv index/saved/* saved; mv saved index/saved/$UID`)
}

func (f *fixture) wantUpgraded() {
	f.t.Helper()
	for _, query := range []string{"lodz", "งบประมาณ", "{from lodz}"} {
		if found := f.search(f.mnt, query); len(found) != 200 {
			f.t.Errorf("%s is in %d notes", query, len(found))
		}
	}
	wantList(f.t, f.search(f.mnt, "walrus OR prevision OR subject=roof view=parts"), "Inbox/Roof.eml", "data.json", "packed.7z/walrus.txt")
	wantList(f.t, names(f.t, f.in(".search/@saved")), "lodz")
	wantContent(f.t, f.dir+"/ids", f.idsAndHashes(f.mnt))
	wantContent(f.t, f.dir+"/index/format", "dowsefs index format 2\n")
	f.wantTrueIndex()
}

func TestAnIndexOfTheFirstFormatAnswersAndSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.withFirstFormat()
	for _, query := range []string{"note OR tiles", "ext=eml OR name=007 view=parts"} {
		result := f.run("search", "--index=index", releasedSource, query)
		wantMention(t, result.stdout, "notes/007.txt")
		wantMention(t, result.stderr, "run dowsefs index to upgrade it")
	}
	wantContent(t, f.dir+"/index/format", "dowsefs index format 1\n")
	f.mount("--index=index", "--moved-from", releasedSource)
	f.wantUpgraded()
	if notice := f.healthOf(f.mnt).Notice; notice != "" {
		t.Error(notice)
	}
}

func TestAKillAtAnyStepOfTheUpgradeLosesNothing(t *testing.T) {
	t.Parallel()
	for _, point := range []string{
		"format-raised:1", "mid-upgrade:1", "mid-upgrade:3", "before-commit:1", "before-commit:4",
		"before-feed:1", "before-durable:1", "before-acknowledge:1",
	} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.mayLog = true
			f.withFirstFormat()
			program, err := buildCrashing()
			check(t, err)
			index := f.command(program, "index", "--index=index", "--moved-from", releasedSource, f.source)
			index.Env = append(index.Env, "DOWSEFS_CRASH="+point+":"+f.dir+"/fired")
			f.execute(index)
			infoAt(t, f.dir+"/fired")
			f.mount("--index=index")
			f.wantUpgraded()
			if notice := f.healthOf(f.mnt).Notice; notice != "" {
				t.Error(notice)
			}
		})
	}
}

func TestAnUpgradeWaitsForRoomOnTheDisk(t *testing.T) {
	t.Parallel()
	f := withSmallDisk(t, nil)
	f.withFirstFormat()
	f.shell("mv index state; ln -s state/index")
	f.fillDisk(3 << 20)
	f.ok("mount", "--index=index", "--moved-from", releasedSource, f.source, f.mnt)
	f.adoptDaemons()
	f.awaitHealth(blamesTheDisk)
	result := f.run("search", f.mnt, "note")
	if hits := strings.Count(result.stdout, "\n"); hits < 200 {
		t.Errorf("it has %d hits meanwhile", hits)
	}
	wantMention(t, result.stderr, "being upgraded")
	check(t, os.Remove(f.dir+"/state/ballast"))
	f.ok("wait", f.mnt)
	f.wantUpgraded()
}

func TestAnIndexOfTheFirstFormatIsUpgradedOnItsWayToACluster(t *testing.T) {
	t.Parallel()
	engine := "--engine=" + newGateway(t, httptest.NewServer).URL
	f := newFixture(t, nil)
	f.withFirstFormat()
	f.mount("--index=index", "--moved-from", releasedSource, engine)
	f.wantUpgraded()
	wantList(t, f.onAllHosts(engine, "soup view=parts"), "Inbox/Lunch.eml")
}
