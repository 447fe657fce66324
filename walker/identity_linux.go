package walker

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// label is what a share or a disk goes by.
type label struct {
	digest int64
	// serial is that of a disk, if it can be read.
	serial string
	// isCurrent is unset after any change of the mount table, as the kernel may have given the id and
	// the device of the mount to another disk.
	isCurrent bool
}

// processLabel stands for any disk whose serial is not known, so that each start doubts it.
var processLabel = time.Now().String()

func (s *Source) labelOf(on Mount) label {
	if on.label.isCurrent {
		return on.label
	}
	l, name := label{isCurrent: true}, on.Address
	if on.identity == bySerial {
		l.serial = serialOf(on)
		name = l.serial
	}
	if name == "" && on.identity == bySerial {
		name = fmt.Sprint(processLabel, on.ID, on.generation)
	}
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(name))
	l.digest = int64(sum.Sum64())
	s.table.learn(on, func(m *Mount) { m.label = l })
	return l
}

// serialOf reads the device where it may, and otherwise asks what udev has found there.
func serialOf(on Mount) string {
	if !isDevice(on.Address, on.Device) {
		return ""
	}
	if device, err := os.Open(on.Address); err == nil {
		defer device.Close()
		sector := make([]byte, 512)
		_, _ = device.ReadAt(sector, 0)
		return serialIn(sector)
	}
	links, _ := filepath.Glob("/dev/disk/by-uuid/*")
	for _, link := range links {
		if isDevice(link, on.Device) {
			return strings.ReplaceAll(filepath.Base(link), "-", "")
		}
	}
	return ""
}

func isDevice(path string, number uint64) bool {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	return err == nil && st.Mode&unix.S_IFMT == unix.S_IFBLK && st.Rdev == number
}

// bootSectors says where each kind has its name and its serial.
var bootSectors = []struct {
	name                   string
	nameAt, serialAt, size int
}{{"EXFAT", 3, 100, 4}, {"NTFS", 3, 72, 8}, {"FAT32", 82, 67, 4}, {"FAT", 54, 39, 4}}

// serialIn spells it as udev does, without the dash.
func serialIn(sector []byte) string {
	for _, kind := range bootSectors {
		if bytes.HasPrefix(sector[kind.nameAt:], []byte(kind.name)) {
			var number [8]byte
			copy(number[:], sector[kind.serialAt:][:kind.size])
			return fmt.Sprintf("%0*X", 2*kind.size, binary.LittleEndian.Uint64(number[:]))
		}
	}
	return ""
}

// isSubvolume reports whether a folder starts a range of inode numbers of its own.
func (m Mount) isSubvolume(st Stat) bool {
	const topOfSubvolume = 256
	return m.identity == bySubvolume && st.IsFolder() && st.Inode == topOfSubvolume
}

// identified gives the top of a volume, a name in an open folder, the digest of its file system. That
// has only what stays the same from one mount to the next.
func (s *Source) identified(on Mount, folder int, name string, st Stat) Stat {
	st.IsTop, st.isSnapshot = true, on.isSubvolume(st) && !st.MountRoot
	fd, err := unix.Openat(folder, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return st
	}
	defer unix.Close(fd)
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return st
	}
	data := binary.LittleEndian.AppendUint32(nil, uint32(fs.Type))
	switch traitsOf(typeNames[uint32(fs.Type)], "").identity {
	case byID, bySubvolume:
		data, _ = binary.Append(data, binary.LittleEndian, fs.Fsid.Val) // fails only on other types
	}
	if s.trusts && on.identity == bySerial {
		st.volumeKind = crc32.ChecksumIEEE(data) | 1
		data = append(data, s.labelOf(on).serial...)
	}
	st.Volume = crc32.ChecksumIEEE(data) | 1
	return st
}

// IsOtherVolume reports whether the top of a volume is surely not the one that had this Volume.
// A subvolume may be a snapshot of that, and a disk's serial may be unknown, now or then.
func (s Stat) IsOtherVolume(known uint32) bool {
	isTelling := s.Volume != 0 && s.Volume != s.volumeKind && !s.isSnapshot
	return isTelling && known != 0 && known != s.Volume && known != s.volumeKind
}
