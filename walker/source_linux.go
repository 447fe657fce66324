package walker

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"
)

// Source is a folder held open, so that it stays within reach when something is
// mounted on top of it, and so that no symlink leads out of it.
type Source struct {
	dir   *os.File
	fd    int
	own   atomic.Pointer[Own]
	table *mountTable

	// trusts is set by [Source.Trusting].
	trusts   bool
	rules    Rules
	excludes *gitignore.Matcher
	ignores  ignores
}

// Own names what dowsefs itself may have put inside a source. Neither is entered.
type Own struct {
	MountDevice             uint64
	IndexDevice, IndexInode uint64
}

// NewSource wraps an open folder, which the caller closes after the last use. Any
// other file stands for a source that is absent.
func NewSource(dir *os.File, own Own) *Source {
	s := &Source{
		dir: dir, fd: int(dir.Fd()), table: &mountTable{signals: mountSignals().count()},
		ignores: ignores{levels: map[string]*ignoreLevel{}},
	}
	s.own.Store(&own)
	return s
}

// LeaveOut keeps scans and looks out of an index folder that was made after [NewSource].
func (s *Source) LeaveOut(index Stat) {
	s.own.Store(&Own{MountDevice: s.own.Load().MountDevice, IndexDevice: index.Device, IndexInode: index.Inode})
}

func (s *Source) isOwn(st Stat) bool {
	own := s.own.Load()
	return st.Device == own.MountDevice || st.Device == own.IndexDevice && st.Inode == own.IndexInode
}

// Open opens a path of any length and returns its descriptor. With O_PATH, a
// symlink at its end is opened itself; any other symlink gives ELOOP.
func (s *Source) Open(path string, flags int) (int, error) {
	dir := s.fd
	for {
		step, rest := path, ""
		stepFlags := flags | unix.O_NOFOLLOW
		if len(path) >= unix.PathMax {
			cut := strings.LastIndexByte(path[:unix.PathMax], '/')
			if cut > 0 {
				step, rest, stepFlags = path[:cut], path[cut+1:], unix.O_PATH|unix.O_DIRECTORY
			}
		}
		fd, err := openBeneath(dir, step, stepFlags)
		if dir != s.fd {
			_ = unix.Close(dir)
		}
		if err != nil || rest == "" {
			return fd, err
		}
		dir, path = fd, rest
	}
}

func openBeneath(dir int, path string, flags int) (int, error) {
	if path == "" {
		path = "."
	}
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	for {
		fd, err := unix.Openat2(dir, path, &how)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// OpenContent opens a regular file for reading, without touching its access time
// where that is allowed. Whatever else is at the path gives ENOENT, unopened:
// opening a device or a pipe has effects.
func (s *Source) OpenContent(path string) (*os.File, Stat, error) {
	pathFD, err := s.Open(path, unix.O_PATH)
	if err != nil {
		return nil, Stat{}, err
	}
	defer unix.Close(pathFD)
	st, err := s.StatOpen(pathFD, path)
	if err != nil {
		return nil, st, err
	}
	if !st.IsFile() {
		return nil, st, unix.ENOENT
	}
	fd, err := Reopen(pathFD, unix.O_RDONLY|unix.O_NOATIME)
	if errors.Is(err, unix.EPERM) {
		fd, err = Reopen(pathFD, unix.O_RDONLY)
	}
	if err != nil {
		return nil, st, err
	}
	file, on := os.NewFile(uintptr(fd), path), s.MountAt(path)
	if on.lateClose {
		_ = unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK}) // asks no server
	}
	if on.freshAtOpen {
		st, err = s.StatOpen(fd, path)
	}
	if err != nil {
		return nil, st, errors.Join(err, file.Close())
	}
	return file, st, nil
}

// Reopen opens the very file that fd refers to, whatever became of its name.
func Reopen(fd, flags int) (int, error) {
	for {
		opened, err := unix.Open(ProcPath(fd), flags|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return opened, err
		}
	}
}

// ProcPath names an open descriptor, for the calls that take only a path.
func ProcPath(fd int) string {
	return "/proc/self/fd/" + strconv.Itoa(fd)
}

// Gone reports whether err proves that nothing is at a path.
func Gone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
