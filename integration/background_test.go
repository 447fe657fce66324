package integration

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func TestPauseHoldsTheBacklogButNotWritesThroughTheMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	f.mayLog = true
	f.ok("pause", f.mnt)
	backlog := foxNotes("backlog", 20, 5)
	backlog.write(t, f.source)
	for round, name := range []string{"first", "second"} {
		wantRefusal(t, f.run("wait", "--rescan", "--timeout", "200ms", f.mnt), "timed out")
		files{name: "badger " + name}.write(t, f.mnt)
		h := f.awaitHealth(func(h health) bool { return h.State == "paused" })
		wantMention(t, h.Reason, "dowsefs resume")
		wantMention(t, f.run("search", f.mnt, "badger").stdout, f.in(name))
		f.expect("fox", "@incomplete.txt")
		if round == 0 {
			killProcesses(t, h.IndexerPID)
		}
	}
	f.ok("resume", f.mnt)
	f.wantTrueIndex()
	f.wantFound("fox", backlog)
	f.awaitHealth(func(h health) bool { return h.State == "idle" })
	f.unmount()
	wantRefusal(t, f.run("pause", f.source), "nothing to pause")
}

func TestOnlyTheOwnerMayPauseResumeOrVerify(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mounted(t, files{"a": "fox"}, "--allow-other")
	other := account{f, userA}
	wantRefusal(t, other.run("pause", f.mnt), "only the user who mounted it")
	wantRefusal(t, other.run("verify", f.mnt), "only the user who mounted it")
	wantList(t, []string{f.status().State}, "idle")
	f.ok("pause", f.mnt)
	wantRefusal(t, other.run("resume", f.mnt), "only the user who mounted it")
	wantList(t, []string{f.status().State}, "paused")
}

func TestEveryThreadOfTheIndexerRunsAtLowPriority(t *testing.T) {
	t.Parallel()
	const ioProcess, bestEffortLast = 1, 2<<13 | 7
	s := mounted(t, foxNotes("notes", 50, 50)).status()
	niceness := func(id int) int {
		inverse, err := unix.Getpriority(unix.PRIO_PROCESS, id)
		check(t, err)
		return 20 - inverse
	}
	for _, thread := range names(t, fmt.Sprintf("/proc/%d/task", s.IndexerPID)) {
		id, err := strconv.Atoi(thread)
		check(t, err)
		if io, _, _ := unix.Syscall(unix.SYS_IOPRIO_GET, ioProcess, uintptr(id), 0); niceness(id) < 10 || io != bestEffortLast {
			t.Errorf("thread %d has niceness %d and I/O priority %#x", id, niceness(id), io)
		}
	}
	if mount, ours := niceness(s.MountPID), niceness(os.Getpid()); mount != ours {
		t.Errorf("the mount has niceness %d, and was started with %d", mount, ours)
	}
}

// gatedFile is a file whose reading is up to the test.
type gatedFile struct {
	fs.MemRegularFile
	gate func(context.Context) syscall.Errno
}

func (g *gatedFile) Read(ctx context.Context, handle fs.FileHandle, dest []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	if errno := g.gate(ctx); errno != 0 {
		return nil, errno
	}
	return g.MemRegularFile.Read(ctx, handle, dest, offset)
}

// gatedSource returns a fixture whose source asks gate before each read of a file.
func gatedSource(t *testing.T, count int, gate func(ctx context.Context, number int) syscall.Errno) (*fixture, files) {
	t.Helper()
	needFUSE(t)
	f, root, tree := newFixture(t, nil), &fs.Inode{}, files{}
	_, err := fs.Mount(f.source, root, &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true},
		OnAdd: func(ctx context.Context) {
			for i := range count {
				name, file := fmt.Sprintf("%03d.txt", i), &gatedFile{gate: func(ctx context.Context) syscall.Errno { return gate(ctx, i) }}
				tree[name] = "fox " + name
				file.Data, file.Attr = []byte(tree[name]), fuse.Attr{Mode: 0o644, Nlink: 1, Mtime: 1e9, Ctime: 1e9}
				root.AddChild(name, root.NewPersistentInode(ctx, file, fs.StableAttr{}), false)
			}
		},
	})
	check(t, err)
	return f, tree
}

func TestAFolderHalfReadIsFinishedAfterAStopWithoutRepeatingWork(t *testing.T) {
	t.Parallel()
	const count, half = 40, 20
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			var reads atomic.Int32
			held, release := context.WithCancel(t.Context())
			defer release()
			f, tree := gatedSource(t, count, func(context.Context, int) syscall.Errno {
				if reads.Add(1) > half {
					<-held.Done()
				}
				return 0
			})
			var stderr bytes.Buffer
			run := f.command(binary, "index", f.source)
			run.Stderr = &stderr
			check(t, run.Start())
			f.adopt(run.Process.Pid)
			var h health
			eventually(t, func() error {
				if reads.Load() <= half {
					return fmt.Errorf("only %d files were read", reads.Load())
				}
				if h = f.healthOf(f.source); h.Pending != count-half {
					return fmt.Errorf("status: %+v", h)
				}
				return nil
			})
			f.adopt(h.IndexerPID)
			check(t, run.Process.Signal(signal))
			if signal == syscall.SIGKILL {
				_ = processWithID(t, h.IndexerPID).Kill()
			} else {
				eventually(t, func() error {
					if _, err := os.Stat(h.Index + "/control"); err == nil {
						return fmt.Errorf("%v is still serving", run.Args)
					}
					return nil
				})
			}
			release()
			if _ = run.Wait(); signal == syscall.SIGINT {
				wantRefusal(t, outcome{"", stderr.String(), run.ProcessState.ExitCode()}, "interrupted", "kept")
			}
			f.mount()
			f.wantTrueIndex()
			f.wantFound("fox", tree)
			if read := f.status().FilesRead; read > count-half {
				t.Errorf("%d files were left, and %d were read", count-half, read)
			}
		})
	}
}

func TestAReadFaultIsOneFilesProblemUntilItClears(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	f, tree := gatedSource(t, 3, func(_ context.Context, number int) syscall.Errno {
		if number == 1 && !mended.Load() {
			return syscall.EIO
		}
		return 0
	})
	f.mount()
	wantMention(t, f.run("search", f.mnt, "fox").stdout, "000.txt", "002.txt")
	wantMention(t, textAt(t, f.in(".search/@problems.txt")), "001.txt", "input/output error")
	if s := f.status(); s.Problems != 1 || s.State != "idle" {
		t.Errorf("status: %+v", s)
	}
	mended.Store(true)
	f.ok("wait", "--rescan", f.mnt)
	f.wantFound("fox", tree)
	if s := f.status(); s.Problems != 0 {
		t.Errorf("status: %+v", s)
	}
}
