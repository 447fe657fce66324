package folders

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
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
	err := l.source(v, who).LookAt(f.path, func(entry *mirror.Entry) (err error) {
		const listable = unix.S_IROTH | unix.S_IXOTH
		mode := entry.Attr().Mode
		if mode&listable == listable && mode>>3&listable == listable || mode&unix.S_IRWXG == 0 {
			return unix.ENODATA // the mode lets in everybody, or the kernel reads no ACL
		}
		acl, err = entry.ACLNamingOwner()
		return err
	})
	if err != nil {
		return 0, calls.Status(err)
	}
	return calls.Answer(into, acl)
}
