package supervisor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// IndexerCommand is the argument that makes the program call [RunIndexer].
const IndexerCommand = "--indexer"

// The descriptors that an indexer inherits. Its setup comes on standard input.
const (
	sourceFD = 3 + iota
	indexFD  // of an ephemeral index: a stand-in, until the folder comes through the door
	doorFD
)

// setup is what an indexer is told.
type setup struct {
	Own     walker.Own
	Options index.Options
}

// Self returns a command that runs this very program, even if its file is gone, as
// it is after go run.
func Self(args ...string) *exec.Cmd {
	command := exec.Command("/proc/self/exe", args...)
	command.Args[0] = "dowsefs"
	return command
}

// RunIndexer is the life of the indexer process. The errors of the index go to its parent.
func RunIndexer() error {
	unix.Umask(0o077)
	life, end := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer end()
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	unix.CloseOnExec(sourceFD)
	unix.CloseOnExec(indexFD)
	var s setup
	if err := gob.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return fmt.Errorf("%s is for dowsefs's own use: %w", IndexerCommand, err)
	}
	if !s.Options.Passive {
		lowerPriority()
		// Behind busy readers and feeders, each step of a search would wait 10 ms for the
		// runtime to preempt one. The kernel lets a thread in at once.
		runtime.GOMAXPROCS(2*runtime.GOMAXPROCS(0) + 3)
		// The heap is mostly buffers without pointers, so a collection is cheap, and spare memory is not.
		debug.SetGCPercent(50)
	}
	socket, err := adoptSocket(doorFD)
	if err != nil {
		return err
	}
	parent := door{socket}
	open := sync.OnceValues(func() (*index.Index, error) {
		// By its path, the index folder might lie behind our own mount.
		return index.Open(walker.ProcPath(indexFD), walker.NewSource(os.NewFile(sourceFD, "source"), s.Own), s.Options)
	})
	go func() {
		attend(life, parent, open)
		end()
		// A parent that is dead cannot kill an indexer that hangs.
		time.Sleep(2 * closingTime)
		_ = unix.Kill(os.Getpid(), unix.SIGKILL)
	}()
	ix, err := open()
	if err == nil {
		select {
		case <-life.Done():
		case <-ix.Failed():
		}
		err = ix.Close()
	}
	if err := parent.sayLastWord(err); err != nil {
		_ = unix.Flock(indexFD, unix.LOCK_UN) // in the dead parent's place
	}
	return os.Stderr.Close() // it may be a pipe that somebody reads to its end
}

// attend takes what comes through the door, until the parent hangs up.
func attend(life context.Context, parent door, open func() (*index.Index, error)) {
	for {
		brings, fd, err := parent.receive()
		switch {
		case err != nil:
		case brings == bringsIndexFolder:
			err = errors.Join(unix.Dup3(fd, indexFD, unix.O_CLOEXEC), unix.Close(fd))
		default:
			go serveOnceOpen(life, fd, open)
		}
		if err != nil {
			return
		}
	}
}

func serveOnceOpen(life context.Context, fd int, open func() (*index.Index, error)) {
	conn, err := adoptSocket(fd)
	if err != nil {
		return
	}
	defer conn.Close()
	if ix, err := open(); err == nil {
		serverOf(ix).ServeMount(life, conn)
	}
}

// serverOf says what each call does to an index.
func serverOf(ix *index.Index) control.Server {
	type nothing = control.Nothing
	atOnce, cancel := context.WithCancel(context.Background())
	cancel()
	return control.Server{Generation: func() uint64 { return ix.Generation(atOnce, 0) }, Handlers: []control.Handler{
		control.Usage.By(ix.Usage),
		control.Verify.By(ix.Verify),
		control.Search.By(func(ctx context.Context, request query.Request) (control.Found, error) {
			result, err := ix.Search(ctx, request)
			if refusal, refused := errors.AsType[*query.Error](err); refused {
				return control.Found{Refusal: refusal}, nil
			}
			return control.Found{Result: result}, err
		}),
		control.Status.By(func(ctx context.Context, caller query.Caller) (control.Health, error) {
			status, err := ix.Status(ctx, caller)
			return control.Health{Status: status}, err
		}),
		control.Problems.By(func(_ context.Context, request query.Request) ([]index.Problem, error) {
			return ix.Problems(request.Caller, request.Scope), nil
		}),
		control.Why.By(func(_ context.Context, request query.Request) (string, error) {
			return ix.Why(request.Caller, request.Scope)
		}),
		control.WaitBeforeOCR.By(func(ctx context.Context, _ nothing) (nothing, error) { return nothing{}, ix.WaitBeforeOCR(ctx) }),
		control.Wait.By(func(ctx context.Context, rescan bool) (nothing, error) {
			if rescan {
				ix.Rescan()
			}
			return nothing{}, ix.Wait(ctx)
		}),
		control.Pause.By(func(_ context.Context, paused bool) (nothing, error) {
			ix.Pause(paused)
			return nothing{}, nil
		}),
		control.Forget.By(func(_ context.Context, path string) (nothing, error) { return nothing{}, ix.Forget(path) }),
		control.Promote.By(func(_ context.Context, request control.Promotion) (nothing, error) {
			return nothing{}, ix.Deepen(request.Path, request.Mode)
		}),
		control.Unpack.By(func(ctx context.Context, request control.PartRequest) (control.Unpacked, error) {
			return unpacked(ix.Unpack(ctx, request.Caller, request.Path, request.Part))
		}),
		control.Apply.By(func(_ context.Context, changes []walker.Change) (nothing, error) {
			ix.Apply(changes)
			return nothing{}, nil
		}),
		control.LetGo.By(func(ctx context.Context, path string) (bool, error) { return ix.LetGo(ctx, path), nil }),
		control.TakeBack.By(func(_ context.Context, path string) (nothing, error) {
			ix.TakeBack(path)
			return nothing{}, nil
		}),
		control.Behind.By(func(ctx context.Context, _ nothing) ([]string, error) { return ix.Behind(ctx), nil }),
		control.Generation.By(func(ctx context.Context, seen uint64) (uint64, error) {
			ctx, cancel := context.WithTimeout(ctx, 2*tick)
			defer cancel()
			return ix.Generation(ctx, seen), nil
		}),
		control.Persist.By(func(context.Context, nothing) (nothing, error) {
			return nothing{}, ix.Persist(walker.ProcPath(indexFD))
		}),
	}}
}

func unpacked(path string, err error) (control.Unpacked, error) {
	switch {
	case errors.Is(err, index.ErrPartGone), errors.Is(err, fs.ErrNotExist):
		return control.Unpacked{Errno: unix.ESTALE, Reason: err.Error()}, nil
	case errors.Is(err, index.ErrPartTooLarge):
		return control.Unpacked{Errno: unix.EFBIG, Reason: err.Error()}, nil
	}
	return control.Unpacked{Path: path}, err
}
