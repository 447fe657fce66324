// Package home knows where the index of a source lives, and who is using it.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/zeebo/blake3"
	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/fusefs"
	"dowsefs/index"
	"dowsefs/walker"
)

// controlFile, in an index folder, has the address of the process that serves the
// index and, after a NUL, its mountpoint.
const controlFile = "control"

// Real returns a path as absolute and without symlinks, as far as it exists.
func Real(path string) (string, error) {
	if path == "" {
		return "", errors.New("a path is empty")
	}
	if !filepath.IsAbs(path) {
		// Not filepath.Abs: a .. after a symlink cannot be settled by its spelling.
		cwd, err := syscall.Getwd()
		if err != nil {
			return "", fmt.Errorf("finding the working directory: %w", err)
		}
		path = cwd + "/" + path
	}
	resolved, err := resolve(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTCONN) {
		folder, name := filepath.Split(strings.TrimRight(path, "/"))
		resolved, err = Real(folder)
		resolved = filepath.Join(resolved, name)
	}
	return resolved, err
}

// resolve has the kernel follow a path. Unlike a stat, that asks nothing of a mount whose top it is,
// which may be dead, another user's, or over a source that fails.
func resolve(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	return os.Readlink(walker.ProcPath(fd))
}

// userFolder follows the XDG Base Directory Specification.
func userFolder(variable, inHome string) (string, error) {
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return folder, nil
	}
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		me, err := user.Current()
		if err != nil {
			return "", errors.New("there is no home folder for the index; set HOME, or give --index")
		}
		home = me.HomeDir
	}
	return filepath.Join(home, inHome), nil
}

func stateFolder() (string, error) {
	state, err := userFolder("XDG_STATE_HOME", ".local/state")
	return filepath.Join(state, "dowsefs"), err
}

// Thumbnails returns the cache that this user's file managers read, or "".
func Thumbnails() string {
	cache, err := userFolder("XDG_CACHE_HOME", ".cache")
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "thumbnails")
}

func errNoIndex(dir string) error {
	return fmt.Errorf("there is no index in %s; make one with dowsefs index or dowsefs mount", dir)
}

// Folder returns the index folder of a source: chosen, or else the default.
func Folder(chosen, source string) (string, error) {
	if chosen != "" {
		return Real(chosen)
	}
	state, err := stateFolder()
	if err != nil {
		return "", err
	}
	name := strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || r == '/' {
			return '_'
		}
		return r
	}, strings.TrimLeft(filepath.Base(source), ".-"))
	sum := blake3.Sum256([]byte(source))
	return filepath.Join(state, fmt.Sprintf("%.40s-%x", name, sum[:8])), nil
}

// Place is a path in an indexed source.
type Place struct {
	Source, Index string
	// Scope is the path relative to Source.
	Scope string
}

// Find returns the nearest indexed source that holds a real path.
func Find(chosen, path string) (Place, error) {
	for above := path; ; above = filepath.Dir(above) {
		dir, err := Folder(chosen, above)
		if err != nil {
			return Place{}, err
		}
		source, err := index.SourceOf(dir)
		scope, inside := walker.Below(strings.Trim(source, "/"), path[1:])
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case err == nil && inside:
			return Place{Source: source, Index: dir, Scope: scope}, nil
		case err == nil:
			return Place{}, fmt.Errorf("%s is the index of %s, and %s is not in there", dir, source, path)
		case !missing:
			return Place{}, err
		case chosen != "":
			return Place{}, errNoIndex(dir)
		case above == "/":
			return Place{}, fmt.Errorf("%s is in no mount and has no index; "+
				"run dowsefs index or dowsefs mount on it, or name its index with --index", path)
		}
	}
}

// Publish tells later commands where the holder of an index answers.
func Publish(folder *os.File, address, mountpoint string) error {
	return os.WriteFile(controlPath(folder), []byte(address+"\x00"+mountpoint), 0o600)
}

// Retract undoes [Publish].
func Retract(folder *os.File) { _ = os.Remove(controlPath(folder)) }

func controlPath(folder *os.File) string {
	return walker.ProcPath(int(folder.Fd())) + "/" + controlFile
}

// Release gives up a claim. To close the folder would not do that while a
// process that has it open is stuck in a hung share.
func Release(folder *os.File) {
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN)
	_ = folder.Close()
}

// Holder is a process that serves an index.
type Holder struct {
	*control.Client
	Mountpoint string // "" for dowsefs index
}

// Acquire claims an index, or else connects to the process that serves it. It
// waits for one that is closing, or that only holds it for a search.
func Acquire(dir, source string) (*os.File, *Holder, error) {
	const patience = 30 * time.Second
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		// Seen through a mount, the folder has a lock of its own, which is free.
		if holder := HolderOf(dir); holder != nil {
			known, err := index.SourceOf(dir)
			if err == nil && known != source {
				holder.Close()
				return nil, nil, fmt.Errorf("%s is in use as the index of %s; choose another folder with --index",
					dir, known)
			}
			return nil, holder, nil
		}
		folder, err := index.Claim(dir, source)
		if !errors.Is(err, index.ErrInUse) {
			return folder, nil, err
		}
		if time.Now().After(deadline) {
			return nil, nil, fmt.Errorf("the index %s is in use by a process that does not answer; "+
				"find it with fuser", dir)
		}
	}
}

// HolderOf connects to the process that serves an index, and returns nil if none does.
func HolderOf(dir string) *Holder {
	path := filepath.Join(dir, controlFile)
	content, err := os.ReadFile(path)
	var st syscall.Stat_t
	if err != nil || syscall.Stat(path, &st) != nil {
		return nil
	}
	address, mountpoint, whole := strings.Cut(string(content), "\x00")
	if mountpoint != "" {
		// Right after umount, the process has yet to notice.
		if mounted, _, err := fusefs.Locate(mountpoint); err == nil && mounted != address {
			return nil
		}
	}
	client, err := control.Dial(address, int(st.Uid))
	if err != nil || !whole {
		return nil
	}
	return &Holder{Client: client, Mountpoint: mountpoint}
}

// Claim is [Acquire] for those who need the index to themselves.
func Claim(dir, source string) (*os.File, error) {
	folder, holder, err := Acquire(dir, source)
	if holder == nil {
		return folder, err
	}
	defer holder.Close()
	if holder.Mountpoint == "" {
		return nil, fmt.Errorf("the index %s is in use by dowsefs index (process %d); wait for it to finish",
			dir, holder.Peer)
	}
	return nil, fmt.Errorf("the index %s is in use by the mount on %s (process %d); "+
		"unmount that first, or bring it up to date with dowsefs wait --rescan", dir, holder.Mountpoint, holder.Peer)
}
