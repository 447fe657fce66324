package integration

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// DOWSEFS_SEEDS=50 runs the first fifty seeds. Not parallel: a child that another
// test is starting would hold the descriptors, and so the locks, past their close.
func TestRandomSystemCallsAnswerAsOnAPlainFolder(t *testing.T) {
	needFeature(t, posixRules)
	usual := "4"
	if testing.Short() {
		usual = "1"
	}
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("DOWSEFS_SEEDS"), usual))
	if err != nil || seeds < 1 {
		t.Fatalf("DOWSEFS_SEEDS is %q, want a count of seeds", os.Getenv("DOWSEFS_SEEDS"))
	}
	onEachKindOfMount(t, func(t *testing.T, f *fixture, shared bool) {
		for seed := 1; seed <= seeds; seed++ {
			name := fmt.Sprint("seed=", seed)
			t.Run(name, func(t *testing.T) {
				plain := filepath.Join(f.dir, name)
				if f.share != nil {
					plain = f.behind("plain " + name)
				}
				want := playCalls(t, plain, seed, shared)
				wantSameLines(t, "calls", playCalls(t, f.in(name), seed, shared), want)
				if os.Geteuid() != 0 {
					f.shell(fmt.Sprintf("chmod -R u+rwX %q %q", plain, f.in(name)))
				}
				want = describeTree(t, plain)
				wantSameLines(t, "the mount", describeTree(t, f.in(name)), want)
				wantSameLines(t, "the source", describeTree(t, f.behind(name)), want)
			})
		}
	})
}

func wantSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s, after\n%s\n got: %s\nwant: %s", what, strings.Join(want[max(0, i-40):i], "\n"), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d lines, want %d", what, len(got), len(want))
	}
}

// playCalls makes a seed's calls in a new folder, and returns a line for each.
func playCalls(t *testing.T, top string, seed int, asSeveralUsers bool) (lines []string) {
	t.Helper()
	const calls = 2500
	check(t, os.Mkdir(top, 0o777))
	check(t, os.Chmod(top, 0o777))
	done := make(chan error)
	go func() {
		// The thread gets a folder, a umask and rights of its own, and ends with the goroutine.
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_FS)
		if err == nil {
			err = unix.Chdir(top)
		}
		p := &player{dice: dice{rand.New(rand.NewPCG(uint64(seed), 0))}, fds: [...]int{-1, -1, -1, -1}}
		for i := 0; i < calls && err == nil; i++ {
			if asSeveralUsers && p.oneIn(20) {
				uid := []int{0, 0, 4001, 4002}[p.IntN(4)]
				err = actAs(uid)
				lines = append(lines, fmt.Sprint("as ", uid))
			}
			lines = append(lines, randomCalls[p.IntN(len(randomCalls))](p))
		}
		for _, fd := range p.fds {
			_ = unix.Close(fd)
		}
		done <- errors.Join(err, unix.Chdir("/"))
	}()
	check(t, <-done)
	return lines
}

// actAs gives this thread alone a user's rights on files. Each user has a group of
// the same number, and is in group 4003 too.
func actAs(uid int) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective, sets[1].Effective = sets[0].Permitted, sets[1].Permitted
	err := errors.Join(unix.Capset(&header, &sets[0]), unix.Setgroups([]int{4003}), unix.Setfsgid(uid), unix.Setfsuid(uid))
	if uid != 0 {
		sets[0].Effective, sets[1].Effective = 0, 0
	}
	return errors.Join(err, unix.Capset(&header, &sets[0]))
}

// describeStat leaves out what two equal folders differ in, such as the time of day.
func describeStat(st *unix.Stat_t) string {
	text := fmt.Sprintf("mode=%o owner=%d:%d links=%d device=%x", st.Mode, st.Uid, st.Gid, st.Nlink, st.Rdev)
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		text += fmt.Sprint(" size=", st.Size)
	}
	if st.Mtim.Sec < latestSetTime {
		text += fmt.Sprint(" mtime=", st.Mtim)
	}
	return text
}

func describeXattrs(path string) string {
	buffer := make([]byte, 8<<10)
	n, err := unix.Llistxattr(path, buffer)
	text := fmt.Sprint(err)
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:max(n, 0)]), "\x00")) {
		isListedToAll := strings.HasPrefix(name, "trusted.") && !sourceHas(secretAttributes)
		if name != "" && !isListedToAll {
			n, err := unix.Lgetxattr(path, name, buffer)
			text += fmt.Sprintf(" %s=%x,%v", name, crc32.ChecksumIEEE(buffer[:max(n, 0)]), err)
		}
	}
	return text
}

func describeTree(t *testing.T, top string) (lines []string) {
	t.Helper()
	firstNames := map[uint64]string{}
	check(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		check(t, err)
		st, name := rawStat(t, path), strings.TrimPrefix(path, top)
		firstNames[st.Ino] = cmp.Or(firstNames[st.Ino], name)
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			content = fmt.Sprint(crc32.ChecksumIEEE([]byte(textAt(t, path))))
		}
		lines = append(lines, fmt.Sprintln(name, "is", firstNames[st.Ino], entry.Type(), describeStat(&st), describeXattrs(path), content))
		return nil
	}))
	return lines
}
