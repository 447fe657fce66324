package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// boundShare is a folder that bindfs shows somewhere else. Like a network share,
// it tells nothing of changes made on the server's side.
type boundShare struct {
	f          *fixture
	server, at string
	process    *os.Process
}

func newBoundShare(f *fixture, at string, tree files) *boundShare {
	f.t.Helper()
	needRoot(f.t)
	needFUSE(f.t)
	needPrograms(f.t, "bindfs")
	s := &boundShare{f: f, server: filepath.Join(f.dir, "server"), at: filepath.Clean(f.behind(at))}
	tree.write(f.t, s.server)
	s.connect()
	return s
}

func (s *boundShare) connect() {
	t := s.f.t
	t.Helper()
	check(t, os.MkdirAll(s.at, 0o755))
	command := s.f.command("bindfs", "-f", s.server, s.at)
	check(t, command.Start())
	s.f.adopt(command.Process.Pid)
	s.process = command.Process
	go func() { _ = command.Wait() }()
	eventually(t, func() error {
		for _, mount := range s.f.mounts() {
			if mount.Mountpoint == s.at {
				return nil
			}
		}
		return fmt.Errorf("nothing is mounted on %s", s.at)
	})
}

func (s *boundShare) disconnect() {
	s.f.t.Helper()
	check(s.f.t, unix.Unmount(s.at, unix.MNT_DETACH))
}

func (s *boundShare) die() {
	s.f.t.Helper()
	check(s.f.t, s.process.Kill())
	eventually(s.f.t, func() error { return stillRunning(s.process.Pid) })
}

func (s *boundShare) vanish() {
	s.f.t.Helper()
	s.disconnect()
	check(s.f.t, os.Remove(s.at))
}

var shareLosses = map[string]func(*boundShare){
	"unmounted": (*boundShare).disconnect, "dead": (*boundShare).die, "mountpoint removed": (*boundShare).vanish,
}

func TestALostShareKeepsItsEntriesAndIsNotReadAgain(t *testing.T) {
	t.Parallel()
	for name, lose := range shareLosses {
		for _, stopped := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,stopped=%v", name, stopped), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, files{"local": "fox"})
				share := newBoundShare(f, "drives/nas", files{"a": "fox one", "deep/b": "fox two"})
				f.mount()
				before := f.sightings("fox")
				if f.unmount(); stopped {
					lose(share)
					f.endsIncomplete("mount", "--wait", f.source, f.mnt)
				} else {
					f.mount()
					lose(share)
				}
				wantMention(t, f.endsIncomplete("wait", "--rescan", f.mnt), share.at, "offline", "forget")
				f.endsIncomplete("verify", f.mnt)
				wantList(t, f.noticing().Offline, "drives/nas")
				during := f.sightings("fox")
				for path, hit := range before {
					if hit.Offline = path != "local"; during[path] != hit {
						t.Errorf("%s is %+v, want %+v", path, during[path], hit)
					}
				}
				wantMention(t, textAt(t, f.in(".search/fox/@incomplete.txt")), "offline")
				wantMention(t, f.ok("why", f.in("drives/nas/deep/b")), "offline")

				if name == "dead" {
					share.disconnect()
				}
				share.connect()
				f.comesToList("fox", "a", "b", "local")
				f.ok("wait", f.mnt)
				wantList(t, f.noticing().Offline)
				wantContent(t, f.in(".search/fox/b"), "fox two")
				for path, hit := range f.sightings("fox") {
					if before[path] != hit {
						t.Errorf("%s is %+v, want %+v", path, hit, before[path])
					}
				}
				f.hasReadNothing()
			})
		}
	}
}

func TestForgetDropsAnOfflineShareAndNothingElse(t *testing.T) {
	t.Parallel()
	for name, lose := range shareLosses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"local": "fox"})
			share := newBoundShare(f, "nas", files{"a": "fox", "deep/b": "fox"})
			f.mount()
			wantRefusal(t, f.run("forget", f.in("nas")), "nothing is offline")
			lose(share)
			f.endsIncomplete("wait", "--rescan", f.mnt)
			wantRefusal(t, f.run("forget", f.in("local")), "nothing is offline")
			f.ok("forget", f.in("nas"))
			if hits := f.sightings("fox"); len(hits) != 1 {
				t.Errorf("hits after forget: %+v", hits)
			}
			if name == "dead" {
				share.disconnect()
			}
			f.ok("wait", "--rescan", f.mnt)
			f.remount()
			f.holdsExactly("local")
		})
	}
}

func TestASourceThatIsAnEmptyMountpointIsOfflineUntilItReturns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.mayLog = true
	share := newBoundShare(f, "", files{"a": "fox one", "deep/b": "fox two"})
	f.mount()
	f.unmount()
	share.disconnect()
	f.endsIncomplete("index", f.source)
	f.endsIncomplete("mount", "--wait", f.source, f.mnt)
	if n, hits := f.noticing(), f.sightings("fox"); n.State != "offline" || !slices.Equal(n.Offline, []string{"."}) || len(hits) != 2 || !hits["a"].Offline {
		t.Errorf("status %+v, hits %+v", n, hits)
	}
	comesBack := func() {
		t.Helper()
		share.connect()
		eventually(t, func() error {
			if result := f.run("wait", f.mnt); result.code != 0 {
				return fmt.Errorf("wait: %+v", result)
			}
			return nil
		})
		f.adoptDaemons()
		f.expect("fox", "a", "b")
		wantContent(t, f.in("deep/b"), "fox two")
		f.hasReadNothing()
	}
	comesBack()

	share.die()
	wantMention(t, f.endsIncomplete("wait", "--rescan", f.mnt), "offline")
	share.disconnect()
	comesBack()
}

func TestAMountIsNotTakenForDeadWhenItsSourceIs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "", files{"a": "fox"})
	f.mount("--no-watch")
	share.die()
	eventually(t, func() error {
		if _, err := os.Stat(f.mnt); err == nil {
			return errors.New("the kernel still remembers the top of the mount")
		}
		return nil
	})
	wantMention(t, f.endsIncomplete("wait", "--rescan", f.mnt), "offline")
}

func TestANewDeviceNumberReadsNothingAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "", files{"a": "fox", "deep/b": "fox"})
	f.mount()
	before := f.sightings("fox")
	f.unmount()
	// An open folder keeps the old number taken.
	old, err := os.Open(f.source)
	check(t, err)
	defer old.Close()
	share.disconnect()
	share.connect()
	var was, is unix.Stat_t
	check(t, unix.Fstat(int(old.Fd()), &was))
	check(t, unix.Stat(f.source, &is))
	if was.Dev == is.Dev {
		t.Fatal("the device number is the same")
	}
	f.mount()
	f.holdsExactly("a", "deep/b")
	if after := f.sightings("fox"); after["deep/b"] != before["deep/b"] {
		t.Errorf("%+v became %+v", before, after)
	}
	f.hasReadNothing()
}
