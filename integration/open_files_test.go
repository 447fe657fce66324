package integration

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func writeTo(t *testing.T, file *os.File, text string) {
	t.Helper()
	_, err := file.WriteString(text)
	check(t, err)
}

func TestAFileReplacedBehindTheMountIsNotWrittenUnderItsOldName(t *testing.T) {
	t.Parallel()
	onEachMirror(t, nil, func(t *testing.T, f *fixture) {
		for _, name := range []string{"open", "linked", "truncated"} {
			backup := name + ".old"
			files{name: "old", "next": "new"}.write(t, f.source)
			check(t, os.Link(f.behind(name), f.behind(backup)))
			if name == "linked" {
				rawStat(t, f.in(backup))
				rawStat(t, f.in(name))
			} else {
				openUntilEnd(t, f.in(name), os.O_RDWR)
			}
			check(t, os.Rename(f.behind("next"), f.behind(name)))
			if name == "truncated" {
				check(t, os.Truncate(f.in(name), 1))
				wantContent(t, f.behind(name), "n")
			} else {
				writeTo(t, openUntilEnd(t, f.in(name), os.O_WRONLY|os.O_APPEND), "er")
				wantContent(t, f.behind(name), "newer")
			}
			wantContent(t, f.in(backup), "old")
		}
	})
}

func TestADeletedFileCanBeOpenedAgainThroughItsDescriptor(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"in": "text", "behind": "text"}, func(t *testing.T, f *fixture) {
		for name, path := range map[string]string{"in": f.in("in"), "behind": f.behind("behind")} {
			file := openUntilEnd(t, f.in(name), os.O_RDONLY)
			check(t, os.Remove(path))
			again := fmt.Sprint("/proc/self/fd/", file.Fd())
			wantContent(t, again, "text")
			check(t, os.WriteFile(again, []byte("so"), 0))
			wantContent(t, again, "so")
		}
	})
}

func TestAppendsFromBothSidesAreAllKept(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"log": ""}, func(t *testing.T, f *fixture) {
		in, behind := openUntilEnd(t, f.in("log"), os.O_WRONLY|os.O_APPEND), openUntilEnd(t, f.behind("log"), os.O_WRONLY|os.O_APPEND)
		for range 100 {
			writeTo(t, in, "m")
			writeTo(t, behind, "s")
		}
		wantContent(t, f.behind("log"), strings.Repeat("ms", 100))
	})
}

func TestReadersRacingWithSavesByRenameNeverFail(t *testing.T) {
	t.Parallel()
	versions := []string{"short", strings.Repeat("long", 2000)}
	onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) {
		files{"file": versions[0]}.write(t, f.mnt)
		var readers sync.WaitGroup
		var saved atomic.Bool
		defer readers.Wait()
		defer saved.Store(true)
		for range 3 {
			readers.Go(func() {
				for !saved.Load() {
					if text, err := os.ReadFile(f.in("file")); err != nil || !slices.Contains(versions, string(text)) {
						t.Errorf("read %d bytes: %v", len(text), err)
						return
					}
				}
			})
		}
		for i := range 200 {
			files{"draft": versions[i%2]}.write(t, f.mnt)
			check(t, os.Rename(f.in("draft"), f.in("file")))
		}
	})
}

func TestAFileThatStaysOpenBecomesSearchable(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"log": "", "mapped": strings.Repeat(" ", 4096)}, func(t *testing.T, f *fixture) {
		log := openUntilEnd(t, f.in("log"), os.O_WRONLY|os.O_APPEND)
		memory, err := unix.Mmap(int(openUntilEnd(t, f.in("mapped"), os.O_RDWR).Fd()), 0, 4096, unix.PROT_WRITE, unix.MAP_SHARED)
		check(t, err)
		defer func() { check(t, unix.Munmap(memory)) }()
		f.expect("walrus")
		writeTo(t, log, "walrus\n")
		copy(memory, "walrus")
		eventually(t, func() error {
			if hits := names(t, f.in(".search/walrus")); !slices.Equal(hits, []string{"log", "mapped"}) {
				return fmt.Errorf("the search lists %q", hits)
			}
			return nil
		})
	})
}

// Only with passthrough do the mount and the source share their pages.
func TestPassthroughIsUsedUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	needRoot(t)
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f := mounted(t, files{"file": "a"}, flags...)
		if shared := sharesPages(t, f, "file"); shared != (len(flags) == 0) {
			t.Errorf("pages are shared with the source: %v", shared)
		}
	})
}

// sharesPages changes the source by a store to a mapping, which gives no event. After a write
// the mount's watcher has the kernel read the page again, and a copy would look shared too.
func sharesPages(t *testing.T, f *fixture, name string) bool {
	t.Helper()
	mapped := func(path string, flags, protection int) []byte {
		memory, err := unix.Mmap(int(openUntilEnd(t, path, flags).Fd()), 0, 1, protection, unix.MAP_SHARED)
		check(t, err)
		t.Cleanup(func() { check(t, unix.Munmap(memory)) })
		return memory
	}
	inMount := mapped(f.in(name), os.O_RDONLY, unix.PROT_READ)
	inSource := mapped(f.behind(name), os.O_RDWR, unix.PROT_READ|unix.PROT_WRITE)
	before := inMount[0]
	inSource[0] = before + 1
	return inMount[0] != before
}

func TestHolesStayHolesAndIoctlsAreNotPassedOn(t *testing.T) {
	t.Parallel()
	onEachMirror(t, nil, func(t *testing.T, f *fixture) {
		const gap = 8 << 20
		file := openUntilEnd(t, f.in("sparse"), os.O_RDWR|os.O_CREATE)
		_, err := file.WriteAt([]byte("end"), gap)
		check(t, err)
		if data, err := file.Seek(0, unix.SEEK_DATA); data != gap || rawStat(t, f.in("sparse")).Blocks*512 >= gap {
			t.Errorf("the data starts at %d, or the hole takes space: %v", data, err)
		}
		_, err = unix.IoctlGetInt(int(file.Fd()), unix.FS_IOC_GETFLAGS)
		wantErrno(t, "an ioctl", err, unix.ENOTTY)
	})
}

func TestAChownThatNamesNobodyLeavesAnothersSetuidAlone(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := newFixture(t, files{"program": ""})
	check(t, unix.Chmod(f.behind("program"), 0o4755))
	f.mount("--allow-other")
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // so that the thread and its rights end with the goroutine
		err := actAs(4001)
		if err == nil {
			err = unix.Chown(f.in("program"), -1, -1)
		}
		result <- err
	}()
	wantErrno(t, "chown", <-result, unix.EPERM)
	if rawStat(t, f.behind("program")).Mode&unix.S_ISUID == 0 {
		t.Error("setuid is gone")
	}
}
