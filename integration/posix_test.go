package integration

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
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

// Not parallel: one of the suite's tests counts the descriptors of this process.
func TestTheMountPassesThePOSIXSuiteOfGoFuse(t *testing.T) {
	heavy(t)
	// It wants a process's record locks to block that process, so a local disk fails it.
	leftOut := []string{"FcntlFlockLocksFile"}
	if !sourceHas(quietUnlink) {
		leftOut = append(leftOut, "FstatDeleted") // the bare source fails it whenever its clock ticks in between
	}
	switch bare := os.Getenv("DOWSEFS_BARE_SOURCE"); {
	case bare != "":
		runPOSIXSuite(t, bare, leftOut)
	case sourceHas(posixRules):
		onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) { runPOSIXSuite(t, f.mnt, leftOut) })
	default:
		f := newFixture(t, nil)
		leftOut = append(leftOut, failedByTheSource(f)...)
		f.mount()
		runPOSIXSuite(t, f.mnt, leftOut)
	}
}

func runPOSIXSuite(t *testing.T, top string, leftOut []string) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(posixtest.All)) {
		if slices.Contains(leftOut, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(top, name)
			check(t, os.Mkdir(folder, 0o755))
			posixtest.All[name](t, folder)
		})
	}
}

// failedByTheSource runs the suite without the mount. That takes another process, where it may fail.
func failedByTheSource(f *fixture) (failed []string) {
	f.t.Helper()
	bare := f.behind("bare")
	check(f.t, os.Mkdir(bare, 0o755))
	suite := f.command(os.Args[0], "-test.v", "-test.run=^"+f.t.Name()+"$")
	suite.Env = append(suite.Env, "DOWSEFS_BARE_SOURCE="+bare)
	report := f.execute(suite).stdout
	wantMention(f.t, report, "--- PASS: "+f.t.Name()+"/FileBasic")
	for _, match := range regexp.MustCompile(`--- FAIL: \w+/(\w+)`).FindAllStringSubmatch(report, -1) {
		failed = append(failed, match[1])
	}
	f.t.Log("the source itself fails ", failed)
	return failed
}
