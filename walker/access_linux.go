package walker

import (
	"errors"

	"golang.org/x/sys/unix"
)

// access asks the kernel whether this thread has some rights to a name in an open folder.
func access(folderFD int, name string, want uint32) error {
	return unix.Faccessat2(folderFD, name, want, unix.AT_EACCESS|unix.AT_SYMLINK_NOFOLLOW)
}

// askServer is access for a file system with a server, which is only sure to hear of an attempt.
// To access(2), SMB answers by made-up modes, or always yes with multiuser. FUSE answers by the
// modes with default_permissions, and yes if its server lacks the call. NFS answers from a cache.
func askServer(folderFD int, name string, want uint32) error {
	switch {
	case want&unix.R_OK == 0:
		return nil // the attempt on what lies in the folder tells
	case want&unix.X_OK != 0:
		return tryListing(folderFD, name)
	}
	st, err := StatAt(folderFD, name)
	switch {
	case err != nil || st.IsLink():
		return err
	case st.IsFile():
		return tryReading(folderFD, name)
	}
	return access(folderFD, name, want) // opening a device or a pipe has effects
}

func tryReading(folderFD int, name string) error {
	fd, err := openBeneath(folderFD, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	switch {
	case err == nil:
		_ = unix.Close(fd)
	case errors.Is(err, unix.EBUSY):
		return nil // somebody has the file to themselves, which is checked after the rights
	}
	return err
}

// tryListing reads the first entries, since SMB tells the server nothing of a folder's open. The
// kernel keeps the attributes that come with them, and so saves their lookups.
func tryListing(folderFD int, name string) error {
	fd, err := openBeneath(folderFD, name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	entries := make([]byte, 16<<10)
	for {
		_, err := unix.Getdents(fd, entries)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
