package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// startWaiting starts a command, and returns once that waits for an answer from a mount.
func (f *fixture) startWaiting(command *exec.Cmd) *exec.Cmd {
	f.t.Helper()
	check(f.t, command.Start())
	f.adopt(command.Process.Pid)
	// A call that is merely under way does not stay the same for long.
	var last string
	var since time.Time
	eventually(f.t, func() error {
		process := fmt.Sprint("/proc/", command.Process.Pid)
		call, _ := os.ReadFile(filepath.Join(process, "syscall"))
		state, _ := os.ReadFile(filepath.Join(process, "status"))
		sleeps := strings.Contains(string(state), "sleep")
		// The rest of the status has a count of all the user's signals, which other programs change.
		_, switches, _ := strings.Cut(string(state), "voluntary_ctxt_switches")
		if now := string(call) + switches; !sleeps || now != last {
			last, since = now, time.Now()
		}
		if time.Since(since) < 200*time.Millisecond {
			return fmt.Errorf("%v does not wait", command.Args)
		}
		return nil
	})
	return command
}

// workBesideTheShare does not end if any of its steps waits for the share at "nas".
const workBesideTheShare = `cd $MNT; ls -f >/dev/null
	mkdir -p a/b c; echo one >a/b/file; mv a/b/file a/b/renamed; mv a/b c/; mv c top
	echo two >file; mv file top/b/renamed
	test "$(cat top/b/renamed)" = two; stat top/b/renamed >/dev/null
	mv $SOURCE/top/b $SOURCE/top/behind; while test -e top/b/renamed; do sleep 0.01; done
	rm -r a top`

func TestACallToAHungShareGoesOnWhenTheShareDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "nas", files{"b": ""})
	f.mount("--no-watch")
	share.hang()
	write := f.startWaiting(f.command("touch", f.in("nas/a")))
	share.resume()
	check(t, write.Wait())
	wantContent(t, share.server+"/a", "")
}

func TestCallsThatWaitForAHungShareHoldUpNoneElsewhere(t *testing.T) {
	t.Parallel()
	calls := [][2]string{{"stat", "nas"}, {"ls", "nas"}, {"cat", "nas/d/file"}, {"mkdir", "nas/new"}}
	for name, flags := range map[string][]string{"private": nil, "shared": {"--allow-other"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			share := newBoundShare(f, "nas", files{"old": "", "d/file": ""})
			f.mount(flags...)
			share.hang()
			var waiting []*exec.Cmd
			for _, call := range calls {
				waiting = append(waiting, f.startWaiting(f.command(call[0], f.in(call[1]))))
			}
			f.shell(workBesideTheShare)
			share.resume()
			for _, command := range waiting {
				check(t, command.Wait())
			}
			wantList(t, names(t, share.server), "d", "new", "old")
		})
	}
}

func TestAChangeThatHangsHalfwayHoldsUpNoneElsewhere(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"mv old new", "mkdir new", "rm old"} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"nas/": ""})
			awaitStall, proceed := stallingShare(f, "nas", files{"old": ""})
			f.mount()
			command := f.command("sh", "-c", "cd "+f.in("nas")+" && "+change)
			check(t, command.Start())
			awaitStall()
			f.shell(workBesideTheShare)
			proceed()
			check(t, command.Wait())
		})
	}
}

func TestAResultIsListedWhileTheShareOfItsHitsHangs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"here.txt": "okapi"})
	share := newBoundShare(f, "nas", files{"there.txt": "okapi", "d/deep.txt": "okapi"})
	f.mount()
	share.hang()
	wantMention(t, f.shell(`ls -f $MNT/.search/okapi`), "here.txt", "there.txt", "deep.txt")

	// One who asks for such a hit waits alone.
	reader := f.startWaiting(f.command("cat", f.in(".search/okapi/there.txt")))
	wantContent(t, f.in(".search/okapi/here.txt"), "okapi")
	wantMention(t, f.shell(`ls -f $MNT/.search/okapi`), "there.txt")
	f.shell(workBesideTheShare)
	share.resume()
	check(t, reader.Wait())
}

func TestAProgramThatWaitsForAHungShareCanBeEndedAndTheMountUnmounted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "nas", files{"file": ""})
	f.mount()
	share.hang()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		reader := f.startWaiting(f.command("cat", f.in("nas/file")))
		check(t, reader.Process.Signal(signal))
		wantMention(t, fmt.Sprint(reader.Wait()), signal.String())
	}
	f.unmount()
}
