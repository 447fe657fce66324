package home

import (
	"errors"
	"os"
	"syscall"

	"dowsefs/walker"
)

// IsMine reports whether an index folder belongs to the user of this process.
func IsMine(dir string) bool {
	var st syscall.Stat_t
	return syscall.Stat(dir, &st) == nil && int(st.Uid) == os.Geteuid()
}

// AsOwner runs a change of an index folder for its owner, or for root. Root takes on the owner's rights,
// so the owner can read what it writes, and can lead it nowhere by a symlink.
func AsOwner(dir string, change func() error) error {
	var st syscall.Stat_t
	switch err := syscall.Stat(dir, &st); {
	case err != nil:
		return &os.PathError{Op: "stat", Path: dir, Err: err}
	case IsMine(dir):
		return change()
	case os.Geteuid() != 0:
		return errors.New("only the owner of the index, or root, may do that")
	}
	return walker.Credentials{UID: st.Uid, GID: st.Gid}.Do(change)
}
