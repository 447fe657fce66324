package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// files is a tree as data. A path that ends in a slash is an empty folder.
type files map[string]string

func (tree files) write(t *testing.T, top string) {
	t.Helper()
	for path, content := range tree {
		full := filepath.Join(top, path)
		if strings.HasSuffix(path, "/") {
			check(t, os.MkdirAll(full, 0o755))
			continue
		}
		check(t, os.MkdirAll(filepath.Dir(full), 0o755))
		check(t, os.WriteFile(full, []byte(content), 0o644))
	}
}

// fixture is a source, a mountpoint and a state folder of a test's own. When the
// test ends or hangs, it ends its mounts and processes.
type fixture struct {
	watchdog         *time.Timer
	t                *testing.T
	dir, source, mnt string
	// as is the user who runs commands; nil for the test's own.
	as *syscall.Credential
	// env is added to that of commands.
	env []string
	// mayLog allows messages in the mount's log, which otherwise fail the test.
	mayLog bool
	// share is what the source lies on, or nil for a plain folder. It is the first of shares.
	share  *share
	shares []*share

	mu        sync.Mutex
	processes []*os.Process
}

func newFixture(t *testing.T, tree files) *fixture {
	t.Helper()
	return newFixtureOn(t, kindOfRun, tree)
}

func newEmptyFixture(t *testing.T) *fixture {
	t.Helper()
	hang := 4 * time.Minute
	if kindOfRun == "" {
		check(t, touchSources())
	} else {
		hang *= 3 // the guest is emulated
	}
	dir, err := os.MkdirTemp("", "dowsefs-test-") // unlike t.TempDir, within other users' reach
	check(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	f := &fixture{t: t, dir: dir, source: filepath.Join(dir, "source"), mnt: filepath.Join(dir, "mnt")}
	f.watchdog = time.AfterFunc(hang, f.kill)
	t.Cleanup(func() {
		f.watchdog.Stop()
		f.cleanUp()
	})
	check(t, os.Chmod(dir, 0o755))
	check(t, os.Mkdir(f.source, 0o755))
	return f
}

// mounted returns a fixture that is mounted and indexed.
func mounted(t *testing.T, tree files, flags ...string) *fixture {
	t.Helper()
	f := newFixture(t, tree)
	f.mount(flags...)
	return f
}

func (f *fixture) mount(flags ...string) {
	f.t.Helper()
	needFUSE(f.t)
	f.ok(slices.Concat([]string{"mount", "--wait"}, flags, []string{f.source, f.mnt})...)
}

func (f *fixture) unmount() {
	f.t.Helper()
	f.ok("unmount", f.mnt)
}

// command prepares a program that is killed if it takes too long.
func (f *fixture) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	f.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.WaitDelay = f.dir, 5*time.Second
	command.Env = append(os.Environ(), "XDG_STATE_HOME="+filepath.Join(f.dir, "state"), "XDG_CACHE_HOME="+filepath.Join(f.dir, "cache"),
		"LC_ALL=C.UTF-8", "GORACE=atexit_sleep_ms=0")
	command.Env = append(command.Env, f.env...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: f.as}
	return command
}

type outcome struct {
	stdout, stderr string
	code           int
}

// complaint returns what a search has said on stderr, other than the suggestion of one without hits.
func (o outcome) complaint() string {
	suggests := strings.HasPrefix(o.stderr, "dowsefs: nothing was found; did you mean ") && strings.Count(o.stderr, "\n") == 1
	if suggests && o.code == 1 && o.stdout == "" {
		return ""
	}
	return o.stderr
}

