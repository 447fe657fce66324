package fusefs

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
	LetGo(path string) (done func())
}

// clear keeps the index away from a name on a share, until done is called.
func (m *mirror) clear(at place) (done func()) {
	index, yields := m.index.(yielder)
	if !yields || !at.parent.volume.traits().HasServer {
		return func() {}
	}
	m.mu.Lock()
	path, _ := at.path()
	m.mu.Unlock()
	return index.LetGo(path)
}

// outwaitLeftovers repeats a call that removes a folder, while that holds nothing but files which are
// being closed. The kernel tells the mount of a last close only after it has returned.
func outwaitLeftovers(at place, folderFD int, remove func() error) error {
	const patience = 500 * time.Millisecond
	err := remove()
	if !at.parent.volume.traits().HasServer {
		return err
	}
	for pause := time.Millisecond; errors.Is(err, unix.ENOTEMPTY) && pause < patience/2; pause *= 2 {
		if !holdsOnlyLeftovers(folderFD, at.name) {
			break
		}
		time.Sleep(pause)
		err = remove()
	}
	return err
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
