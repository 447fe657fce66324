package integration

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestAShareThatGivesNoEventsIsPolled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	newBoundShare(f, "", files{"deep/edited": "hen", "gone": "fox", "deep/moved": "fox"})
	f.mount()
	if n := f.noticing(); n.Watch != "polling" || n.Polled != 2 || !strings.Contains(n.Note, "FUSE") {
		t.Errorf("status: %+v", n)
	}
	f.shell(`cd server; mkdir -p new/er; echo fox >new/er/made; echo fox >deep/edited; rm gone; mv deep/moved arrived`)
	f.comesToList("fox", "arrived", "edited", "made")
}

func TestFoldersBeyondTheInotifyLimitArePolled(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	needPrograms(t, "unshare")
	tree := files{}
	for i := range 10 {
		tree[fmt.Sprint(i, "/")] = ""
	}
	f := newFixture(t, tree)
	// The limit, the mount and the processes all end with these namespaces.
	inside := func(script string) outcome {
		return f.execute(f.command("unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "bash", "-euc", script, binary))
	}
	const lower = "echo 4 >/proc/sys/user/max_inotify_watches\n"
	if inside(lower).code != 0 {
		lacking(t, "user namespaces")
	}
	result := inside(lower + `"$0" mount --wait source mnt
		"$0" status mnt; "$0" status --json mnt
		for i in {0..9}; do echo fox >source/$i/file$i; done
		until [ "$(echo mnt/.search/fox/*)" = "$(echo mnt/.search/fox/file{0..9})" ]; do ((SECONDS < 60)); sleep 0.1; done
		"$0" unmount mnt`)
	if result.code != 0 {
		t.Errorf("%+v", result)
	}
	wantMention(t, result.stdout, "7 folders are polled", "fs.inotify.max_user_watches", `"watch":"polling"`)
}

func TestAnOverflowedEventQueueIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	queue, err := strconv.Atoi(strings.TrimSpace(textAt(t, "/proc/sys/fs/inotify/max_queued_events")))
	check(t, err)
	f := mounted(t, files{"0": "", "1": "", "deep/gone": "fox"})
	indexer := processWithID(t, f.status().IndexerPID)
	check(t, indexer.Signal(syscall.SIGSTOP))
	defer func() { _ = indexer.Signal(syscall.SIGCONT) }()
	// The kernel merges equal events in a row, so two files take turns.
	for i := range 2 * queue {
		check(t, os.Chmod(f.behind(strconv.Itoa(i%2)), 0o644))
	}
	f.shell(`cd source; rm deep/gone; mkdir new; echo fox >new/unseen`)
	check(t, indexer.Signal(syscall.SIGCONT))
	f.comesToList("fox", "unseen")
	wantMention(t, f.noticing().Note, "fs.inotify.max_queued_events")
	f.shell(`echo fox >source/new/watched`)
	f.comesToList("fox", "unseen", "watched")
}