func (f *fixture) execute(command *exec.Cmd) outcome {
	f.t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		f.t.Fatalf("%v: %v", command.Args, err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// run runs dowsefs.
func (f *fixture) run(args ...string) outcome {
	f.t.Helper()
	result := f.execute(f.command(binary, args...))
	if len(args) > 0 && args[0] == "mount" {
		f.adoptDaemons()
	}
	return result
}

// ok runs dowsefs, which must succeed, and returns its output.
func (f *fixture) ok(args ...string) string {
	f.t.Helper()
	result := f.run(args...)
	if result.code != 0 {
		f.t.Fatalf("dowsefs %q: exit code %d\n%s", args, result.code, result.stderr)
	}
	return result.stdout
}

// shell runs a script, which must succeed, with $SOURCE and $MNT set.
func (f *fixture) shell(script string) string {
	f.t.Helper()
	command := f.command("bash", "-euo", "pipefail", "-c", script)
	command.Env = append(command.Env, "SOURCE="+f.source, "MNT="+f.mnt, "DOWSEFS="+binary)
	result := f.execute(command)
	if result.code != 0 {
		f.t.Fatalf("exit code %d from\n%s\n%s%s", result.code, script, result.stdout, result.stderr)
	}
	return result.stdout
}

type status struct {
	State      string `json:"state"`
	Phase      string `json:"phase"`
	Error      string `json:"error"`
	Index      string `json:"index"`
	Files      int    `json:"files"`
	Folders    int    `json:"folders"`
	Pending    int    `json:"pending"`
	Skipped    int    `json:"skipped"`
	Problems   int    `json:"problems"`
	FilesRead  int    `json:"files_read"`
	Searches   int    `json:"searches"`
	MountPID   int    `json:"mount_pid"`
	IndexerPID int    `json:"indexer_pid"`
}

func (f *fixture) status() (s status) {
	f.t.Helper()
	check(f.t, json.Unmarshal([]byte(f.ok("status", "--json", f.mnt)), &s))
	return s
}

// in returns a path in the mount.
func (f *fixture) in(path string) string { return f.mnt + "/" + path }

// behind returns a path in the source.
func (f *fixture) behind(path string) string { return f.source + "/" + path }

// names returns the sorted listing of a folder.
func names(t *testing.T, folder string) []string {
	t.Helper()
	file, err := os.Open(folder)
	check(t, err)
	defer file.Close()
	list, err := file.Readdirnames(-1)
	check(t, err)
	slices.Sort(list)
	return list
}

// expect lists a search at the top of the mount.
func (f *fixture) expect(query string, want ...string) {
	f.t.Helper()
	check(f.t, f.lists(query, want...))
}

func (f *fixture) lists(query string, want ...string) error {
	f.t.Helper()
	if got := names(f.t, f.in(".search/"+query)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("the search %q lists %q, want %q", query, got, want)
	}
	return nil
}

// search returns the sorted paths that the command finds below a path.
func (f *fixture) search(below, query string) []string {
	f.t.Helper()
	result := f.run("search", "-0", below, "--", query)
	if result.code > 1 || result.complaint() != "" {
		f.t.Fatalf("search %q: exit code %d\n%s", query, result.code, result.stderr)
	}
	var paths []string
	for path := range strings.FieldsFuncSeq(result.stdout, func(r rune) bool { return r == 0 }) {
		paths = append(paths, strings.TrimPrefix(path, below+"/"))
	}
	slices.Sort(paths)
	return paths
}

// problems returns the paths in @problems.txt.
func (f *fixture) problems() (paths []string) {
	f.t.Helper()
	for line := range strings.Lines(textAt(f.t, f.in(".search/@problems.txt"))) {
		path, _, _ := strings.Cut(line, ": ")
		paths = append(paths, path)
	}
	return paths
}

// mounts returns what is mounted in the fixture, the latest first.
func (f *fixture) mounts() []*mountinfo.Info {
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(f.dir))
	slices.Reverse(mounts)
	return mounts
}

// adoptDaemons notes the processes behind the fixture's mounts.
func (f *fixture) adoptDaemons() {
	for _, mount := range f.mounts() {
		if mount.FSType == "fuse.dowsefs" {
			var s status
			_ = json.Unmarshal([]byte(f.execute(f.command(binary, "status", "--json", mount.Mountpoint)).stdout), &s)
			f.adopt(s.MountPID)
			f.adopt(s.IndexerPID)
		}
	}
}

// adopt makes the fixture end a process, by a handle that outlives its number.
func (f *fixture) adopt(pid int) {
	if process, err := os.FindProcess(pid); pid > 0 && err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.processes = append(f.processes, process)
	}
}

func (f *fixture) kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, process := range f.processes {
		_ = process.Kill()
	}
}

func (f *fixture) cleanUp() {
	for _, share := range f.shares {
		share.revive()
	}
	for _, mount := range f.mounts() {
		if mount.FSType != "fuse.dowsefs" {
			continue
		}
		if result := f.run("unmount", mount.Mountpoint); result.code != 0 {
			f.t.Errorf("unmounting after the test: %s", result.stderr)
		}
	}
	f.kill()
	for _, share := range slices.Backward(f.shares) {
		share.remove()
	}
	for _, mount := range f.mounts() {
		if unix.Unmount(mount.Mountpoint, unix.MNT_DETACH) != nil {
			_ = exec.Command("fusermount3", "-uz", mount.Mountpoint).Run()
		}
	}
	logs, _ := filepath.Glob(filepath.Join(f.dir, "state", "dowsefs", "*", "log"))
	for _, path := range logs {
		log, _ := os.ReadFile(path)
		if len(log) > 0 && (!f.mayLog || f.t.Failed() || bytes.Contains(log, []byte("DATA RACE"))) {
			f.t.Errorf("the mount logged:\n%s", log)
		}
	}
	if len(f.mounts()) > 0 {
		f.t.Errorf("something is still mounted in %s", f.dir)
		return
	}
	if os.RemoveAll(f.dir) != nil {
		_ = exec.Command("chmod", "-R", "u+rwx", f.dir).Run()
		if err := os.RemoveAll(f.dir); err != nil {
			f.t.Error(err)
		}
	}
}
