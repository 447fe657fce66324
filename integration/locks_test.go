package integration

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// lockKinds take or drop a lock on a whole file.
var lockKinds = map[string]func(file *os.File, kind int16, wait bool) error{
	"flock": func(file *os.File, kind int16, wait bool) error {
		how := map[int16]int{unix.F_RDLCK: unix.LOCK_SH, unix.F_WRLCK: unix.LOCK_EX, unix.F_UNLCK: unix.LOCK_UN}[kind]
		if !wait {
			how |= unix.LOCK_NB
		}
		return unix.Flock(int(file.Fd()), how)
	},
	"fcntl": func(file *os.File, kind int16, wait bool) error {
		command := unix.F_SETLK
		if wait {
			command = unix.F_SETLKW
		}
		return unix.FcntlFlock(file.Fd(), command, &unix.Flock_t{Type: kind})
	},
}

func TestLocksHoldBetweenTheMountAndTheSource(t *testing.T) {
	t.Parallel()
	held := unix.EAGAIN
	if !sourceHas(advisoryLocks) {
		held = unix.EACCES
	}
	onEachMirror(t, files{"flock": "", "fcntl": ""}, func(t *testing.T, f *fixture) {
		for name, lock := range lockKinds {
			in, behind := openUntilEnd(t, f.in(name), os.O_RDWR), openUntilEnd(t, f.behind(name), os.O_RDWR)
			for _, pair := range [][2]*os.File{{in, behind}, {behind, in}} {
				holder, other := pair[0], pair[1]
				check(t, lock(holder, unix.F_RDLCK, false))
				check(t, lock(other, unix.F_RDLCK, false))
				check(t, lock(other, unix.F_UNLCK, false))
				check(t, lock(holder, unix.F_WRLCK, false))
				granted := make(chan error, 1)
				wantErrno(t, name+" on "+other.Name(), lock(other, unix.F_RDLCK, false), held)
				go func() {
					err := lock(other, unix.F_WRLCK, true)
					for errors.Is(err, unix.EINTR) {
						err = lock(other, unix.F_WRLCK, true)
					}
					granted <- err
				}()
				check(t, lock(holder, unix.F_UNLCK, false))
				check(t, <-granted)
				wantErrno(t, name+" on "+holder.Name(), lock(holder, unix.F_RDLCK, false), held)
				check(t, lock(other, unix.F_UNLCK, false))
			}
			check(t, lock(in, unix.F_WRLCK, false))
			check(t, in.Close())
			eventually(t, func() error { return lock(behind, unix.F_WRLCK, false) })
		}
	})
}

func TestASignalEndsTheWaitForALock(t *testing.T) {
	t.Parallel()
	needPrograms(t, "flock")
	onEachMirror(t, files{"file": ""}, func(t *testing.T, f *fixture) {
		check(t, lockKinds["flock"](openUntilEnd(t, f.behind("file"), os.O_RDWR), unix.F_WRLCK, false))
		// flock(1) times out by a signal to itself.
		if result := f.execute(f.command("flock", "-w", "0.1", "-E", "42", f.in("file"), "true")); result.code != 42 {
			t.Errorf("want a time-out, got %+v", result)
		}
	})
}

func TestLocksHoldBetweenProcessesThatShareAnOpenFile(t *testing.T) {
	t.Parallel()
	needPrograms(t, "perl")
	// F_SETLK is 6, and the record asks for a write lock on all of the file.
	const tryLock = `open F, "+<&=3" or die; $record = pack "s x30", 1; print fcntl(F, 6, $record) ? "granted" : "held"`
	onEachMirror(t, files{"file": ""}, func(t *testing.T, f *fixture) {
		file := openUntilEnd(t, f.in("file"), os.O_RDWR)
		check(t, lockKinds["fcntl"](file, unix.F_WRLCK, false))
		for range 2 { // the end of the first child must not drop the parent's lock
			child := f.command("perl", "-e", tryLock)
			child.ExtraFiles = []*os.File{file}
			wantList(t, []string{f.execute(child).stdout}, "held")
		}
	})
}
