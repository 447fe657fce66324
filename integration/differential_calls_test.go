package integration

import (
	"bytes"
	byteorder "encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// latestSetTime tells the times that a call has set from those of the clock.
const latestSetTime = 1_500_000_000

// player makes random calls in its thread's working folder.
type player struct {
	dice
	fds [4]int
}

func (p *player) among(values ...int) int { return values[p.IntN(len(values))] }

func (p *player) path() string {
	return []string{"a", "a", "b", "b", "c", "d", "e", "d/a", "d/b", "d/e", "e/a", "d/e/a"}[p.IntN(12)]
}

func (p *player) folderPath() string { return []string{"d", "e", "d/e"}[p.IntN(3)] }

func (p *player) mode() uint32 {
	mode := uint32(p.among(0o777, 0o777, 0o777, 0o666, 0o755, 0o770, 0o640, 0, 0o4777, 0o2777, 0o2767, 0o6777, 0o1777))
	if os.Geteuid() != 0 {
		// docs/mirror.md says how mappings and closed folders differ on such a mount.
		return mode&^(unix.S_ISUID|unix.S_ISGID) | unix.S_IRWXU
	}
	return mode
}

// owners names at least one. The kernel reports a chown that names nobody as it does
// a write, so that has a test of its own.
func (p *player) owners() (uid, gid int) {
	if uid, gid = p.among(-1, -1, 0, 4001, 4002), p.among(-1, 0, 4001, 4002, 4003); uid < 0 && gid < 0 {
		return p.owners()
	}
	return uid, gid
}

func (p *player) offset() int64 { return int64(p.among(0, 0, 4096, p.IntN(9000), p.IntN(300_000))) }

func (p *player) data() []byte {
	return bytes.Repeat([]byte{byte(1 + p.IntN(255))}, p.among(1, 100, 4096, 1+p.IntN(20_000)))
}

func (p *player) acl() []byte {
	const version, owner, user, owningGroup, group, mask, others = 2, 1, 2, 4, 8, 16, 32
	acl := byteorder.LittleEndian.AppendUint32(nil, version)
	entries := [][2]uint32{{owner}, {user, 4001}, {owningGroup}, {group, 4003}, {mask}, {others}}
	if p.oneIn(4) {
		entries = [][2]uint32{{owner}, {owningGroup}, {others}}
	}
	for _, entry := range entries {
		acl = byteorder.LittleEndian.AppendUint32(acl, entry[0]|uint32(p.among(7, 7, 7, 6, 5, 0))<<16)
		acl = byteorder.LittleEndian.AppendUint32(acl, entry[1])
	}
	return acl
}

func (p *player) xattr() string {
	return []string{"user.a", "user.b", "trusted.a", "system.posix_acl_access", "system.posix_acl_default"}[p.IntN(5)]
}

// onPath makes a call, and also tells what is at its path afterwards.
func (p *player) onPath(path string, call func(path string) string) string {
	result := call(path)
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return fmt.Sprintf("%s: %s; %v", path, result, err)
	}
	return fmt.Sprintf("%s: %s; %s", path, result, describeStat(&st))
}

// onFile makes a call, and also tells what its open file is afterwards.
func (p *player) onFile(call func(fd int) string) string {
	slot := p.IntN(len(p.fds))
	result := call(p.fds[slot])
	var st unix.Stat_t
	if err := unix.Fstat(p.fds[slot], &st); err != nil {
		return fmt.Sprintf("#%d: %s; %v", slot, result, err)
	}
	return fmt.Sprintf("#%d: %s; %s", slot, result, describeStat(&st))
}

// onData keeps a call to regular files: a folder's offsets are each file system's own.
func (p *player) onData(call func(fd int) string) string {
	return p.onFile(func(fd int) string {
		if !isOfKind(fd, unix.S_IFREG) {
			return "no file"
		}
		return call(fd)
	})
}

func isOfKind(fd int, kind uint32) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == kind
}

func (p *player) open(path string, flags int) string {
	slot, mode := p.IntN(len(p.fds)), p.mode()
	return p.onPath(path, func(path string) string {
		var st unix.Stat_t
		if unix.Stat(path, &st) == nil && st.Mode&unix.S_IFMT != unix.S_IFREG && st.Mode&unix.S_IFMT != unix.S_IFDIR {
			return "a special file stays closed"
		}
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, mode)
		if err == nil {
			_ = unix.Close(p.fds[slot])
			p.fds[slot] = fd
		}
		return fmt.Sprintf("open #%d %#o %o %v", slot, flags, mode, err)
	})
}

func openAtRandom(p *player) string {
	return p.open(p.path(), p.among(unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR, unix.O_RDWR)|
		p.among(0, unix.O_CREAT, unix.O_CREAT, unix.O_CREAT|unix.O_EXCL)|p.among(0, 0, 0, unix.O_TRUNC, unix.O_APPEND, unix.O_NOFOLLOW))
}

