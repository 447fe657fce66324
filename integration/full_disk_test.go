package integration

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// withSmallDisk returns a fixture whose index lies on a disk of its own.
func withSmallDisk(t *testing.T, tree files) *fixture {
	t.Helper()
	needRoot(t)
	needFUSE(t)
	f := newFixture(t, tree)
	f.mayLog = true
	check(t, os.Mkdir(f.dir+"/state", 0o700))
	if unix.Mount("none", f.dir+"/state", "tmpfs", 0, "size=64m") != nil {
		lacking(t, "the right to mount a tmpfs")
	}
	return f
}

// fillDisk takes all of the index's disk but some bytes.
func (f *fixture) fillDisk(leave int64) {
	f.t.Helper()
	ballast, err := os.OpenFile(f.dir+"/state/ballast", os.O_WRONLY|os.O_CREATE, 0o600)
	check(f.t, err)
	defer ballast.Close()
	eventually(f.t, func() error {
		var disk unix.Statfs_t
		check(f.t, unix.Statfs(ballast.Name(), &disk))
		if excess := int64(disk.Bavail*uint64(disk.Frsize)) - leave; excess > 0 {
			return unix.Fallocate(int(ballast.Fd()), 0, infoAt(f.t, ballast.Name()).Size(), excess)
		}
		return nil
	})
}

// wantWorkingMirror uses each kind of file operation, and leaves nothing behind.
func (f *fixture) wantWorkingMirror() {
	f.t.Helper()
	f.shell(`cd mnt; mkdir trial; echo one >trial/a; echo two >>trial/a; sync trial/a; chmod 600 trial/a; ln trial/a trial/b
		ln -s b trial/c; mv trial tried; cmp tried/c "$SOURCE/tried/a"; ls -lR . >/dev/null; rm -r tried`)
}

func (f *fixture) wantAdmittedGap(query string) {
	f.t.Helper()
	listing, err := os.ReadDir(f.in(".search/" + query))
	if !errors.Is(err, syscall.EIO) && !slices.ContainsFunc(listing, func(e os.DirEntry) bool { return e.Name() == "@incomplete.txt" }) {
		f.t.Errorf("the search lists %d names as if they were all (error: %v)", len(listing), err)
	}
	if result := f.run("search", f.mnt, query); result.stderr == "" {
		f.t.Errorf("the command gives no warning, and exit code %d", result.code)
	}
}

func blamesTheDisk(h health) bool {
	return h.State == "paused" && strings.Contains(h.Reason, "free space") || h.State == "failed" && strings.Contains(h.Error, "is full")
}

func TestAFullIndexDiskHoldsTheIndexAndNoFileOperation(t *testing.T) {
	t.Parallel()
	old, early, late := foxNotes("old", 100, 50), foxNotes("early", 200, 200), foxNotes("late", 20, 50)
	atStart := func(leave int64) func(*fixture) {
		return func(f *fixture) {
			f.fillDisk(leave)
			f.ok("mount", f.source, f.mnt)
			early.write(f.t, f.mnt)
		}
	}
	for way, fill := range map[string]func(*fixture){
		"slowly": func(f *fixture) {
			f.mount()
			leave := int64(10 << 20)
			for path, text := range early {
				files{path: text}.write(f.t, f.mnt)
				f.fillDisk(leave)
				leave = max(leave-64<<10, 0)
			}
		},
		"at once": func(f *fixture) {
			f.mount()
			early.write(f.t, f.mnt)
			f.fillDisk(0)
		},
		"at start":        atStart(0),
		"nearly at start": atStart(1<<20 + 8<<10),
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := withSmallDisk(t, old)
			f.ok("index", f.source)
			fill(f)
			late.write(t, f.mnt)
			f.wantWorkingMirror()
			f.awaitHealth(blamesTheDisk)
			f.wantAdmittedGap("fox")

			check(t, os.Remove(f.dir+"/state/ballast"))
			f.awaitHealth(func(h health) bool { return h.State == "idle" })
			f.wantTrueIndex()
			f.wantFound(`"quick fox"`, old, early, late)
			if h := f.healthOf(f.mnt); h.Notice != "" || strings.Contains(textAt(t, h.Index+"/log"), "rebuilding") {
				t.Errorf("a sound index was rebuilt: %+v", h)
			}
		})
	}
}
