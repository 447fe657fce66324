package walker

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"dowsefs/internal/xdgtags"
)

// ReadTags fills in the tags of an entry of the listing, during its visit. A listing
// leaves them out, since they cost as much as all else.
func (l *Listing) ReadTags(e *Entry) { e.readTags(l.fd) }

// ReadTagsOf is [Listing.ReadTags] for several entries, about which a server is asked at once.
func (l *Listing) ReadTagsOf(entries []*Entry) {
	l.helpers.each(len(entries), func(i int) { l.ReadTags(entries[i]) })
}

// readTags finds none where the attribute may not be read, and so neither may the file.
func (e *Entry) readTags(folder int) {
	if e.Err != nil || e.Skipped != "" || !e.Stat.IsFile() && !e.Stat.IsFolder() {
		return
	}
	// Asking for the size costs less, and most files have none.
	if size, err := getAttribute(folder, e.Name, nil); err != nil || size == 0 {
		return
	}
	const longest = 64 << 10
	value := make([]byte, longest)
	if n, err := getAttribute(folder, e.Name, value); err == nil {
		e.Tags = string(value[:n])
	}
}

// lacksGetxattrat is set on kernels before 6.13, where the way through /proc takes
// three times as long.
var lacksGetxattrat atomic.Bool

var tagsAttributeName = []byte(xdgtags.Attribute + "\x00")

func getAttribute(folder int, name string, into []byte) (int, error) {
	if !lacksGetxattrat.Load() {
		path := append([]byte(name), 0)
		// A pointer is as wide as the kernel's field only on 64 bits; elsewhere the call fails.
		args := struct {
			value       *byte
			size, flags uint32
		}{value: unsafe.SliceData(into), size: uint32(len(into))}
		n, _, errno := unix.Syscall6(unix.SYS_GETXATTRAT, uintptr(folder), uintptr(unsafe.Pointer(&path[0])), unix.AT_SYMLINK_NOFOLLOW,
			uintptr(unsafe.Pointer(&tagsAttributeName[0])), uintptr(unsafe.Pointer(&args)), unsafe.Sizeof(args))
		switch errno {
		case 0:
			return int(n), nil
		case unix.ENOSYS, unix.EPERM, unix.EINVAL: // a container's filter gives EPERM
			lacksGetxattrat.Store(true)
		default:
			return 0, errno
		}
	}
	return unix.Lgetxattr(ProcPath(folder)+"/"+name, xdgtags.Attribute, into)
}