func unlinkAtRandom(p *player) string {
	return p.onPath(p.path(), func(path string) string { return fmt.Sprint("unlink ", unix.Unlink(path)) })
}

// listTwice lists a folder, and again from the offset of one of its entries.
func listTwice(fd, pick int) string {
	list := func(offset int64) (names []string, offsets []int64, err error) {
		buffer, n := make([]byte, 8<<10), 0
		for _, err = unix.Seek(fd, offset, unix.SEEK_SET); err == nil; {
			if n, err = unix.Getdents(fd, buffer); n <= 0 {
				break
			}
			for rest := buffer[:n]; len(rest) > 0; rest = rest[byteorder.NativeEndian.Uint16(rest[16:]):] {
				names = append(names, fmt.Sprint(unix.ByteSliceToString(rest[19:]), ":", rest[18]))
				offsets = append(offsets, int64(byteorder.NativeEndian.Uint64(rest[8:])))
			}
		}
		return names, offsets, err
	}
	names, offsets, err := list(0)
	if len(names) == 0 {
		return fmt.Sprint("list ", err)
	}
	pick %= len(names)
	rest, _, err := list(offsets[pick])
	return fmt.Sprint("list ", slices.Sorted(slices.Values(names)), slices.Equal(rest, names[pick+1:]), err)
}

