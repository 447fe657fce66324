package walker

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Rights tells what one user may open, as the source has it now. It remembers
// its answers for folders, so it serves one search, on one goroutine.
type Rights struct {
	source  *Source
	uid     uint32
	groups  []uint32
	scope   string
	self    bool
	folders map[string]bool

	lastPath string // the folder that lastFD holds open
	lastFD   int
}

// Rights returns the rights of a user who looks down from the folder scope. The
// caller closes it.
func (s *Source) Rights(uid uint32, groups []uint32, scope string) *Rights {
	return &Rights{
		source: s, uid: uid, groups: groups, scope: scope,
		self: int(uid) == os.Geteuid(), folders: map[string]bool{}, lastFD: -1,
	}
}

// Close releases a descriptor.
func (r *Rights) Close() {
	if r.lastFD >= 0 {
		_ = unix.Close(r.lastFD)
		r.lastFD = -1
	}
}

// Owner reports whether the user is root or the one who runs dowsefs, and so can
// read the index folder itself.
func (r *Rights) Owner() bool { return r.self || r.uid == 0 }

// MayOpen reports whether the user could come upon path by listing folders from
// the scope down, and read it. Where the source cannot be asked, only the owner
// may.
func (r *Rights) MayOpen(path string, isFolder bool) bool {
	if r.uid == 0 {
		return true
	}
	if isFolder {
		return r.mayEnter(path)
	}
	folder, name := Split(path)
	return r.mayEnter(folder) && r.permits(folder, name, unix.R_OK)
}

func (r *Rights) mayEnter(path string) bool {
	may, known := r.folders[path]
	if known {
		return may
	}
	want := uint32(unix.X_OK)
	if _, listed := Below(r.scope, path); listed {
		want |= unix.R_OK
	}
	if path == "" {
		may = r.permits("", ".", want)
	} else {
		folder, name := Split(path)
		may = r.mayEnter(folder) && r.permits(folder, name, want)
	}
	r.folders[path] = may
	return may
}

func (r *Rights) permits(folder, name string, want uint32) bool {
	err := r.access(folder, name, want)
	return err == nil || r.self && !errors.Is(err, unix.EACCES)
}

func (r *Rights) access(folder, name string, want uint32) error {
	if r.lastFD < 0 || r.lastPath != folder {
		r.Close()
		fd, err := r.source.Open(folder, unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return err
		}
		r.lastPath, r.lastFD = folder, fd
	}
	if r.self {
		// The source's own word also holds where it maps users, as shares do.
		return unix.Faccessat2(r.lastFD, name, want, unix.AT_EACCESS|unix.AT_SYMLINK_NOFOLLOW)
	}
	st, err := StatAt(r.lastFD, name)
	if err != nil {
		return err
	}
	if st.IsLink() && want&unix.X_OK != 0 {
		return unix.ENOTDIR
	}
	acl := aclOfMode(st.Mode)
	if st.UID != r.uid && st.Mode&unix.S_IRWXG != 0 && !st.IsLink() {
		if acl, err = ACLAt(r.lastFD, name, st.Mode); err != nil {
			return err
		}
	}
	if !r.granted(st, acl, want) {
		return unix.EACCES
	}
	return nil
}

// ACLEntry is a line of a POSIX ACL.
type ACLEntry struct {
	Tag, Bits uint16
	// ID is that of a named user or group.
	ID uint32
}

// The tags of entries, as the kernel numbers them.
const (
	aclOwner = 1 << iota
	ACLUser
	aclOwningGroup
	aclGroup
	ACLMask
	aclOther
)

func aclOfMode(mode uint32) []ACLEntry {
	bits := uint16(mode)
	return []ACLEntry{{Tag: aclOwner, Bits: bits >> 6 & 7}, {Tag: aclOwningGroup, Bits: bits >> 3 & 7}, {Tag: aclOther, Bits: bits & 7}}
}

// ACLAt returns the access ACL of a name in an open folder, or else the one that
// equals its mode.
func ACLAt(folderFD int, name string, mode uint32) ([]ACLEntry, error) {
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
		var acl []ACLEntry
		for e := value[header:n]; len(e) >= entrySize; e = e[entrySize:] {
			acl = append(acl, ACLEntry{binary.LittleEndian.Uint16(e), binary.LittleEndian.Uint16(e[2:]), binary.LittleEndian.Uint32(e[4:])})
		}
		return acl, nil
	}
}

// granted is the access check of acl(5). With an ACL, the mode's group bits are
// its mask.
func (r *Rights) granted(st Stat, acl []ACLEntry, want uint32) bool {
	has := func(bits uint32) bool { return bits&want == want }
	if st.UID == r.uid {
		return has(st.Mode >> 6)
	}
	member := false
	for _, e := range acl {
		bits := uint32(e.Bits) & (st.Mode >> 3)
		switch {
		case e.Tag == ACLUser && e.ID == r.uid:
			return has(bits)
		case e.Tag == aclOwningGroup && slices.Contains(r.groups, st.GID), e.Tag == aclGroup && slices.Contains(r.groups, e.ID):
			if has(bits) {
				return true
			}
			member = true
		}
	}
	return !member && has(st.Mode)
}
