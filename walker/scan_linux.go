package walker

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Entry is a name in a folder.
type Entry struct {
	Name string
	Stat Stat
	// Err is set when the name could not be examined.
	Err error
	// Skipped says why the entry is not to be indexed, if it is not.
	Skipped string
	// Tags is the value of the attribute user.xdg.tags. See [Listing.ReadTags].
	Tags string
}

// Listing is the content of one folder.
type Listing struct {
	Path    string
	Began   time.Time
	Folder  Stat // zero if it could not be opened
	Entries []Entry
	// Err is set when Entries is not all that the folder holds.
	Err     error
	fd      int
	helpers helpers
}

// A scan has more workers than cores, as a share's answers come over the network.
var workers = min(max(runtime.GOMAXPROCS(0), 4), 16)

const bufferSize = 32 << 10

// buffers spares the many scans of a single folder a buffer each.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Scan lists the folder at path and passes the listing to visit, which returns
// the paths to list next. It calls visit from several goroutines, and returns
// when nothing is left or ctx ends. If opened is not nil, it gets each folder just
// before that is listed, which is when to start watching it.
func (s *Source) Scan(ctx context.Context, path string, opened func(path string, fd int, st Stat), visit func(*Listing) []string) {
	var (
		mu      sync.Mutex
		stack   = []string{path}
		running = 1
		group   sync.WaitGroup
		work    func()
	)
	work = func() {
		buffer := buffers.Get().(*[bufferSize]byte)
		defer buffers.Put(buffer)
		mu.Lock()
		defer mu.Unlock()
		for len(stack) > 0 && ctx.Err() == nil {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if len(stack) > 0 && running < workers {
				running++
				group.Go(work)
			}
			mu.Unlock()
			l := s.list(next, opened, buffer[:])
			more := visit(l)
			if l.fd >= 0 {
				_ = unix.Close(l.fd)
			}
			mu.Lock()
			stack = append(stack, more...)
		}
		running--
	}
	work()
	group.Wait()
}

func (s *Source) list(path string, opened func(string, int, Stat), buffer []byte) *Listing {
	l := &Listing{Path: path, Began: time.Now(), fd: -1}
	fd, err := s.openFolder(path)
	if err != nil {
		l.Err = err
		return l
	}
	l.fd = fd
	l.Folder, l.Err = s.StatOpen(fd, path)
	if l.Err != nil {
		return l
	}
	if opened != nil {
		opened(path, fd, l.Folder)
	}
	names, err := readNames(fd, buffer)
	l.Err = err
	if slices.Contains(names, ".git") || slices.Contains(names, ".gitignore") {
		s.reloadIgnores(path)
	} else if l.Err == nil {
		s.ignores.set(path, ignoreFiles{})
	}
	sieve := s.sieve(path, fd)
	if l.Err == nil {
		s.testCaseInPassing(sieve.on, fd, names)
	}
	l.Entries, l.helpers = make([]Entry, len(names)), sieve.on.helpers
	l.helpers.each(len(names), func(i int) { l.Entries[i] = sieve.entry(names[i]) })
	l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return Gone(e.Err) })
	return l
}

func (s *Source) openFolder(path string) (int, error) {
	fd, err := s.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOATIME)
	if errors.Is(err, unix.EPERM) {
		return s.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	}
	return fd, err
}

// readNames gives the order of the inodes, in which they lie on the disk and in the
// kernel's caches. After an error it returns those that it has.
func readNames(fd int, buffer []byte) ([]string, error) {
	type dirent struct {
		inode uint64
		name  string
	}
	const lengthAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	var found []dirent
	var err error
	for n := 1; n > 0 || errors.Is(err, unix.EINTR); {
		n, err = unix.Getdents(fd, buffer)
		all := string(buffer[:max(n, 0)])
		found = slices.Grow(found, len(all)/int(nameAt+1))
		for at := uintptr(0); at < uintptr(len(all)); at += uintptr(binary.NativeEndian.Uint16(buffer[at+lengthAt:])) {
			if name, _, _ := strings.Cut(all[at+nameAt:], "\x00"); name != "." && name != ".." {
				found = append(found, dirent{binary.NativeEndian.Uint64(buffer[at:]), name})
			}
		}
	}
	slices.SortFunc(found, func(a, b dirent) int { return cmp.Compare(a.inode, b.inode) })
	names := make([]string, len(found))
	for i, d := range found {
		names[i] = d.name
	}
	return names, err
}
