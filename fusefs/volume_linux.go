package fusefs

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/blake3"
	"golang.org/x/sys/unix"
)

// volume is one of the file systems that the source spans.
type volume struct {
	// path is where it is mounted in the source. Unlike its device number, that
	// stays the same across boots.
	path string
	// steadyBirth is unset where copying a file up, or a client, changes the
	// birth time of an inode.
	steadyBirth bool
	// local is set where holding a deleted file open leaves no trace in its folder.
	local bool
	// refusesPassthrough is guarded by the mirror's mu.
	refusesPassthrough bool
}

// meet notes the file system of an entry, if it is the first seen there.
func (m *mirror) meet(at place, folderFD int, st *stat) {
	device := st.key().device
	if device == at.parent.key.device {
		return
	}
	m.mu.Lock()
	path, _ := at.path()
	v := m.volumes[device]
	m.mu.Unlock()
	// Device numbers are reused once a file system is unmounted.
	if v != nil && (v.path == "" || v.path == path || !st.isMountRoot() || m.isOn(v.path, device)) {
		return
	}
	v = &volume{path: cmp.Or(path, at.name)}
	isShare := slices.ContainsFunc(m.shares.reread(), func(s *share) bool { return s.mountID == int(st.Mnt_id) })
	if !isShare { // which would have to be asked
		fd, _ := unix.Openat(folderFD, at.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		v = newVolume(fd, v.path)
		_ = unix.Close(fd)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.volumes[device] = v
}

// isOn takes a share that does not answer to be where it was.
func (m *mirror) isOn(path string, device uint64) bool {
	return !m.shares.answers(path) || m.source.Look(path).Stat.Device == device
}

func newVolume(fd int, path string) *volume {
	v := &volume{path: path}
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return v
	}
	const zfs = 0x2fc12fc1
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfs:
		v.local, v.steadyBirth = true, true
	case unix.OVERLAYFS_SUPER_MAGIC:
		v.local = true
	}
	return v
}

// number returns the inode number that the mount shows. The mount is one device,
// so only the source's own file system keeps its numbers.
func (v *volume) number(inode uint64) uint64 {
	if v.path == "" {
		return inode
	}
	return madeUpNumber(inode, v.path)
}

// madeUpNumber returns an inode number that depends on nothing but its arguments.
// It lies far above real ones, yet is positive for programs that take it as signed.
func madeUpNumber(base uint64, name string) uint64 {
	sum := blake3.Sum256(append(binary.LittleEndian.AppendUint64(nil, base), name...))
	return binary.LittleEndian.Uint64(sum[:])>>2 | 1<<62
}
