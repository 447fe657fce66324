package walker

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// aclEntry is a line of a POSIX ACL, laid out as in its attribute.
type aclEntry struct {
	tag, bits uint16
	// id is that of a named user or group.
	id uint32
}

// The tags of entries, as the kernel numbers them.
const (
	aclOwner = 1 << iota
	aclUser
	aclOwningGroup
	aclGroup
	aclMask
	aclOther
)

func aclOfMode(mode uint32) []aclEntry {
	bits := uint16(mode)
	return []aclEntry{{tag: aclOwner, bits: bits >> 6 & 7}, {tag: aclOwningGroup, bits: bits >> 3 & 7}, {tag: aclOther, bits: bits & 7}}
}

// aclAt returns the access ACL of a name in an open folder, or else the one that
// equals its mode.
func aclAt(folderFD int, name string, mode uint32) ([]aclEntry, error) {
	const header, entrySize = 4, 8
	for size := 512; ; size *= 8 {
		value := make([]byte, size)
		n, err := unix.Lgetxattr(ProcPath(folderFD)+"/"+name, "system.posix_acl_access", value)
		switch {
		case errors.Is(err, unix.ERANGE):
			continue
		case errors.Is(err, unix.ENODATA) || errors.Is(err, unix.EOPNOTSUPP) || err == nil && n <= header:
			return aclOfMode(mode), nil
		case err != nil:
			return nil, err
		}
		var acl []aclEntry
		for e := value[header:n]; len(e) >= entrySize; e = e[entrySize:] {
			acl = append(acl, aclEntry{binary.LittleEndian.Uint16(e), binary.LittleEndian.Uint16(e[2:]), binary.LittleEndian.Uint32(e[4:])})
		}
		return acl, nil
	}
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
	acl := aclOfMode(st.mode)
	if st.UID != user.UID && st.mode&unix.S_IRWXG != 0 && !st.IsLink() {
		acl, err = aclAt(folderFD, name, st.mode)
	}
	if err == nil && !isGranted(st, acl, user, want) {
		return unix.EACCES
	}
	return err
}

// isGranted is the access check of acl(5). With an ACL, the mode's group bits are its mask.
func isGranted(st Stat, acl []aclEntry, user Credentials, want uint32) bool {
	has := func(bits uint32) bool { return bits&want == want }
	isIn := func(gid uint32) bool { return gid == user.GID || slices.Contains(user.Groups, int(gid)) }
	if st.UID == user.UID {
		return has(st.mode >> 6)
	}
	member := false
	for _, e := range acl {
		bits := uint32(e.bits) & (st.mode >> 3)
		switch {
		case e.tag == aclUser && e.id == user.UID:
			return has(bits)
		case e.tag == aclOwningGroup && isIn(st.gid), e.tag == aclGroup && isIn(e.id):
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
	const version = 2
	acl, err := aclAt(folderFD, name, mode)
	if err != nil {
		return nil, err
	}
	acl = slices.DeleteFunc(acl, func(e aclEntry) bool { return e.tag == aclMask || e.tag == aclUser && e.id == owner })
	acl = append(acl, aclEntry{aclUser, uint16(mode >> 6 & 7), owner}, aclEntry{tag: aclMask, bits: uint16(mode >> 3 & 7)})
	// The kernel demands this order.
	slices.SortFunc(acl, func(a, b aclEntry) int { return cmp.Or(cmp.Compare(a.tag, b.tag), cmp.Compare(a.id, b.id)) })
	return binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, acl)
}
