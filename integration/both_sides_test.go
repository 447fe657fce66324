package integration

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWritersOnBothSidesWhoTakeTurnsByALockLoseNothing(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"ledger": "\x00"}, func(t *testing.T, f *fixture) {
		const turns = 200
		sides := []*os.File{openUntilEnd(t, f.behind("ledger"), os.O_RDWR), openUntilEnd(t, f.in("ledger"), os.O_RDWR)}
		for turn := range turns {
			file, count := sides[turn%2], make([]byte, 1)
			check(t, unix.Flock(int(file.Fd()), unix.LOCK_EX))
			_, err := file.Seek(0, io.SeekEnd)
			check(t, err)
			writeTo(t, file, "x")
			_, err = file.ReadAt(count, 0)
			check(t, err)
			_, err = file.WriteAt([]byte{count[0] + 1}, 0)
			check(t, err)
			_, err = file.ReadAt(count, 0) // which leaves the kernel with the size and the page
			check(t, err)
			check(t, unix.Flock(int(file.Fd()), unix.LOCK_UN))
		}
		wantContent(t, f.behind("ledger"), string([]byte{turns})+strings.Repeat("x", turns))
	})
}

func TestLinesThatBothSidesAppendAtOnceStayWhole(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"log": ""}, func(t *testing.T, f *fixture) {
		mine, theirs := strings.Repeat("m", 999)+"\n", strings.Repeat("s", 99)+"\n"
		in, behind := openUntilEnd(t, f.in("log"), os.O_WRONLY|os.O_APPEND), openUntilEnd(t, f.behind("log"), os.O_WRONLY|os.O_APPEND)
		var other sync.WaitGroup
		other.Go(func() {
			for range 50_000 {
				_, _ = behind.WriteString(theirs) // a loss shows in the count
			}
		})
		for range 1000 {
			writeTo(t, in, mine)
		}
		other.Wait()
		log := textAt(t, f.behind("log"))
		if strings.Count(log, mine) != 1000 || strings.Count(log, theirs) != 50_000 {
			t.Errorf("%d lines from the mount are whole, and %d from the source", strings.Count(log, mine), strings.Count(log, theirs))
		}
	})
}

func TestAReaderSeesEachAppendAtOnce(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"log": ""}, func(t *testing.T, f *fixture) {
		writer, reader := openUntilEnd(t, f.in("log"), os.O_WRONLY|os.O_APPEND), openUntilEnd(t, f.in("log"), os.O_RDONLY)
		for range 100 {
			writeTo(t, writer, "line")
			got, err := io.ReadAll(reader)
			check(t, err)
			wantText(t, string(got), "line")
		}
	})
}
