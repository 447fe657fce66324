package integration

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

func processWithID(t *testing.T, pid int) *os.Process {
	t.Helper()
	if pid <= 0 {
		t.Fatalf("the status names process %d", pid)
	}
	process, err := os.FindProcess(pid)
	check(t, err)
	return process
}

// stillRunning counts a zombie as gone: in a container nobody may reap it.
func stillRunning(pids ...int) error {
	for _, pid := range pids {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil && !bytes.Contains(stat, []byte(") Z ")) {
			return fmt.Errorf("process %d still runs", pid)
		}
	}
	return nil
}

func TestEveryWayOfEndingAMountClosesTheIndex(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"unmount", "umount", "SIGINT", "SIGTERM"} {
		for _, foreground := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,foreground=%v", way, foreground), func(t *testing.T) {
				t.Parallel()
				needFUSE(t)
				f := newFixture(t, files{"a": "fox"})
				exited := func() error { return nil }
				if foreground {
					exited = f.mountInForeground()
				} else {
					f.mount()
				}
				s := f.status()
				files{"b": "fox too"}.write(t, f.mnt)
				f.expect("fox", "a", "b")
				switch way {
				case "unmount":
					f.unmount()
					check(t, stillRunning(s.MountPID, s.IndexerPID))
				case "umount":
					f.shell(`if [ "$UID" = 0 ]; then umount "$MNT"; else fusermount3 -u "$MNT"; fi`)
				case "SIGINT":
					// Ctrl-C reaches the whole process group.
					check(t, syscall.Kill(-s.MountPID, syscall.SIGINT))
				case "SIGTERM":
					check(t, processWithID(t, s.MountPID).Signal(syscall.SIGTERM))
				}
				check(t, exited())
				eventually(t, func() error { return stillRunning(s.MountPID, s.IndexerPID) })
				if len(f.mounts()) > 0 {
					t.Fatal("it is still mounted")
				}
				f.mount()
				f.expect("fox", "a", "b")
				if read := f.status().FilesRead; read != 0 {
					t.Errorf("the next start read %d files", read)
				}
			})
		}
	}
}

func (f *fixture) mountInForeground() (exited func() error) {
	f.t.Helper()
	var log bytes.Buffer
	command := f.command(binary, "mount", "--foreground", f.source, f.mnt)
	command.Stderr, command.SysProcAttr.Setpgid = &log, true
	check(f.t, command.Start())
	f.adopt(command.Process.Pid)
	eventually(f.t, func() error {
		if len(f.mounts()) == 0 {
			return errors.New("nothing is mounted")
		}
		return nil
	})
	f.ok("wait", f.mnt)
	f.adoptDaemons()
	if pid := f.status().MountPID; pid != command.Process.Pid {
		f.t.Fatalf("process %d serves the mount, not %d", pid, command.Process.Pid)
	}
	return func() error {
		if err := command.Wait(); err != nil || log.Len() > 0 {
			return errors.Join(err, fmt.Errorf("the mount logged %q", log.String()))
		}
		return nil
	}
}

func TestAKilledIndexerIsRestartedAndMissesNothing(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "b": "fox"})
	f.mayLog = true
	first := f.status().IndexerPID
	check(t, processWithID(t, first).Kill())
	f.shell(`echo fox >mnt/c; rm mnt/a`)
	f.ok("wait", f.mnt)
	f.adoptDaemons()
	f.expect("fox", "b", "c")
	if s := f.status(); s.IndexerPID == first || s.State != "idle" {
		t.Errorf("status: %+v", s)
	}
}

func TestAKilledMountLeavesNoIndexerAndCanBeMountedAgain(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	f.mayLog = true
	s := f.status()
	check(t, processWithID(t, s.MountPID).Kill())
	eventually(t, func() error { return stillRunning(s.MountPID, s.IndexerPID) })
	f.mount()
	f.expect("fox", "a")
}
