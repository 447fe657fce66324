package integration

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"dowsefs/integration/internal/slowshare"
)

// ruledShare is root's shared mount of a share whose modes let everybody read everything.
func ruledShare(t *testing.T, tree files, delay time.Duration) (*fixture, *slowshare.Share) {
	t.Helper()
	needRoot(t)
	f, share := slowSource(t, tree, 0)
	f.mount("--allow-other", "--no-watch")
	share.SetDelay(delay)
	return f, share
}

func TestWhatAServerDeniesAUserLeavesNoTraceInTheirResults(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needPrograms(t, "setfattr")
	f, share := slowSource(t, files{
		"d/open": "fox", "d/denied": "fox", "d/salary": "fox earns 90000", "closed/inner": "fox in a box",
	}, 0)
	f.shell(`setfattr -n user.xdg.tags -v fired server/d/salary; setfattr -n user.xdg.tags -v public server/d/open`)
	for _, path := range []string{"d/denied", "d/salary", "closed"} {
		share.Deny(userB.Uid, path)
	}
	f.mount("--allow-other")
	b, c := account{f, userB}, account{f, userC}
	c.sees(`ls mnt/.search/fox`, "open", "denied", "salary", "inner")
	c.sees(`ls mnt/.search/is=duplicate mnt/.search/@tags | grep -v :`, "open", "denied", "fired", "public")

	b.sees(`ls mnt/.search/fox`, "open")
	b.sees(`cd 'mnt/.search/fox view=tree'; find . -mindepth 1`, "./d", "./d/open")
	b.sees(`cd 'mnt/.search/type=folder'; find . -mindepth 1; [[ ! -e d/salary ]]`, "./d", "./d/open")
	b.sees(`ls mnt/.search/is=duplicate; ls mnt/.search/@duplicates`)
	b.sees(`ls mnt/.search/@tags`, "public")
	b.sees(`"$DOWSEFS" status --json mnt | grep -o '"files":[0-9]*'`, `"files":1`)
	b.sees(`ls 'mnt/.search/type=folder size=3'`, "d")
	told := b.shell(`"$DOWSEFS" search --json mnt fox; "$DOWSEFS" du mnt/d; "$DOWSEFS" du mnt; "$DOWSEFS" dupes mnt 2>&1 || true`)
	for _, hidden := range []string{"denied", "salary", "earns", "closed", "inner", "box", "fired"} {
		if strings.Contains(told, hidden) {
			t.Errorf("the user is told of %q in:\n%s", hidden, told)
		}
	}
	wantRefusal(t, b.run("why", f.in("d/salary")), "you may not open it")
}

func TestAUserFindsWhatAServerAllowsAgainstTheModes(t *testing.T) {
	t.Parallel()
	f, share := ruledShare(t, files{"d/granted": "a fox", "d/private": "a fox"}, 0)
	f.shell(`chmod go= source/d source/d/*`)
	share.Allow(userB.Uid, "d")
	share.Allow(userB.Uid, "d/granted")
	account{f, userB}.sees(`ls mnt/.search/fox; "$DOWSEFS" search mnt fox`, "granted", "mnt/d/granted")
	account{f, userC}.sees(`ls mnt/.search/fox`)
}

func TestAServerIsToldTheUsersPrimaryGroup(t *testing.T) {
	t.Parallel()
	f, _ := ruledShare(t, files{"a": "fox"}, 0)
	f.shell(`chgrp 61003 source/a; chmod 640 source/a`)
	account{f, userC}.sees(`ls mnt/.search/fox; "$DOWSEFS" search mnt fox`, "a", "mnt/a")
}

func TestANameThatWasListedGoesWhenTheServerTakesTheRight(t *testing.T) {
	t.Parallel()
	f, share := ruledShare(t, files{"a": "fox"}, 0)
	b := account{f, userB}
	b.sees(`cat mnt/.search/fox/a`, "fox")
	share.Deny(userB.Uid, "a")
	if got := b.try(`cat mnt/.search/fox/a`); got.stdout != "" {
		t.Errorf("the user still reads %q", got.stdout)
	}
	b.sees(`ls mnt/.search/fox`)
	eventually(t, func() error {
		if b.try(`stat mnt/.search/fox/a`).code == 0 {
			return errors.New("the name is still there")
		}
		return nil
	})
}

