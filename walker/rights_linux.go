package walker

import (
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

// Close releases the folder that was last asked about.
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
	acl := aclOfMode(st.mode)
	if st.UID != r.uid && st.mode&unix.S_IRWXG != 0 && !st.IsLink() {
		if acl, err = aclAt(r.lastFD, name, st.mode); err != nil {
			return err
		}
	}
	if !r.granted(st, acl, want) {
		return unix.EACCES
	}
	return nil
}

// granted is the access check of acl(5). With an ACL, the mode's group bits are
// its mask.
func (r *Rights) granted(st Stat, acl []aclEntry, want uint32) bool {
	has := func(bits uint32) bool { return bits&want == want }
	if st.UID == r.uid {
		return has(st.mode >> 6)
	}
	member := false
	for _, e := range acl {
		bits := uint32(e.bits) & (st.mode >> 3)
		switch {
		case e.tag == aclUser && e.id == r.uid:
			return has(bits)
		case e.tag == aclOwningGroup && slices.Contains(r.groups, st.gid), e.tag == aclGroup && slices.Contains(r.groups, e.id):
			if has(bits) {
				return true
			}
			member = true
		}
	}
	return !member && has(st.mode)
}
