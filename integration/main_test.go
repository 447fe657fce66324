package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// binary is the program under test, where every user may run it.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	syscall.Umask(0o022)
	if signal.Ignored(os.Interrupt) { // as in a shell's background; the tests' programs must not inherit that
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	// Most of these tests spend their time waiting, so more run at once than there
	// are cores. A -parallel flag is parsed later, and wins.
	_ = flag.Set("test.parallel", strconv.Itoa(max(6, runtime.GOMAXPROCS(0))))
	binary = os.Getenv("DOWSEFS_BINARY") // the guest has no compiler
	if binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "dowsefs-test-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	binary = filepath.Join(dir, "dowsefs")
	build := exec.Command("go", "build", "-o", binary, "../cmd/dowsefs")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if raceDetector() {
		build = exec.Command("go", "build", "-race", "-o", binary, "../cmd/dowsefs")
	}
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Printf("building dowsefs: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// touchSources tells go test's cache what the program was built from. It only
// sees the files that a running test looks at.
var touchSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if err == nil {
			_, err = os.Lstat(path)
		}
		return err
	})
})

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// lacking ends a test that this machine cannot run.
func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("this machine lacks %s", what)
}

// heavy marks a test whose bulk would take minutes under the race detector.
func heavy(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too heavy for -short")
	}
}

func needPrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			lacking(t, "the program "+program)
		}
	}
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		lacking(t, "root's rights")
	}
}

func needFUSE(t *testing.T) {
	t.Helper()
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		lacking(t, "access to /dev/fuse")
	}
	_ = device.Close()
	if os.Geteuid() != 0 {
		needPrograms(t, "fusermount3")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for a condition, which reports what is still wrong.
func eventually(t *testing.T, condition func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