func TestAUserIsToldWhenAFailingShareHidesTheirHits(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	f := newFixture(t, files{"local": "fox", "nas/": "", "../server/remote": "fox"})
	share, err := slowshare.Mount(f.dir+"/server", f.behind("nas"), 0)
	check(t, err)
	f.mount("--allow-other", "--no-watch")
	b := account{f, userB}
	b.sees(`ls mnt/.search/fox`, "local", "remote")
	share.Fail(syscall.EHOSTDOWN)
	b.sees(`ls mnt/.search/fox`, "local", "@incomplete.txt")
	share.Fail(0)
}

// A share that only root may use hears of no other user, and may check nothing itself.
func TestTheModesCountOnAShareThatIsNotToldWhoAsks(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mischievousSource(t, files{"open": "fox", "private": "fox", "closed/inner": "fox"}, mischief{})
	f.shell(`chmod go= server/private server/closed`)
	f.mount("--allow-other")
	account{f, userB}.sees(`ls mnt/.search/fox`, "open")
}

const hitsOnAShare, foldersOnAShare = 200, 20

func manyHits() files {
	tree := files{}
	for i := range hitsOnAShare {
		tree[fmt.Sprintf("top/d%d/f%d", i%foldersOnAShare, i)] = "fox"
	}
	return tree
}

// The delay is long, so that calls overlap on a busy machine too.
const overlapping = 30 * time.Millisecond

func TestASearchAsksAShareAboutEachFolderOnceAndInParallel(t *testing.T) {
	t.Parallel()
	f, share := ruledShare(t, manyHits(), overlapping)
	share.Reset()
	account{f, userB}.sees(`ls -U mnt/.search/fox | wc -l`, fmt.Sprint(hitsOnAShare))
	counts := share.Counts()
	for path, opens := range counts.Opens {
		if opens != 1 {
			t.Errorf("%q was opened %d times", path, opens)
		}
	}
	if len(counts.Opens) != hitsOnAShare+foldersOnAShare+2 || counts.MostInFlight < 16 || counts.Total() > 4*hitsOnAShare {
		t.Errorf("%d paths were opened, in %v", len(counts.Opens), counts)
	}
}

func TestRootListsHitsWithoutAskingAShareAboutThem(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f, share := slowSource(t, manyHits(), 0)
	f.mount("--no-watch")
	share.ForgetNames()
	share.Reset()
	wantList(t, []string{f.shell(`ls -U mnt/.search/fox | wc -l`)}, fmt.Sprintln(hitsOnAShare))
	if counts := share.Counts(); counts.Total() > 10 {
		t.Errorf("the listing took %v", counts)
	}
}

func TestALongListingOfHitsMakesFewCallsAndManyAtOnce(t *testing.T) {
	t.Parallel()
	needRoot(t)
	for _, c := range []struct {
		name      string
		ids       *syscall.Credential
		flags     []string
		mostCalls int
	}{{"owner", &syscall.Credential{}, nil, 3}, {"guest", userB, []string{"--allow-other"}, 6}} {
		t.Run(c.name, func(t *testing.T) {
			f, share := slowSource(t, manyHits(), 0)
			f.mount(append(c.flags, "--no-watch")...)
			user := account{f, c.ids}
			// The names are known by now, so the search's own calls do not count.
			listing := user.shell(`ls -U mnt/.search/fox | sed 's|^|mnt/.search/fox/|'`)
			share.SetDelay(overlapping / 3)
			share.ForgetNames()
			share.Reset()
			user.sees(`ls -lU `+strings.ReplaceAll(listing, "\n", " ")+` | wc -l`, fmt.Sprint(hitsOnAShare))
			counts := share.Counts()
			t.Log(counts)
			if counts.MostInFlight < 8 || counts.Total() > c.mostCalls*hitsOnAShare {
				t.Errorf("ls -l took %v", counts)
			}
		})
	}
}

func TestAnACLThatWasReadAheadGivesWayToANewOne(t *testing.T) {
	t.Parallel()
	needPrograms(t, "setfacl", "getfacl")
	f, _ := slowSource(t, files{"a": "fox", "b": "fox", "c": "fox", "d": "fox"}, 0)
	f.shell(`setfacl -m u:61001:r server/d`)
	f.mount("--no-watch")
	got := f.shell(`cd 'mnt/.search/fox sort=name'; ls -l | grep -c '+ '; getfacl -n d | grep 6100
		setfacl -m u:61001:rw d; getfacl -n d | grep 6100`)
	wantList(t, strings.Fields(got), "1", "user:61001:r--", "user:61001:rw-")
}
