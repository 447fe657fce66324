package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// virtualACL gives a folder hit the real folder's ACL, with its real owner as a
// named user. The kernel has one owner for the node, the last user who asked, and
// judges all who are there at that moment by the rest.
func (l *searchLayer) virtualACL(v *virtual, who fuse.Caller, into []byte) (uint32, fuse.Status) {
	f, ok := v.shape.(hitFolder)
	if !ok {
		return 0, fuse.ENOATTR
	}
	var acl []byte
	err := l.lookAt(v, f.path, who, func(at place, folderFD int, st *stat) (err error) {
		const listable = unix.S_IROTH | unix.S_IXOTH
		if st.Mode&listable == listable && st.Mode>>3&listable == listable || st.Mode&unix.S_IRWXG == 0 {
			return unix.ENODATA // the mode lets in everybody, or the kernel reads no ACL
		}
		acl, err = walker.ACLNamingOwner(folderFD, at.name, st.Uid, uint32(st.Mode))
		return err
	})
	if err != nil {
		return 0, status(err)
	}
	return answer(into, acl)
}
