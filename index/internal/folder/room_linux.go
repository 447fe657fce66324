package folder

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// leastToOpen is the room without which even opening the stores would fail.
const leastToOpen = 1 << 20

// FreeSpace returns the room on a disk, and the reserve that is to be left of it; 0 where the
// disk tells no size. Badger writes through a mapping, where a full disk is a SIGBUS.
func FreeSpace(dir string) (free, reserve uint64) {
	const largestReserve = 256 << 20
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, 0
	}
	return fs.Bavail * uint64(fs.Frsize), min(largestReserve, fs.Blocks*uint64(fs.Frsize)/10)
}

// withMargin is the room from which work goes on, so that it does not stop again at once.
func withMargin(reserve uint64) uint64 { return reserve + reserve/8 }

func errDiskFull(dir string) error {
	_, reserve := FreeSpace(dir)
	return fmt.Errorf("the disk of the index %s is full; free %s on it", dir, humanize.IBytes(withMargin(reserve)))
}

// CheckRoom returns an error while the index may not write.
func (f *Folder) CheckRoom() error {
	const interval = 20 * time.Millisecond
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dir != "" && time.Since(f.checked) >= interval {
		f.noteRoom(FreeSpace(f.dir))
	}
	if f.isFull {
		return errDiskFull(f.dir)
	}
	return nil
}

// noteRoom calls OnRoom under the mutex, so that work which that lets go finds the room there.
func (f *Folder) noteRoom(free, reserve uint64) {
	const lack = "the disk of the index has less than %s of free space; make room, and indexing goes on"
	f.checked = time.Now()
	switch {
	case !f.isFull && free < reserve:
		f.isFull = true
		f.OnRoom(fmt.Sprintf(lack, humanize.IBytes(reserve)))
	case f.isFull && free >= withMargin(reserve):
		f.isFull = false
		f.OnRoom("")
	}
}

// HasRoomFor reports whether so many more bytes would leave the index free to work.
func (f *Folder) HasRoomFor(size int64) bool {
	free, reserve := FreeSpace(f.Dir())
	return reserve == 0 || free >= withMargin(reserve)+uint64(size)
}
