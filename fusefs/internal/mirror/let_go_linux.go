package mirror

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// On a share, a file that is removed while open lives on under a hidden name, or cannot be removed
// or moved at all. A program must not meet that for a file which only dowsefs has open.

// yielder is an [Index] that can keep out of the way.
type yielder interface {
	// LetGo ends its use of a path and all below it until done is called, and waits only briefly.
	LetGo(path string) (wasInUse bool, done func())
}

// closingTime is how long a share may take to close a file after the call has returned.
const closingTime = 500 * time.Millisecond

// whenClear runs a call that removes or moves the names at some places, once the index has let go of
// them. It repeats the call while that is barred by files which are being closed.
func (m *Mirror) whenClear(call func() error, folderFD int, places ...place) error {
	if !places[0].parent.volume.traits().HasServer {
		return call()
	}
	isClosing := false
	for _, at := range places {
		wasInUse, done := m.letGo(at)
		defer done()
		isClosing = isClosing || wasInUse
	}
	err := call()
	for pause := time.Millisecond; pause < closingTime; pause *= 2 {
		isBarred := errors.Is(err, unix.EACCES) || errors.Is(err, unix.EBUSY) || errors.Is(err, unix.ENOTEMPTY)
		isAboutToEmpty := errors.Is(err, unix.ENOTEMPTY) && holdsOnlyLeftovers(folderFD, places[0].name)
		if !isAboutToEmpty && (!isBarred || !isClosing) {
			break
		}
		time.Sleep(pause)
		err = call()
	}
	return err
}

// letGo reports whether the entry, or one that was just removed from it, may still be open. The kernel
// tells the mount of a last close only after that has returned.
func (m *Mirror) letGo(at place) (wasInUse bool, done func()) {
	m.mu.Lock()
	path, _ := at.path()
	if n := m.nodes[at.notedID()]; n != nil {
		wasInUse = n.kind == unix.S_IFREG && len(n.handles) > 0 || time.Since(n.lostOpenName) < closingTime
	}
	m.mu.Unlock()
	done = func() {}
	if index, yields := m.index.(yielder); yields {
		var byIndex bool
		byIndex, done = index.LetGo(path)
		wasInUse = wasInUse || byIndex
	}
	if wasInUse {
		m.mu.Lock()
		defer m.mu.Unlock()
		at.parent.lostOpenName = time.Now()
	}
	return wasInUse, done
}

func holdsOnlyLeftovers(folderFD int, name string) bool {
	const enough = 16
	fd, err := unix.Openat(folderFD, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	names, _ := folder.Readdirnames(enough)
	return len(slices.DeleteFunc(names, walker.IsLeftover)) == 0
}
