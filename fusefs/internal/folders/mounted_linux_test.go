package folders

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/mounting"
	"dowsefs/query"
	"dowsefs/walker"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that ", what)
		}
	}
}

// idleIndex finds nothing.
type idleIndex struct{ Index }

func (idleIndex) Changed(walker.Change)                      {}
func (idleIndex) Generation() uint64                         { return 0 }
func (idleIndex) Search(query.Request) (query.Result, error) { return query.Result{}, nil }

// layerWith returns one above a source that holds the file "hit".
func layerWith(t *testing.T, index Index) *searchLayer {
	t.Helper()
	dir, err := os.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, dir.Close()) })
	check(t, os.WriteFile(filepath.Join(dir.Name(), "hit"), nil, 0o644))
	m, err := mirror.New(walker.NewSource(dir, walker.Own{}), index, mirror.Options{SearchDir: ".search"})
	check(t, err)
	return newSearchLayer(m, index, Options{SearchDir: ".search"})
}

// mountWith serves such a layer, and returns its search folder.
func mountWith(t *testing.T, index Index) (*searchLayer, string) {
	t.Helper()
	if err := mounting.Available(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	layer, mountpoint := layerWith(t, index), t.TempDir()
	server, err := mounting.Attach(layer, mountpoint, mounting.Options{Name: "test"})
	check(t, err)
	served := calls.Start(server.Serve)
	t.Cleanup(func() {
		check(t, mounting.Unmount(mountpoint, true))
		<-served
	})
	return layer, filepath.Join(mountpoint, ".search")
}

// slowIndex finds "hit": at once, but for the query "slow" only when finish is closed.
type slowIndex struct {
	idleIndex
	finish  chan struct{}
	running atomic.Int32
}

func (ix *slowIndex) SearchContext(ctx context.Context, request query.Request) (query.Result, error) {
	if request.Text == "slow" {
		ix.running.Add(1)
		defer ix.running.Add(-1)
		select {
		case <-ix.finish:
		case <-ctx.Done():
			return query.Result{}, ctx.Err()
		}
	}
	return query.Result{Hits: []query.Hit{{Path: "hit"}}}, nil
}

// startSlowSearch returns when a script waits for the query "slow", whose folder it has as $0.
func startSlowSearch(t *testing.T, script string) (ix *slowIndex, program *exec.Cmd, searchFolder string) {
	t.Helper()
	ix = &slowIndex{finish: make(chan struct{})}
	_, searchFolder = mountWith(t, ix)
	program = exec.CommandContext(t.Context(), "bash", "-c", script, searchFolder+"/slow")
	program.Stdout = &strings.Builder{}
	check(t, program.Start())
	eventually(t, "the search runs", func() bool { return ix.running.Load() == 1 })
	return ix, program, searchFolder
}

func TestASearchEndsWithItsCaller(t *testing.T) {
	for _, c := range []struct {
		script string
		signal unix.Signal
	}{
		{`exec ls "$0"`, unix.SIGINT},
		{`exec ls "$0"`, unix.SIGHUP},
		{`exec stat "$0/hit"`, unix.SIGKILL},
		{`trap exit INT; echo "$0"/*`, unix.SIGINT},
	} {
		t.Run(fmt.Sprint(c.signal), func(t *testing.T) {
			if signal.Ignored(c.signal) { // as under nohup; the program must not inherit that
				signal.Notify(make(chan os.Signal, 1), c.signal)
			}
			ix, program, searchFolder := startSlowSearch(t, c.script)
			check(t, program.Process.Signal(c.signal))
			eventually(t, "the search ends", func() bool { return ix.running.Load() == 0 })
			_ = program.Wait() // how it ends is its own affair
			reason, err := exec.Command("cat", searchFolder+"/"+errorFile).Output()
			if err != nil || len(reason) > 0 {
				t.Errorf("the search counts as failed: %q, %v", reason, err)
			}
		})
	}
}

// trapping lists the folder in the very process that handles the signals.
const trapping = `trap : ALRM CHLD URG WINCH HUP; cd "$0"; echo *`

// disturb sends harmless signals, for long enough that the mount sees them.
func disturb(t *testing.T, program *exec.Cmd) {
	t.Helper()
	for _, signal := range []unix.Signal{unix.SIGALRM, unix.SIGCHLD, unix.SIGURG, unix.SIGWINCH, unix.SIGHUP} {
		check(t, program.Process.Signal(signal))
		time.Sleep(2 * calls.SignalPollTime)
	}
}

func TestHarmlessSignalsDoNotFailASearch(t *testing.T) {
	ix, program, _ := startSlowSearch(t, trapping)
	disturb(t, program)
	close(ix.finish)
	check(t, program.Wait())
	if listed := fmt.Sprint(program.Stdout); listed != "hit\n" {
		t.Errorf("it listed %q", listed)
	}
}

func TestACallerCanBeEndedAfterHarmlessSignals(t *testing.T) {
	ix, program, _ := startSlowSearch(t, trapping)
	disturb(t, program)
	check(t, program.Process.Kill())
	eventually(t, "the search ends", func() bool { return ix.running.Load() == 0 })
	_ = program.Wait() // it was killed
}

func TestASlowSearchHoldsUpNoOther(t *testing.T) {
	ix, program, searchFolder := startSlowSearch(t, `exec ls "$0"`)
	listed, err := exec.CommandContext(t.Context(), "timeout", "60", "ls", searchFolder+"/quick").Output()
	if err != nil || string(listed) != "hit\n" {
		t.Errorf("another search listed %q: %v", listed, err)
	}
	close(ix.finish)
	check(t, program.Wait())
}

func TestTheKernelIsMadeToForgetOldQueriesButNoWorkingFolder(t *testing.T) {
	layer, searchFolder := mountWith(t, &slowIndex{})
	script := `cd "$0/mine"; for ((i = 0; i < $1; i++)); do test -d "$0/q$i"; done; env pwd -P`
	program := exec.Command("bash", "-ec", script, searchFolder, fmt.Sprint(mostVirtuals*3/2+100))
	output, err := program.CombinedOutput()
	if err != nil || string(output) != searchFolder+"/mine\n" {
		t.Errorf("the working folder is %q: %v", output, err)
	}
	eventually(t, "the nodes are within their bound", func() bool {
		layer.mu.Lock()
		defer layer.mu.Unlock()
		return len(layer.virtuals) <= mostVirtuals
	})
}
