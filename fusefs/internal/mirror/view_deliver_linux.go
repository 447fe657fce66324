package mirror

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// deliver renames a made file to its destination, with the rights that it would have got there. It
// returns the file as it is afterwards, also after an error.
func (e edit) deliver(made madeFile, to destination) (_ madeFile, err error) {
	rights := e.layer.inMaking.rightsOf(made.node.id)
	if rights != nil {
		rights.mu.Lock()
		defer rights.mu.Unlock()
	}
	if rights != nil && beside(made.path, "") != beside(to.path, "") {
		made, err = e.bring(made, rights, spareBeside(to.path))
	}
	if err == nil && rights != nil && to.isSure {
		err = e.withFile(made, func(fd, folderFD int) error { return e.layer.reveal(rights, e.who, made.node, fd, folderFD) })
	}
	if err == nil {
		err = e.renameReal(made.path, to.path, to.replaces)
	}
	if err == nil {
		made.path = to.path
	}
	return made, err
}

// withFile gives descriptors of a made file and of its folder.
func (e edit) withFile(made madeFile, use func(fd, folderFD int) error) error {
	return e.layer.goTo(e.folder, made.path, e.who, func(at place, folderFD int) error {
		h, err := e.layer.openEntry(made.node, folderFD, at.name)
		if err != nil {
			return err
		}
		defer h.close()
		return use(h.fd, folderFD)
	})
}

// bring takes a made file to a free path in another folder, and leaves it withheld. A copy is needed
// on another file system. It is also better where a server hands rights down in ways of its own.
func (e edit) bring(made madeFile, rights *madeRights, path string) (_ madeFile, err error) {
	if made.node.volume.traits().HasServer && e.isClosed(made.node) {
		return e.copyTo(made, rights, path)
	}
	made, err = e.moveTo(made, rights, path)
	needsCopy := errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EPERM)
	if needsCopy && e.isClosed(made.node) {
		return e.copyTo(made, rights, spareBeside(path))
	}
	return made, err
}

// isClosed reports whether no more can be written to a file. The kernel tells of a close only after that
// has returned.
func (e edit) isClosed(n *node) bool {
	deadline := time.Now().Add(releaseTime)
	for e.layer.isOpenForWriting(n) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	return !e.layer.isOpenForWriting(n)
}

func (e edit) moveTo(made madeFile, rights *madeRights, path string) (madeFile, error) {
	if err := e.renameReal(made.path, path, false); err != nil {
		return made, err
	}
	made.path = path
	return made, e.withFile(made, func(fd, folderFD int) error {
		withhold := func() error {
			return unix.Chmod(walker.ProcPath(fd), cmp.Or(rights.mode, rights.createMode)&^othersBits)
		}
		if err := e.layer.as(e.who, withhold); err != nil {
			return err
		}
		rights.isWithheld = true
		return e.layer.inherit(rights, e.who, fd, folderFD)
	})
}

func (e edit) copyTo(made madeFile, rights *madeRights, path string) (madeFile, error) {
	l := e.layer
	var created fuse.CreateOut
	if err := e.createReal(fuse.CreateIn{Flags: unix.O_WRONLY, Mode: unix.S_IFREG | 0o600}, path, &created); err != nil {
		return made, err
	}
	h := l.handle(created.Fh)
	err := e.withFile(made, func(fd, _ int) error {
		return l.as(e.who, func() error { return rights.copy(fd, h.fd) })
	})
	l.release(h)
	if err == nil {
		err = e.removeReal(made.path)
	}
	if err != nil {
		defer l.Forget(h.node.id, 1)
		return made, errors.Join(err, e.removeReal(path))
	}
	l.releaseMade(made.node)
	l.inMaking.setRights(h.node.id, rights)
	made.node, made.path, rights.isWithheld = h.node, path, true
	return made, nil
}

// copy fills a new file with the data, the times and the attributes of a made one, and with the owner
// and the ACL if its maker has set those. It needs mu.
func (r *madeRights) copy(from, to int) error {
	st, err := statAt(from, "")
	if err != nil {
		return err
	}
	if err := errors.Join(copyData(from, to), r.copyAttributes(from, to)); err != nil {
		return err
	}
	owner, group := -1, -1
	if r.hasOwner {
		owner = int(st.Uid)
	}
	if r.hasGroup {
		group = int(st.Gid)
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, timespec(1, 0, uint64(st.Mtime.Sec), st.Mtime.Nsec)}
	return errors.Join(unix.Fsync(to), unix.UtimesNano(walker.ProcPath(to), times), unix.Fchown(to, owner, group))
}

func copyData(from, to int) error {
	source, err := os.Open(walker.ProcPath(from))
	if err != nil {
		return err
	}
	defer source.Close()
	fd, err := unix.FcntlInt(uintptr(to), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	target := os.NewFile(uintptr(fd), "")
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// copyAttributes leaves out those that the new file's volume has no room for, as a program's own
// attempt would have failed there.
func (r *madeRights) copyAttributes(from, to int) error {
	if r.hasACL {
		if err := removeACL(walker.ProcPath(to)); err != nil { // its maker may want none
			return err
		}
	}
	const longest = 64 << 10
	names, value := make([]byte, longest), make([]byte, longest)
	size, _ := unix.Listxattr(walker.ProcPath(from), names) // a volume without attributes has none
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		if !strings.HasPrefix(name, "user.") && (name != accessACL || !r.hasACL) {
			continue
		}
		size, err := unix.Getxattr(walker.ProcPath(from), name, value)
		if err == nil {
			err = unix.Fsetxattr(to, name, value[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.EOPNOTSUPP) {
			return err
		}
	}
	return nil
}
