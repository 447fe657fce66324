package mirror

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/walker"
)

// Entry is what has a real name, as it was just seen. It lasts only for the call that it is given to.
type Entry struct {
	m        *Mirror
	at       place
	folderFD int
	st       stat
}

// Kind is the type in its mode.
func (e *Entry) Kind() uint32 { return e.st.kind() }

// Key is that of its inode.
func (e *Entry) Key() InodeKey { return e.st.key() }

// Attr returns its attributes, for a virtual node that stands for it and has a number of its own.
func (e *Entry) Attr() fuse.Attr { return e.st.attr(e.at.parent.volume) }

// Modified returns its mtime.
func (e *Entry) Modified() time.Time { return time.Unix(e.st.Mtime.Sec, int64(e.st.Mtime.Nsec)) }

// Is reports whether it is the inode of a node.
func (e *Entry) Is(n *Node) bool { return e.m.recognizes(n, &e.st) }

// Hold returns its node, which lasts until [Mirror.ReleaseMade].
func (e *Entry) Hold() *Node { return e.m.adopt(e.at, e.folderFD, &e.st) }

// OfferAs answers the lookup of a name in a virtual folder with the entry's own node. Only on a private
// mount does the kernel keep that name, and only until the file loses a real one.
func (e *Entry) OfferAs(folder uint64, name string, out *fuse.EntryOut) {
	n := e.m.entered(e.at, e.folderFD, &e.st, out)
	if e.m.options.AllowOther {
		out.SetEntryTimeout(0)
		return
	}
	e.m.noteHit(n, hitName{folder, name})
}

// Readlink returns the target of a symlink.
func (e *Entry) Readlink() (string, error) {
	target, err := readlinkAt(e.folderFD, e.at.name)
	return string(target), err
}

// ACLNamingOwner returns its access ACL, with its owner as a named user.
func (e *Entry) ACLNamingOwner() ([]byte, error) {
	return walker.ACLNamingOwner(e.folderFD, e.at.name, e.st.Uid, uint32(e.st.Mode))
}
