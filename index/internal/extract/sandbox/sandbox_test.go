package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var cached string

func TestMain(m *testing.M) {
	Serve(func(cache string) error {
		content, _ := os.ReadFile(cache + "/engine")
		if cached = string(content); cached == "broken" {
			return errors.New("the engine is broken")
		}
		return nil
	}, misbehave)
	os.Exit(m.Run())
}

// misbehave does what a parser might that is wrong, or has been taken over.
func misbehave(request []byte, file *File, output io.Writer) []byte {
	verb, operand, _ := strings.Cut(string(request), " ")
	_, _ = io.Copy(output, io.NewSectionReader(file, 0, 1<<20))
	var err error
	switch verb {
	case "pid":
		return fmt.Append(nil, os.Getpid())
	case "cached":
		return []byte(cached)
	case "spin":
		for {
			runtime.Gosched()
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "babble":
		for {
			_, _ = output.Write([]byte{' '})
		}
	case "crash":
		go panic("a parser's fault")
		time.Sleep(time.Hour)
	case "allocate":
		_, err = unix.Mmap(-1, 0, maxMemory*shadowFactor, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	case "open":
		_, err = os.ReadFile(operand)
	case "remove":
		err = os.Remove(operand)
	case "chmod":
		err = unix.Fchmod(file.fd, 0)
	case "socket":
		_, err = unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	case "signal":
		parent, _ := strconv.Atoi(operand)
		err = unix.Kill(parent, 0)
	case "signal-thread":
		parent, _ := strconv.Atoi(operand)
		err = unix.Tgkill(parent, parent, 0)
	case "fork":
		_, err = syscall.ForkExec("/proc/self/exe", nil, nil)
	}
	return fmt.Append(nil, err)
}

type bench struct {
	*testing.T
	pool *Pool
	file *os.File
}

var content = strings.Repeat("some text ", 20_000)

func newBench(t *testing.T) bench {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	b := bench{t, NewPool(dir), file}
	t.Cleanup(func() {
		b.pool.Close()
		file.Close()
	})
	return b
}

func (b bench) run(ctx context.Context, request string, prepared bool) (reply, output string, err error) {
	var text strings.Builder
	answer, err := b.pool.Run(ctx, Job{
		File: b.file, Request: []byte(request), Prepared: prepared, Silence: 300 * time.Millisecond, Total: 600 * time.Millisecond, Output: &text,
	})
	return string(answer), text.String(), err
}

func (b bench) ask(request string) string {
	b.Helper()
	reply, output, err := b.run(b.Context(), request, false)
	if err != nil || output != content {
		b.Fatalf("%s: %v, with %d bytes of output", request, err, len(output))
	}
	return reply
}

func TestAChildHasItsFileAndNothingElse(t *testing.T) {
	leaked, err := unix.Open(t.TempDir(), unix.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(leaked)
	b := newBench(t)
	for _, request := range []string{"open " + b.file.Name(), "remove " + b.file.Name(), "chmod", "socket", fmt.Sprint("signal ", os.Getpid()), fmt.Sprint("signal-thread ", os.Getpid()), "fork"} {
		if reply := b.ask(request); !strings.Contains(reply, syscall.EPERM.Error()) {
			t.Errorf("%s gives %q", request, reply)
		}
	}
	if reply := b.ask("allocate"); reply != syscall.ENOMEM.Error() {
		t.Errorf("allocating past the limit gives %q", reply)
	}
	open, _ := filepath.Glob("/proc/" + b.ask("pid") + "/fd/*")
	if len(open) == 0 {
		t.Fatal("the child's descriptors cannot be seen")
	}
	for _, link := range open {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, "/") && target != os.DevNull {
			t.Errorf("an idle child has %s open", target)
		}
	}
}

func TestAHangOrCrashCostsOneJobAndKeepsItsOutput(t *testing.T) {
	b := newBench(t)
	for request, want := range map[string]error{"spin": ErrHung, "sleep": ErrHung, "babble": ErrHung, "crash": ErrCrashed} {
		pid := b.ask("pid")
		if _, output, err := b.run(t.Context(), request, false); !errors.Is(err, want) || !strings.HasPrefix(output, content) {
			t.Errorf("%s gives %v and %d bytes, want %v", request, err, len(output), want)
		}
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("the child outlives %s", request)
		}
	}
}

func TestAChildIsKeptAndItsDeathWhileIdleCostsNothing(t *testing.T) {
	b := newBench(t)
	pid := b.ask("pid")
	if again := b.ask("pid"); again != pid {
		t.Errorf("the second job ran in process %s, the first in %s", again, pid)
	}
	c := b.pool.idle[0]
	if err := c.Kill(); err != nil {
		t.Fatal(err)
	}
	if <-c.exited; b.ask("pid") == pid {
		t.Error("a dead child answered")
	}
}

func TestPreparation(t *testing.T) {
	b := newBench(t)
	b.ask("pid")
	for _, engine := range []string{"broken", "warm"} {
		if err := os.WriteFile(filepath.Join(b.pool.cache, "engine"), []byte(engine), 0o600); err != nil {
			t.Fatal(err)
		}
		reply, _, err := b.run(t.Context(), "cached", true)
		if engine == "broken" && (!errors.Is(err, ErrStart) || !strings.Contains(err.Error(), "is broken")) || engine == "warm" && reply != engine {
			t.Errorf("a %s engine gives %q, %v", engine, reply, err)
		}
	}
	if len(b.pool.idle) != 1 {
		t.Errorf("%d children are idle after one job at a time", len(b.pool.idle))
	}
}

func TestStoppingIsNoFaultOfTheFile(t *testing.T) {
	b := newBench(t)
	b.ask("pid")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := b.run(ctx, "sleep", false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheSpawnerIsReplacedWhenItDies(t *testing.T) {
	b := newBench(t)
	pid := b.ask("pid")
	idle := b.pool.idle[0]
	if err := b.pool.spawner.current.Load().Kill(); err != nil {
		t.Fatal(err)
	}
	await(t, "the end of its child", idle.exited)
	if b.ask("pid") == pid {
		t.Error("a dead child answered")
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	b := newBench(t)
	pids := []string{b.ask("pid"), strconv.Itoa(b.pool.spawner.current.Load().Pid)}
	b.pool.Close()
	for _, pid := range pids {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s outlives the pool", pid)
		}
	}
}
