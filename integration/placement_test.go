package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAReadOnlyMountSearchesAndRefusesEveryChange(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := mounted(t, files{"a": "fox", "empty/": ""}, append(flags, "--read-only")...)
		before := f.fingerprint(f.source)
		wantContent(t, f.in(".search/fox/a"), "fox")
		for what, err := range map[string]error{
			"write": os.WriteFile(f.in("a"), nil, 0o644), "write a hit": os.WriteFile(f.in(".search/fox/a"), nil, 0o644),
			"create": os.WriteFile(f.in("b"), nil, 0o644), "mkdir": os.Mkdir(f.in("b"), 0o755), "symlink": os.Symlink("a", f.in("b")),
			"link": os.Link(f.in("a"), f.in("b")), "rename": os.Rename(f.in("a"), f.in("b")), "truncate": os.Truncate(f.in("a"), 0),
			"unlink": syscall.Unlink(f.in("a")), "rmdir": syscall.Rmdir(f.in("empty")), "chmod": os.Chmod(f.in("a"), 0),
			"setxattr": syscall.Setxattr(f.in("a"), "user.note", []byte("x"), 0),
		} {
			wantErrno(t, what, err, syscall.EROFS)
		}
		wantList(t, []string{f.fingerprint(f.source)}, before)
		files{"behind": "fox"}.write(t, f.source)
		f.ok("wait", "--rescan", f.mnt)
		f.expect("fox", "a", "behind")
	})
}

func TestTheMountAndTheIndexMayLieOnOrInTheSource(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ mountpoint, index string }{
		"mount on top":               {"source", "index"},
		"mount inside":               {"source/sub/mnt", "index"},
		"index inside":               {"mnt", "source/sub/index"},
		"both inside":                {"source/sub/mnt", "source/sub/index"},
		"mount on top, index inside": {"source", "source/sub/index"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"sub/a": "fox"})
			f.mnt = filepath.Join(f.dir, c.mountpoint)
			index := filepath.Join(f.dir, c.index)
			f.mount("--index", index)
			files{"b": "fox too"}.write(t, f.mnt)
			holdsEachFileOnce := func() {
				t.Helper()
				f.ok("wait", "--rescan", f.mnt)
				f.expect("fox", "a", "b")
				f.expect("type=file", "a", "b")
				wantContent(t, f.in(".search/fox/b"), "fox too")
				wantList(t, []string{f.shell(`cd "$MNT"; find . .search/name=sub -name a`)}, "./sub/a\n.search/name=sub/sub/a\n")
			}
			holdsEachFileOnce()
			wantContent(t, index+"/log", "")

			s := f.status()
			check(t, processWithID(t, s.IndexerPID).Kill())
			holdsEachFileOnce()
			f.adoptDaemons()

			s = f.status()
			check(t, processWithID(t, s.MountPID).Kill())
			eventually(t, func() error { return stillRunning(s.MountPID, s.IndexerPID) })
			f.mount("--index", index)
			if mounts := f.mounts(); len(mounts) != 1 {
				t.Errorf("%d mounts after taking over a dead one", len(mounts))
			}
			holdsEachFileOnce()

			f.unmount()
			wantContent(t, f.behind("b"), "fox too")
			wantList(t, []string{f.ok("search", "--index", index, "source", "too")}, "source/b\n")
		})
	}
}

func TestADeadMountOnTopOfItsSourceIsUnmounted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	f.mnt, f.mayLog = f.source, true
	f.mount()
	s := f.status()
	check(t, processWithID(t, s.MountPID).Kill())
	eventually(t, func() error { return stillRunning(s.MountPID, s.IndexerPID) })
	wantRefusal(t, f.run("status", f.mnt), "died")
	f.unmount()
	wantContent(t, f.behind("a"), "fox")
}
