package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"dowsefs/integration/internal/slowshare"
)

// slowSource returns a fixture, not yet mounted, whose source is a share of its folder "server".
func slowSource(t *testing.T, tree files, delay time.Duration) (*fixture, *slowshare.Share) {
	t.Helper()
	needFUSE(t)
	f := newFixture(t, nil)
	server := filepath.Join(f.dir, "server")
	check(t, os.Mkdir(server, 0o755))
	tree.write(t, server)
	share, err := slowshare.Mount(server, f.source, delay)
	check(t, err)
	return f, share
}

func TestTheSlowShareCountsTheCallsOfASmallFile(t *testing.T) {
	t.Parallel()
	f, share := slowSource(t, files{"d/a": "fox"}, time.Millisecond)
	wantList(t, []string{f.shell(`cat source/d/a`)}, "fox")
	eventually(t, func() error {
		c := share.Counts()
		if c.Opens["d/a"] != 1 || c.Calls[slowshare.Read] != 1 || c.Calls[slowshare.Close] != 1 || c.MostInFlight != 1 {
			return fmt.Errorf("got %v, want one open, read and close in turn", c)
		}
		return nil
	})
	share.Fail(syscall.EHOSTDOWN)
	if _, err := os.ReadFile(f.behind("d/a")); !errors.Is(err, syscall.EHOSTDOWN) {
		t.Errorf("a failing share gave %v", err)
	}
	share.Fail(0)
	f.shell(`echo owl >source/d/b; mv source/d/b source/c; grep -q owl server/c`)
}

func TestTheSlowShareHasRulesThatNoModeShows(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f, share := slowSource(t, files{"d/a": "fox", "private": "owl"}, 0)
	f.shell(`chmod 600 server/private; cat source/d/a`)
	share.Deny(userB.Uid, "d")
	share.Allow(userB.Uid, "private")
	b, c := account{f, userB}, account{f, userC}
	b.isRefused(`cat source/d/a`, syscall.EACCES)
	b.sees(`cat source/private`, "owl")
	c.sees(`cat source/d/a`, "fox")
	c.isRefused(`cat source/private`, syscall.EACCES)
}

func smallFiles(folders, each int) files {
	tree := files{}
	for i := range folders * each {
		tree[fmt.Sprintf("d%d/f%d", i%folders, i)] = fmt.Sprint("fox ", i)
	}
	return tree
}

func TestTheFirstIndexOfAShareOpensAndReadsEachFileOnceAndManyAtOnce(t *testing.T) {
	t.Parallel()
	const count = 200
	f, share := slowSource(t, smallFiles(4, count/4), overlapping)
	f.shell(`sleep 0.1`) // or the files would be too new to be trusted
	f.ok("index", f.source)
	c := share.Counts()
	if c.Calls[slowshare.Read] != count || c.Opens["d1/f1"] != 1 || c.MostInFlight < 16 {
		t.Errorf("the first index took %v", c)
	}
}

func TestARescanOfAShareAsksNoMoreThanFind(t *testing.T) {
	t.Parallel()
	f, share := slowSource(t, smallFiles(60, 5), 0)
	f.mount("--no-watch")
	callsOf := func(work func()) slowshare.Counts {
		share.ForgetNames()
		share.Reset()
		work()
		return share.Counts()
	}
	find := callsOf(func() { f.shell(`find source -printf '%s %T@\n'`) })
	rescan := callsOf(func() { f.ok("wait", "--rescan", f.mnt) })
	const forTheVolume = 10 // whether it is the same, and still answers
	if rescan.Total() > find.Total()+forTheVolume {
		t.Errorf("a rescan took %v, and find %v", rescan, find)
	}
}

func TestPollingFindsANewFileAmongManyFoldersWithoutListingThemAll(t *testing.T) {
	t.Parallel()
	const folders = 400
	f, share := slowSource(t, smallFiles(folders, 1), 0)
	f.shell(`touch -d 2020-01-01 server/d7 server/d7/f7`)
	f.mount()
	share.SetDelay(time.Millisecond)
	share.Reset()
	f.shell(`echo owl >server/d7/new`)
	f.comesToList("owl", "new")
	if listed := len(share.Counts().Opens); listed >= folders {
		t.Errorf("%d folders were listed", listed)
	}
}

func TestACallThatFailsOnTheShareFailsOnTheMount(t *testing.T) {
	t.Parallel()
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f, share := slowSource(t, files{"d/a": "fox"}, 0)
		f.mayLog = true
		f.mount(append(flags, "--no-watch")...)
		file := openUntilEnd(t, f.in("d/a"), os.O_RDWR)
		folder := openUntilEnd(t, f.in("d"), os.O_RDONLY)
		share.Fail(syscall.EIO)
		defer share.Fail(0)
		_, err := file.Read(make([]byte, 3))
		wantErrno(t, "read", err, syscall.EIO)
		_, err = file.WriteString("owl")
		wantErrno(t, "write", err, syscall.EIO)
		wantErrno(t, "fsync", file.Sync(), syscall.EIO)
		wantErrno(t, "truncate", file.Truncate(1), syscall.EIO)
		_, err = folder.Readdirnames(-1)
		wantErrno(t, "readdir", err, syscall.EIO)
	})
}

func TestAFolderHitIsNotCutShortWhereRightsCannotBeAsked(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f, share := slowSource(t, files{"foxes/a": "", "foxes/b": ""}, 0)
	f.mount("--allow-other", "--no-watch")
	share.FailOpen("foxes/b", syscall.EIO)
	account{f, userB}.isRefused(`ls mnt/.search/foxes/foxes`, syscall.EIO)
}

func TestAMountWhoseSourceFailsCanBeUnmounted(t *testing.T) {
	t.Parallel()
	f, share := slowSource(t, files{"a": "fox"}, 0)
	f.mayLog = true
	f.mount()
	share.Fail(syscall.EIO)
	eventually(t, func() error {
		if _, err := os.Stat(f.mnt); err == nil {
			return errors.New("the kernel still has the top of the mount")
		}
		return nil
	})
	f.unmount()
}
