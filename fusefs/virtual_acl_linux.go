package fusefs

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// virtualACL gives a folder hit the real folder's ACL, with its real owner as a
// named user. The kernel has one owner for the node, the last user who asked, and
// judges all who are there at that moment by the rest.
func (l *searchLayer) virtualACL(v *virtual, into []byte) (uint32, fuse.Status) {
	f, ok := v.shape.(hitFolder)
	if !ok {
		return 0, fuse.ENOATTR
	}
	var acl []byte
	err := l.descend(v.scope, f.path, func(at place, folderFD int) error {
		const listable = unix.S_IROTH | unix.S_IXOTH
		st, err := statAt(folderFD, at.name)
		if err != nil {
			return err
		}
		if st.Mode&listable == listable && st.Mode>>3&listable == listable || st.Mode&unix.S_IRWXG == 0 {
			return unix.ENODATA // the mode lets in everybody, or the kernel reads no ACL
		}
		entries, err := walker.ACLAt(folderFD, at.name, uint32(st.Mode))
		acl = encodeACL(withNamedOwner(entries, st.Uid, st.Mode))
		return err
	})
	if err != nil {
		return 0, status(err)
	}
	return answer(into, acl)
}

// withNamedOwner keeps the order that the kernel demands.
func withNamedOwner(acl []walker.ACLEntry, owner uint32, mode uint16) []walker.ACLEntry {
	acl = slices.DeleteFunc(acl, func(e walker.ACLEntry) bool {
		return e.Tag == walker.ACLMask || e.Tag == walker.ACLUser && e.ID == owner
	})
	acl = append(acl, walker.ACLEntry{Tag: walker.ACLUser, Bits: mode >> 6 & 7, ID: owner}, walker.ACLEntry{Tag: walker.ACLMask, Bits: mode >> 3 & 7})
	slices.SortFunc(acl, func(a, b walker.ACLEntry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return acl
}

func encodeACL(acl []walker.ACLEntry) []byte {
	const version = 2
	value := binary.LittleEndian.AppendUint32(nil, version)
	for _, e := range acl {
		value = binary.LittleEndian.AppendUint16(value, e.Tag)
		value = binary.LittleEndian.AppendUint16(value, e.Bits)
		value = binary.LittleEndian.AppendUint32(value, e.ID)
	}
	return value
}
