package integration

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"
)

// The kernel keeps what is in a watched folder for a minute, so a change that is seen
// sooner was reported to it.
func soon(t *testing.T, condition func() error) {
	t.Helper()
	began := time.Now()
	eventually(t, func() error {
		err := condition()
		if err != nil && time.Since(began) > 30*time.Second {
			t.Fatal(err)
		}
		return err
	})
}

func TestChangesBehindReachTheKernelWithoutTheIndexer(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := mounted(t, files{"d/grows": "a", "d/goes": "", "d/replaced": "a", "d/mode": "", ".skipped/file": "a", "moves/file": ""}, flags...)
		const survey = `find . -mindepth 1 -printf '%p %s %m %n %T@\n' | sort`
		f.shell(`cd $MNT; sleep 0.1; ` + survey + `; ` + survey)
		indexer := f.status().IndexerPID
		check(t, syscall.Kill(indexer, syscall.SIGSTOP))
		defer func() { check(t, syscall.Kill(indexer, syscall.SIGCONT)) }()
		f.shell(`cd $SOURCE; echo more | tee -a d/grows .skipped/file; rm d/goes; echo new > d/new; mv d/new d/replaced; chmod 600 d/mode; mv moves moved; touch d/made`)
		// Opening and listing wait for no event.
		wantContent(t, f.in("d/grows"), "amore\n")
		wantList(t, names(t, f.in("d")), "grows", "made", "mode", "replaced")
		soon(t, func() error {
			const look = `stat -c '%n %s %a %i' d/grows d/replaced d/mode .skipped/file; ls -d d/goes moves 2>/dev/null || true; stat -c %y d`
			if got, want := f.shell(`cd $MNT; `+look), f.shell(`cd $SOURCE; `+look); got != want {
				return fmt.Errorf("the mount shows\n%sand the source\n%s", got, want)
			}
			return nil
		})
	})
}

func TestAHitThatTheKernelHasCachedFollowsASave(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a.txt": "okapi 0", "d/b.txt": "okapi"})
	hit := f.in(".search/okapi/a.txt")
	for i := range 20 {
		f.expect("okapi", "a.txt", "b.txt")
		wantContent(t, hit, fmt.Sprint("okapi ", i))
		files{"d/saving": fmt.Sprint("okapi ", i+1)}.write(t, f.mnt)
		check(t, os.Rename(f.in("d/saving"), f.in("d/a.txt")))
		wantContent(t, hit, fmt.Sprint("okapi ", i+1))
	}
	infoAt(t, f.in(".search/okapi/b.txt"))
	check(t, os.Remove(f.in("d/b.txt")))
	wantAbsent(t, f.in(".search/okapi/b.txt"))
}

func TestAFolderThatIsClosedToItsUserAnswersNoMoreFromTheCache(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"d/e/file": ""})
	output := f.asOnADesktop("", `owner dowsefs mount --wait source mnt >/dev/null
		owner stat mnt/d/e/file >/dev/null; owner chmod 0 mnt/d
		owner timeout 30 bash -c 'while test -e mnt/d/e/file; do sleep 0.01; done'
		fails owner stat mnt/d/e/file; owner dowsefs unmount mnt`)
	wantMention(t, output, "Permission denied")
}
