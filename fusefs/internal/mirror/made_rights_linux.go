package mirror

import (
	"errors"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/internal/posixacl"
	"dowsefs/walker"
)

const (
	allModeBits = 0o7777
	// othersBits are those of the group and of all others. With an ACL, they bound its named users too.
	othersBits = unix.S_IRWXG | unix.S_IRWXO
)

// madeRights is what a made file's maker has asked for. What they left open comes from the folder
// in which the file ends up.
//
// A file whose folder is a guess is withheld: it gives nobody but its owner any right, even if its maker
// asks for more, since the right folder may be closed to those who can enter this one.
type madeRights struct {
	maker calls.Process
	// createMode and umask are those of its creation.
	createMode, umask uint32

	mu         sync.Mutex // guards the rest, through the call that it is about
	isWithheld bool
	// mode counts if hasMode is set.
	mode                                uint32
	hasMode, hasACL, hasOwner, hasGroup bool
}

// newMadeRights changes the request for a file that is withheld.
func newMadeRights(request *fuse.CreateIn, maker calls.Process, isWithheld bool) *madeRights {
	r := &madeRights{maker: maker, createMode: request.Mode & allModeBits, umask: request.Umask, isWithheld: isWithheld}
	if isWithheld {
		request.Mode &^= othersBits
	}
	return r
}

// withholdsFrom reports whether the mode that a caller asks for has to wait. Another process than the
// maker knows the file where it is. It needs mu.
func (r *madeRights) withholdsFrom(who fuse.Caller) bool {
	return r.isWithheld && calls.ProcessOf(who) == r.maker
}

func (m *Mirror) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	r := m.rightsOf(in.NodeId)
	if r == nil {
		return m.changeAttr(in, out)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	mode, setsMode := in.GetMode()
	_, setsOwner := in.GetUID()
	_, setsGroup := in.GetGID()
	if r.withholdsFrom(in.Caller) {
		in.Mode &^= othersBits
	}
	code := m.changeAttr(in, out)
	if code.Ok() && setsMode {
		r.mode, r.hasMode = mode, true
	}
	if code.Ok() {
		r.hasOwner, r.hasGroup = r.hasOwner || setsOwner, r.hasGroup || setsGroup
	}
	return code
}

func (m *Mirror) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	r := m.rightsOf(in.NodeId)
	if r == nil || name != accessACL {
		return m.setXAttr(in, name, value)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	acl := posixacl.Parse(value)
	if len(acl) > 0 && r.withholdsFrom(in.Caller) {
		value = acl.WithMode(acl.Mode() &^ othersBits).Value()
	}
	code := m.setXAttr(in, name, value)
	if len(acl) > 0 && code.Ok() {
		r.mode, r.hasMode = r.mode&^0o777|acl.Mode(), true
	}
	r.hasACL = r.hasACL || code.Ok()
	return code
}

func (m *Mirror) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	code := m.removeXAttr(in, name)
	r := m.rightsOf(in.NodeId)
	if r != nil && name == accessACL {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.hasACL = r.hasACL || code.Ok() || code == fuse.ENODATA
	}
	return code
}

// modeIn returns the mode that the file is to have in a folder with a default ACL, which may be empty.
// It needs mu.
func (r *madeRights) modeIn(inherited posixacl.ACL) uint32 {
	if r.hasMode {
		return r.mode
	}
	if len(inherited) > 0 {
		return r.createMode &^ (0o777 &^ inherited.Mode())
	}
	return r.createMode &^ r.umask
}

// defaultACLOf takes an error for none, as it comes from volumes that have no ACLs.
func defaultACLOf(folderFD int) posixacl.ACL {
	acl, _ := posixacl.Read(walker.ProcPath(folderFD)+"/.", defaultACL)
	return acl
}

// inherit gives a file that was moved to a folder the group and the ACL that one made there would
// have, but for the rights that are withheld. It needs mu.
func (m *Mirror) inherit(r *madeRights, who fuse.Caller, fd, folderFD int) (err error) {
	folder, err := statAt(folderFD, "")
	if err != nil {
		return err
	}
	file, group := walker.ProcPath(fd), m.groupOfNewFiles(who, &folder)
	if !r.hasGroup {
		m.asSelf(func() { err = unix.Chown(file, -1, int(group)) }) // the caller need not be in a folder's group
	}
	if err != nil || r.hasACL {
		return err
	}
	return m.as(who, func() error {
		if inherited := defaultACLOf(folderFD); len(inherited) > 0 {
			return unix.Setxattr(file, accessACL, inherited.WithMode(r.modeIn(inherited)&^othersBits).Value(), 0)
		}
		return removeACL(file)
	})
}

func removeACL(path string) error {
	err := unix.Removexattr(path, accessACL)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	}
	return err
}

func (m *Mirror) groupOfNewFiles(who fuse.Caller, folder *stat) uint32 {
	switch {
	case folder.Mode&unix.S_ISGID != 0:
		return folder.Gid
	case m.self.UID != 0:
		return m.self.GID
	}
	return who.Gid
}

// reveal gives a file in its right folder the mode that was withheld. It needs mu.
func (m *Mirror) reveal(r *madeRights, who fuse.Caller, n *Node, fd, folderFD int) error {
	st, err := statAt(fd, "")
	if err != nil {
		return err
	}
	// Where modes are made up, as on FAT, nothing could be withheld.
	if r.isWithheld && st.Mode&othersBits == 0 {
		mode := m.newMode(who, folderFD, r.modeIn(defaultACLOf(folderFD)), 0)
		err = m.as(who, func() error { return unix.Chmod(walker.ProcPath(fd), mode) })
		m.server.InodeNotify(n.id, attributesOnly, 0)
	}
	r.isWithheld = r.isWithheld && err != nil
	return err
}
