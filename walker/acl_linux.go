package walker

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/internal/posixacl"
)

// aclAt returns the access ACL of a name in an open folder, or else the one that
// equals its mode.
func aclAt(folderFD int, name string, mode uint32) (posixacl.ACL, error) {
	acl, err := posixacl.Read(ProcPath(folderFD)+"/"+name, posixacl.Access)
	if err == nil && len(acl) == 0 {
		return posixacl.OfMode(mode), nil
	}
	return acl, err
}

// CheckChange returns the error with which the modes and POSIX ACLs keep a user from making, removing or
// renaming a name in an open folder, if they do.
func CheckChange(folderFD int, name string, user Credentials) error {
	if err := checkModes(folderFD, ".", user, unix.W_OK|unix.X_OK); err != nil {
		return err
	}
	folder, err := StatAt(folderFD, "")
	if err != nil || folder.mode&unix.S_ISVTX == 0 || folder.UID == user.UID {
		return err
	}
	if entry, err := StatAt(folderFD, name); err == nil && entry.UID != user.UID {
		return unix.EPERM
	}
	return nil
}

// checkModes returns EACCES unless the mode and the ACL of a name in an open folder give a user
// some rights.
func checkModes(folderFD int, name string, user Credentials, want uint32) error {
	st, err := StatAt(folderFD, name)
	if err != nil {
		return err
	}
	if st.IsLink() && want&unix.X_OK != 0 {
		return unix.ENOTDIR
	}
	acl := posixacl.OfMode(st.mode)
	if st.UID != user.UID && st.mode&unix.S_IRWXG != 0 && !st.IsLink() {
		acl, err = aclAt(folderFD, name, st.mode)
	}
	if err == nil && !isGranted(st, acl, user, want) {
		return unix.EACCES
	}
	return err
}

// isGranted is the access check of acl(5). With an ACL, the mode's group bits are its mask.
func isGranted(st Stat, acl posixacl.ACL, user Credentials, want uint32) bool {
	has := func(bits uint32) bool { return bits&want == want }
	isIn := func(gid uint32) bool { return gid == user.GID || slices.Contains(user.Groups, int(gid)) }
	if st.UID == user.UID {
		return has(st.mode >> 6)
	}
	member := false
	for _, e := range acl {
		bits := uint32(e.Bits) & (st.mode >> 3)
		switch {
		case e.Tag == posixacl.User && e.ID == user.UID:
			return has(bits)
		case e.Tag == posixacl.OwningGroup && isIn(st.gid), e.Tag == posixacl.Group && isIn(e.ID):
			if has(bits) {
				return true
			}
			member = true
		}
	}
	return !member && has(st.mode)
}

// ACLNamingOwner returns the value of the attribute that holds the access ACL of a name
// in an open folder, with its owner added as a named user. The owner so keeps its
// rights where the kernel is told of another.
func ACLNamingOwner(folderFD int, name string, owner, mode uint32) ([]byte, error) {
	acl, err := aclAt(folderFD, name, mode)
	if err != nil {
		return nil, err
	}
	acl = slices.DeleteFunc(acl, func(e posixacl.Entry) bool { return e.Tag == posixacl.Mask || e.Tag == posixacl.User && e.ID == owner })
	acl = append(acl,
		posixacl.Entry{Tag: posixacl.User, Bits: uint16(mode >> 6 & 7), ID: owner},
		posixacl.Entry{Tag: posixacl.Mask, Bits: uint16(mode >> 3 & 7)})
	// The kernel demands this order.
	slices.SortFunc(acl, func(a, b posixacl.Entry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return acl.Value(), nil
}
