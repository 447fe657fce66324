package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Handler does a job in a child, and returns its reply.
type Handler func(request []byte, file *File, output io.Writer) (reply []byte)

// Serve is the whole life of a child or the spawner, and returns at once in any other process.
// If a prepared child is wanted, prepare runs first, with a folder for its cache or "".
func Serve(prepare func(cache string) error, handle Handler) {
	if len(os.Args) == 0 || os.Args[0] != childName && os.Args[0] != spawnerName {
		return
	}
	// A service manager signals every process. The parent ends this one in good order.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	_ = os.WriteFile("/proc/self/comm", []byte(os.Args[0]), 0)
	if os.Args[0] == spawnerName {
		serveSpawns()
	}
	// A child dies with its parent. That is set on one thread, which must be the one to start a program.
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0) // fails only for a bad signal
	if len(os.Args) > 3 && os.Args[1] == programArgument {
		fmt.Fprintln(os.Stderr, becomeProgram(os.Args[2], os.Args[3:]))
		os.Exit(1)
	}
	var err error
	if slices.Contains(os.Args, preparedArgument) {
		cache := fmt.Sprint("/proc/self/fd/", extraFD)
		if info, err := os.Stat(cache); err != nil || !info.IsDir() {
			cache = ""
		}
		err = prepare(cache)
	}
	if err == nil {
		err = lockIn()
	}
	if err != nil {
		say(readyPacket, []byte(err.Error()))
		os.Exit(1)
	}
	say(readyPacket, nil)
	buffer := make([]byte, packetSize)
	for {
		serveOne(buffer, handle)
	}
}

func serveOne(buffer []byte, handle Handler) {
	const mostKept = 384 << 20
	request, fds := listen(buffer)
	file := &File{fd: fds[0]}
	stop := file.showProgress()
	reply := handle(request, file, output{})
	file.close()
	stop()
	// What one file made the heap grow to would count against the next one's limit.
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(held)
	if held[0].Value.Uint64() > mostKept {
		say(lastPacket, reply)
		os.Exit(0)
	}
	say(replyPacket, reply)
}

func say(kind byte, content []byte) {
	for {
		_, err := unix.Writev(socketFD, [][]byte{{kind}, content})
		if err == nil {
			return
		}
		if !errors.Is(err, unix.EINTR) {
			os.Exit(0) // the parent has gone
		}
	}
}

type output struct{}

func (output) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, packetSize-1) {
		say(outputPacket, piece)
	}
	return len(p), nil
}

// File is the file of a job, as its child has it.
type File struct {
	fd int
	// Fault is the last failure of the disk or share, which a parser would take for
	// damage in the file.
	Fault syscall.Errno
	// calls is odd during a call that may wait for the share.
	calls atomic.Uint64
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	f.calls.Add(1)
	defer f.calls.Add(1)
	for done := 0; done < len(p); {
		n, err := unix.Pread(f.fd, p[done:], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			if offset >= 0 {
				errors.As(err, &f.Fault)
			}
			return done, err
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return len(p), nil
}

func (f *File) close() {
	f.calls.Add(1)
	defer f.calls.Add(1)
	_ = unix.Close(f.fd)
}

// showProgress tells the parent that the file is being read, even if the share is
// slow or what it holds gives no output.
func (f *File) showProgress() (stop func()) {
	ticker, done := time.NewTicker(time.Second), make(chan struct{})
	go func() {
		for seen := uint64(0); ; {
			select {
			case done <- struct{}{}:
				return
			case <-ticker.C:
			}
			if calls := f.calls.Load(); calls != seen || calls%2 == 1 {
				seen = calls
				say(outputPacket, nil)
			}
		}
	}()
	return func() {
		ticker.Stop()
		<-done
	}
}