// randomCalls each make a call, and say what they asked and what came of it.
var randomCalls = []func(p *player) string{
	openAtRandom, openAtRandom, openAtRandom, unlinkAtRandom, unlinkAtRandom,
	func(p *player) string { return p.open(p.folderPath(), unix.O_DIRECTORY) },
	func(p *player) string {
		return p.open(p.folderPath(), unix.O_TMPFILE|unix.O_RDWR|p.among(0, 0, unix.O_EXCL))
	},
	func(p *player) string {
		mask := p.among(0, 0, 0o022, 0o077)
		unix.Umask(mask)
		return fmt.Sprintf("umask %o", mask)
	},
	func(p *player) string {
		return p.onPath(p.folderPath(), func(path string) string { return fmt.Sprint("mkdir ", unix.Mkdir(path, p.mode())) })
	},
	func(p *player) string {
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("rmdir ", unix.Rmdir(path)) })
	},
	func(p *player) string {
		return p.onPath(p.path(), func(path string) string {
			if p.oneIn(2) {
				return fmt.Sprint("symlink ", unix.Symlink(p.path(), path))
			}
			kind := uint32(p.among(unix.S_IFREG, unix.S_IFIFO, unix.S_IFSOCK, unix.S_IFCHR))
			return fmt.Sprint("mknod ", unix.Mknod(path, kind|p.mode(), int(unix.Mkdev(4000, 70_000))))
		})
	},
	func(p *player) string {
		from := p.path()
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("link ", from, " ", unix.Link(from, path)) })
	},
	func(p *player) string {
		return p.onFile(func(fd int) string {
			return p.onPath(p.path(), func(path string) string {
				return fmt.Sprint("linkat ", unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", fd), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW))
			})
		})
	},
	func(p *player) string {
		from, flags := p.path(), uint(p.among(0, 0, 0, unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE))
		return p.onPath(p.path(), func(path string) string {
			return fmt.Sprint("rename ", from, " ", flags, unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, path, flags))
		})
	},
	func(p *player) string {
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("chmod ", unix.Chmod(path, p.mode())) })
	},
	func(p *player) string {
		return p.onFile(func(fd int) string { return fmt.Sprint("fchmod ", unix.Fchmod(fd, p.mode())) })
	},
	func(p *player) string {
		uid, gid := p.owners()
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("chown ", uid, gid, unix.Lchown(path, uid, gid)) })
	},
	func(p *player) string {
		uid, gid := p.owners()
		return p.onFile(func(fd int) string { return fmt.Sprint("fchown ", uid, gid, unix.Fchown(fd, uid, gid)) })
	},
	func(p *player) string {
		set := unix.NsecToTimespec(p.Int64N(latestSetTime*2e9) - latestSetTime*1e9)
		now, omit := unix.Timespec{Nsec: unix.UTIME_NOW}, unix.Timespec{Nsec: unix.UTIME_OMIT}
		times := [][]unix.Timespec{{set, set}, {omit, set}, {set, omit}, {now, now}, {omit, now}}[p.IntN(5)]
		return p.onPath(p.path(), func(path string) string {
			return fmt.Sprint("utimens ", times, unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW))
		})
	},
	func(p *player) string {
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("truncate ", unix.Truncate(path, p.offset())) })
	},
	func(p *player) string {
		mask := uint32(p.IntN(8))
		return p.onPath(p.path(), func(path string) string {
			return fmt.Sprint("access ", mask, unix.Faccessat2(unix.AT_FDCWD, path, mask, unix.AT_EACCESS))
		})
	},
	func(p *player) string {
		name, flags := p.xattr(), p.among(0, 0, unix.XATTR_CREATE, unix.XATTR_REPLACE)
		return p.onPath(p.path(), func(path string) string {
			return fmt.Sprint("setxattr ", name, " ", flags, unix.Lsetxattr(path, name, p.acl(), flags))
		})
	},
	func(p *player) string {
		name := p.xattr()
		return p.onFile(func(fd int) string { return fmt.Sprint("fsetxattr ", name, " ", unix.Fsetxattr(fd, name, p.acl(), 0)) })
	},
	func(p *player) string {
		name := p.xattr()
		return p.onPath(p.path(), func(path string) string { return fmt.Sprint("removexattr ", name, " ", unix.Lremovexattr(path, name)) })
	},
	func(p *player) string {
		name, into := p.xattr(), make([]byte, p.among(0, 4, 200))
		return p.onPath(p.path(), func(path string) string {
			n, err := unix.Lgetxattr(path, name, into)
			return fmt.Sprint("getxattr ", name, " ", n, err, " ", describeXattrs(path))
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			n, err := unix.Write(fd, p.data())
			return fmt.Sprint("write ", n, err)
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			offset := p.offset()
			n, err := unix.Pwrite(fd, p.data(), offset)
			return fmt.Sprint("pwrite ", offset, n, err)
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			into := make([]byte, 400_000)
			n, err := unix.Pread(fd, into, p.offset())
			return fmt.Sprint("pread ", n, err, crc32.ChecksumIEEE(into[:max(n, 0)]))
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			offset, err := unix.Seek(fd, p.offset()-100, p.among(unix.SEEK_SET, unix.SEEK_CUR, unix.SEEK_END))
			return fmt.Sprint("seek ", offset, err)
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string { return fmt.Sprint("ftruncate ", unix.Ftruncate(fd, p.offset())) })
	},
	func(p *player) string {
		mode := uint32(p.among(0, unix.FALLOC_FL_KEEP_SIZE, unix.FALLOC_FL_KEEP_SIZE|unix.FALLOC_FL_PUNCH_HOLE, unix.FALLOC_FL_ZERO_RANGE))
		return p.onData(func(fd int) string {
			return fmt.Sprint("fallocate ", mode, unix.Fallocate(fd, mode, p.offset(), p.offset()))
		})
	},
	func(p *player) string {
		slot, from, to := p.IntN(len(p.fds)), p.offset(), p.offset()
		return p.onData(func(fd int) string {
			asked := fmt.Sprint("copy_file_range from #", slot, from, to)
			n, err := unix.CopyFileRange(p.fds[slot], &from, fd, &to, len(p.data()), 0)
			return fmt.Sprint(asked, " ", n, err)
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			var st unix.Stat_t
			_ = unix.Fstat(fd, &st)
			sharing := p.among(unix.MAP_SHARED, unix.MAP_SHARED, unix.MAP_PRIVATE)
			memory, err := unix.Mmap(fd, 0, int(st.Size), unix.PROT_READ|unix.PROT_WRITE, sharing)
			if err != nil {
				return fmt.Sprint("mmap ", err)
			}
			before := crc32.ChecksumIEEE(memory)
			copy(memory[p.IntN(len(memory)):], p.data())
			// When a store moves the mtime is left open by POSIX, so it is set afterwards.
			return fmt.Sprint("mmap ", sharing, before, unix.Msync(memory, unix.MS_SYNC), unix.Munmap(memory), unix.Futimes(fd, nil))
		})
	},
	func(p *player) string {
		return p.onFile(func(fd int) string {
			if p.oneIn(8) {
				return fmt.Sprint("fsync ", unix.Fsync(fd), unix.Fdatasync(fd))
			}
			if isOfKind(fd, unix.S_IFDIR) {
				return listTwice(fd, p.IntN(10))
			}
			how := p.among(unix.LOCK_SH, unix.LOCK_EX, unix.LOCK_UN)
			return fmt.Sprint("flock ", how, unix.Flock(fd, how|unix.LOCK_NB))
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			command := p.among(unix.F_SETLK, unix.F_OFD_SETLK)
			lock := unix.Flock_t{Type: int16(p.among(unix.F_RDLCK, unix.F_WRLCK, unix.F_UNLCK)), Start: p.Int64N(6), Len: p.Int64N(4)}
			return fmt.Sprint("lock ", command, lock, unix.FcntlFlock(uintptr(fd), command, &lock))
		})
	},
	func(p *player) string {
		return p.onData(func(fd int) string {
			command, lock := p.among(unix.F_GETLK, unix.F_OFD_GETLK), unix.Flock_t{Type: unix.F_WRLCK, Start: p.Int64N(6), Len: 1}
			err := unix.FcntlFlock(uintptr(fd), command, &lock)
			return fmt.Sprint("test a lock ", command, lock.Type == unix.F_UNLCK, err)
		})
	},
}
