package mirror

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/blake3"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// volume is one of the devices that the source spans: a file system, or a subvolume of one.
type volume struct {
	// salt sets its inode numbers apart, and is empty for the source's own. Unlike its device
	// number, it stays the same across boots.
	salt string
	// mount changes only for the volume of the top, when the source is replaced.
	mount atomic.Pointer[walker.Mount]
	// isAutomounted is set where it may be unmounted when idle, and come back as another device.
	isAutomounted bool
	// refusal is why the kernel takes none of its files for passthrough, under the mirror's mu.
	refusal error
}

func newVolume(mount walker.Mount, salt string) *volume {
	v := &volume{salt: salt}
	v.mount.Store(&mount)
	return v
}

func (v *volume) traits() *walker.Traits { return &v.mount.Load().Traits }

// isWatchable reports whether events and times tell of every change to its files.
func (v *volume) isWatchable() bool {
	traits := v.traits()
	return traits.Events && traits.BirthTimes && !v.isAutomounted
}

// meet notes the volume of an entry, if it is the first seen there. It asks nothing of a share.
func (m *Mirror) meet(at place, folderFD int, st *stat) {
	device := st.key().device
	m.mu.Lock()
	known := m.volumes[device]
	m.mu.Unlock()
	if known != nil && (known == at.parent.volume || known.salt == "") {
		return
	}
	m.mu.Lock()
	path, _ := at.path()
	m.mu.Unlock()
	mounts := m.source.Mounts()
	mount := m.source.MountAt(path)
	if i := slices.IndexFunc(mounts, func(mount walker.Mount) bool { return mount.ID == int(st.Mnt_id) }); i >= 0 {
		mount = mounts[i]
	}
	learnNumbering(&mount, folderFD, at.name, st)
	salt, isSubvolume := mount.Path, mount.Device != device && !mount.HasServer && st.kind() == unix.S_IFDIR
	switch {
	case isSubvolume:
		salt = cmp.Or(subvolumeID(folderFD, at.name), path)
	case mount.Device != device || salt == "": // as for a layer of overlayfs
		salt = cmp.Or(path, at.name)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	// Device numbers are used again once a file system is unmounted, or a subvolume deleted.
	known = m.volumes[device]
	if known != nil && known.isMounted(mounts) && (known.salt == salt || !isSubvolume) {
		return
	}
	for otherDevice, other := range m.volumes {
		if otherDevice != device && other.salt == salt && other.isMounted(mounts) && !other.traits().Automount {
			salt = fmt.Sprint(salt, "\x00", device) // the other has been moved away from here
		}
	}
	v := newVolume(mount, salt)
	v.isAutomounted = isAutomounted(mount, at.parent.volume)
	m.volumes[device] = v
}

// isMounted allows for a file system that was moved, or mounted again in the same place.
func (v *volume) isMounted(mounts []walker.Mount) bool {
	was := v.mount.Load()
	return slices.ContainsFunc(mounts, func(is walker.Mount) bool {
		isSame := is.Device == was.Device && is.Type == was.Type && is.Address == was.Address
		return isSame && (is.ID == was.ID || is.Path == was.Path)
	})
}

func learnNumbering(mount *walker.Mount, folderFD int, name string, st *stat) {
	if mount.HasServer {
		showsNodes, _ := walker.ShowsNodeID(folderFD, name, st.Ino)
		mount.StableInodes = mount.StableInodes && !showsNodes
	}
}

// mountOfTop returns the file system of the source's top.
func mountOfTop(source *walker.Source, top *held) walker.Mount {
	mount := source.Mounts()[0]
	learnNumbering(&mount, top.fd, "", &top.st)
	return mount
}

// subvolumeID tells a snapshot from the subvolume whose place and inode numbers it has taken.
func subvolumeID(folderFD int, name string) string {
	fd, err := unix.Openat(folderFD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return ""
	}
	return fmt.Sprint("\x00", fs.Fsid.Val)
}

// number returns the inode number that the mount shows. The mount is one device,
// so only the source's own file system keeps its numbers.
func (v *volume) number(inode uint64) uint64 {
	if v.salt == "" {
		return inode
	}
	return MadeUpNumber(inode, v.salt)
}

// MadeUpNumber returns an inode number that depends on nothing but its arguments.
// It lies far above real ones, yet is positive for programs that take it as signed.
func MadeUpNumber(base uint64, name string) uint64 {
	sum := blake3.Sum256(append(binary.LittleEndian.AppendUint64(nil, base), name...))
	return binary.LittleEndian.Uint64(sum[:])>>2 | 1<<62
}
