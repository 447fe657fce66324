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

// Destination is where a made file goes.
type Destination struct {
	Path string
	// IsSure is set unless its folder is a guess, and Replaces if the name may be taken.
	IsSure, Replaces bool
}

// madeFile is one with its path below the scope.
type madeFile struct {
	node *Node
	path string
}

// Deliver renames a made file to its destination, with the rights that it would have got there. It returns
// its node and path as they are afterwards, also after an error. A copy is held in place of its original.
func (v View) Deliver(n *Node, path string, to Destination) (_ *Node, _ string, err error) {
	made, rights := madeFile{n, path}, v.m.rightsOf(n.id)
	if rights != nil {
		rights.mu.Lock()
		defer rights.mu.Unlock()
	}
	oldFolder, _ := walker.Split(path)
	newFolder, _ := walker.Split(to.Path)
	if rights != nil && oldFolder != newFolder {
		made, err = v.bring(made, rights, spareBeside(to.Path))
	}
	if err == nil && rights != nil && to.IsSure {
		err = v.withFile(made, func(fd, folderFD int) error { return v.m.reveal(rights, v.who, made.node, fd, folderFD) })
	}
	if err == nil {
		err = v.Rename(made.path, to.Path, to.Replaces)
	}
	if err == nil {
		made.path = to.Path
	}
	return made.node, made.path, err
}

// withFile gives descriptors of a made file and of its folder.
func (v View) withFile(made madeFile, use func(fd, folderFD int) error) error {
	return v.goTo(made.path, func(at place, folderFD int) error {
		h, err := v.m.openEntry(made.node, folderFD, at.name)
		if err != nil {
			return err
		}
		defer h.close()
		return use(h.fd, folderFD)
	})
}

// bring takes a made file to a free path in another folder, and leaves it withheld. A copy is needed
// on another file system. It is also better where a server hands rights down in ways of its own.
func (v View) bring(made madeFile, rights *madeRights, path string) (_ madeFile, err error) {
	if made.node.volume.traits().HasServer && v.isClosed(made.node) {
		return v.copyTo(made, rights, path)
	}
	made, err = v.moveTo(made, rights, path)
	needsCopy := errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EPERM)
	if needsCopy && v.isClosed(made.node) {
		return v.copyTo(made, rights, spareBeside(path))
	}
	return made, err
}

// isClosed reports whether no more can be written to a file. The kernel tells of a close only after that
// has returned.
func (v View) isClosed(n *Node) bool {
	deadline := time.Now().Add(releaseTime)
	for v.m.IsOpenForWriting(n) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	return !v.m.IsOpenForWriting(n)
}

func (v View) moveTo(made madeFile, rights *madeRights, path string) (madeFile, error) {
	if err := v.Rename(made.path, path, false); err != nil {
		return made, err
	}
	made.path = path
	return made, v.withFile(made, func(fd, folderFD int) error {
		withhold := func() error {
			return unix.Chmod(walker.ProcPath(fd), cmp.Or(rights.mode, rights.createMode)&^othersBits)
		}
		if err := v.m.as(v.who, withhold); err != nil {
			return err
		}
		rights.isWithheld = true
		return v.m.inherit(rights, v.who, fd, folderFD)
	})
}

func (v View) copyTo(made madeFile, rights *madeRights, path string) (madeFile, error) {
	var created fuse.CreateOut
	if err := v.Create(fuse.CreateIn{Flags: unix.O_WRONLY, Mode: unix.S_IFREG | 0o600}, path, &created); err != nil {
		return made, err
	}
	h := v.m.handle(created.Fh)
	err := v.withFile(made, func(fd, _ int) error {
		return v.m.as(v.who, func() error { return rights.copy(fd, h.fd) })
	})
	v.m.release(h)
	if err == nil {
		err = v.Remove(made.path)
	}
	defer v.m.Forget(h.node.id, 1) // the lookup that Create has counted, of which the kernel knows nothing
	if err != nil {
		return made, errors.Join(err, v.Remove(path))
	}
	v.m.ReleaseMade(made.node)
	made.node, made.path, rights.isWithheld = v.m.holdMade(h.node.id, rights), path, true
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
