package integration

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/hanwen/go-fuse/v2/posixtest"
	"golang.org/x/sys/unix"
)

// onEachDataPath runs a test with passthrough on and off. The test passes the flags
// on to its mount.
func onEachDataPath(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Helper()
	t.Run("passthrough", func(t *testing.T) { test(t) })
	if kindOfRun != "" {
		return // the guest is slow, and takes only the path that the mount picks
	}
	t.Run("served", func(t *testing.T) { test(t, "--no-passthrough") })
}

// onEachMirror runs a test on a mount of the tree, with passthrough on and off.
func onEachMirror(t *testing.T, tree files, test func(t *testing.T, f *fixture)) {
	t.Helper()
	onEachDataPath(t, func(t *testing.T, flags ...string) { test(t, mounted(t, tree, flags...)) })
}

// onEachKindOfMount adds the two ways of checking rights: by the source alone, and
// by the kernel too.
func onEachKindOfMount(t *testing.T, test func(t *testing.T, f *fixture, shared bool)) {
	t.Helper()
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		t.Run("private", func(t *testing.T) { test(t, mounted(t, nil, flags...), false) })
		t.Run("shared", func(t *testing.T) {
			needRoot(t)
			test(t, mounted(t, nil, append(flags, "--allow-other")...), true)
		})
	})
}

func openUntilEnd(t *testing.T, path string, flags int) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, flags, 0o644)
	check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func rawStat(t *testing.T, path string) (st unix.Stat_t) {
	t.Helper()
	check(t, unix.Lstat(path, &st))
	return st
}

var suiteNeeds = map[string]feature{
	"Link": hardLinks, "LinkUnlinkRename": hardLinks, "FstatDeleted": namelessFiles, "NlinkZero": namelessFiles,
	"OpenSymlinkRace": symlinks | namelessFiles, "SetattrSymlink": symlinks, "SymlinkReadlink": symlinks,
}

// Not parallel: one of the suite's tests counts the descriptors of this process.
func TestTheMountPassesThePOSIXSuiteOfGoFuse(t *testing.T) {
	heavy(t)
	suite := maps.Clone(posixtest.All)
	// It wants a process's record locks to block that process, so a local disk fails it.
	delete(suite, "FcntlFlockLocksFile")
	onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) {
		for _, name := range slices.Sorted(maps.Keys(suite)) {
			t.Run(name, func(t *testing.T) {
				needFeature(t, suiteNeeds[name])
				check(t, os.Mkdir(f.in(name), 0o755))
				suite[name](t, f.in(name))
			})
		}
	})
}
