package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

const (
	// promptly is what a call may take that does not wait for the share, on a busy machine.
	promptly = 10 * time.Second
	// outage is how long a share hangs at most, so that a test that fails still ends.
	outage = 3 * promptly
)

// hungFile is a file on a share that takes requests and answers none. The kernel lets no signal end
// a process that waits for such a request.
type hungFile struct {
	fs.Inode
	// readsHang is false where only closing the file hangs.
	readsHang bool
	waiting   chan struct{}
	recovered chan struct{}
	recover   func()
}

func (f *hungFile) hang() {
	select {
	case f.waiting <- struct{}{}:
		<-f.recovered
	case <-f.recovered:
	}
}

func (f *hungFile) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_DIRECT_IO, 0
}

func (f *hungFile) Read(context.Context, fs.FileHandle, []byte, int64) (fuse.ReadResult, syscall.Errno) {
	if f.readsHang {
		f.hang()
	}
	return fuse.ReadResultData(nil), 0
}

func (f *hungFile) Flush(context.Context, fs.FileHandle) syscall.Errno {
	f.hang()
	return 0
}

// open mounts the share, and opens its file until the test ends.
func (f *hungFile) open(t *testing.T) *os.File {
	t.Helper()
	f.waiting = make(chan struct{})
	f.recovered = make(chan struct{})
	f.recover = sync.OnceFunc(func() { close(f.recovered) })
	dir := t.TempDir()
	root := new(fs.Inode)
	server, err := fs.Mount(dir, root, &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true},
		OnAdd: func(ctx context.Context) {
			root.AddChild("file", root.NewPersistentInode(ctx, f, fs.StableAttr{}), false)
		},
	})
	if err != nil {
		lacks(t, err)
	}
	t.Cleanup(func() { unmount(t, server) })
	file, err := os.Open(filepath.Join(dir, "file"))
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(outage, f.recover)
	t.Cleanup(func() {
		f.recover()
		file.Close()
	})
	return file
}

// unmount waits for the children that were stuck to let go of the share.
func unmount(t *testing.T, server *fuse.Server) {
	began := time.Now()
	for server.Unmount() != nil {
		if time.Since(began) > promptly {
			t.Error("the share is still in use")
			return
		}
	}
}

func lacks(t *testing.T, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	t.Skip(err)
}

func await[T any](t *testing.T, what string, result <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-result:
	case <-time.After(promptly):
		t.Fatalf("%s takes more than %v", what, promptly)
	}
	return value
}

func inBackground(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

// work is one of the ways to have a child read a file.
type work func(ctx context.Context, pool *Pool, file *os.File, output io.Writer) error

func parse(ctx context.Context, pool *Pool, file *os.File, output io.Writer) error {
	_, err := pool.Run(ctx, Job{File: file, Request: []byte("pid"), Silence: outage, Total: outage, Output: output})
	return err
}

// cat returns the work of a program that copies its file.
func cat(t *testing.T) work {
	t.Helper()
	path, err := exec.LookPath("cat")
	if err != nil {
		lacks(t, err)
	}
	if !CanRunPrograms() {
		t.Skip("the kernel has no Landlock")
	}
	return func(ctx context.Context, pool *Pool, file *os.File, output io.Writer) error {
		return pool.RunProgram(ctx, Program{Path: path, Args: []string{ProgramInput}, Limit: outage}, file, output)
	}
}

func eachWork(t *testing.T, test func(*testing.T, work)) {
	t.Run("parser", func(t *testing.T) { test(t, parse) })
	t.Run("program", func(t *testing.T) { test(t, cat(t)) })
}

// getStuck starts some calls on a hung share, and returns the last once all their children wait in
// the kernel.
func (b bench) getStuck(ctx context.Context, do work, calls int) (result <-chan error) {
	b.Helper()
	share := &hungFile{readsHang: true}
	file := share.open(b.T)
	// The calls end before their file is closed.
	var running sync.WaitGroup
	b.Cleanup(running.Wait)
	for range calls {
		running.Add(1)
		result = inBackground(func() error {
			defer running.Done()
			return do(ctx, b.pool, file, io.Discard)
		})
		await(b.T, "reaching the share", share.waiting)
	}
	return result
}

func TestACallOnAHungShareEndsWithItsContext(t *testing.T) {
	eachWork(t, func(t *testing.T, do work) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stuck := newBench(t).getStuck(ctx, do, 1)
		cancel()
		err := await(t, "the call", stuck)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestCloseEndsACallOnAHungShareAndAllowsNoOther(t *testing.T) {
	eachWork(t, func(t *testing.T, do work) {
		b := newBench(t)
		stuck := b.getStuck(t.Context(), do, 1)
		closed := make(chan struct{})
		go func() {
			b.pool.Close()
			close(closed)
		}()
		await(t, "closing", closed)
		err := await(t, "the call", stuck)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the call under way gives %v", err)
		}
		err = do(t.Context(), b.pool, b.file, io.Discard)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a later call gives %v", err)
		}
	})
}

func TestAHungShareKeepsNoOtherFileFromBeingRead(t *testing.T) {
	eachWork(t, func(t *testing.T, do work) {
		b := newBench(t)
		b.getStuck(t.Context(), do, 8)
		var text strings.Builder
		healthy := inBackground(func() error { return do(t.Context(), b.pool, b.file, &text) })
		err := await(t, "reading a healthy file", healthy)
		if err != nil || text.String() != content {
			t.Errorf("got %v, with %d bytes of output", err, text.Len())
		}
	})
}

func TestAShareThatHangsOnClosingIsNoFaultOfTheFile(t *testing.T) {
	const silence = 1500 * time.Millisecond
	b := newBench(t)
	share := new(hungFile)
	job := Job{File: share.open(t), Request: []byte("pid"), Silence: silence, Total: outage, Output: io.Discard}
	result := inBackground(func() error {
		_, err := b.pool.Run(t.Context(), job)
		return err
	})
	await(t, "reaching the share", share.waiting)
	time.AfterFunc(2*silence, share.recover)
	err := await(t, "the call", result)
	if err != nil {
		t.Errorf("got %v", err)
	}
}
