package walker

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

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
}

// Listing is the content of one folder.
type Listing struct {
	Path    string
	Began   time.Time
	Folder  Stat // zero if it could not be opened
	Entries []Entry
	// Err is set when Entries is not all that the folder holds.
	Err error
}

// Scan lists the folder at path and passes the listing to visit, which returns
// the paths to list next. It calls visit from several goroutines, and returns
// when nothing is left or ctx ends. If opened is not nil, it gets each folder just
// before that is listed, which is when to start watching it.
func (s *Source) Scan(ctx context.Context, path string, opened func(path string, fd int, st Stat), visit func(*Listing) []string) {
	// More workers than cores, as a share's answers come over the network.
	workers := min(max(runtime.GOMAXPROCS(0), 4), 16)
	var (
		mu      sync.Mutex
		stack   = []string{path}
		running = 1
		group   sync.WaitGroup
		work    func()
	)
	work = func() {
		buffer := make([]byte, 32<<10)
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
			more := visit(s.list(next, opened, buffer))
			mu.Lock()
			stack = append(stack, more...)
		}
		running--
	}
	work()
	group.Wait()
}

func (s *Source) list(path string, opened func(string, int, Stat), buffer []byte) *Listing {
	l := &Listing{Path: path, Began: time.Now()}
	fd, err := s.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOATIME)
	if errors.Is(err, unix.EPERM) {
		fd, err = s.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	}
	if err != nil {
		l.Err = err
		return l
	}
	defer unix.Close(fd)
	if l.Folder, l.Err = StatAt(fd, ""); l.Err != nil {
		return l
	}
	if opened != nil {
		opened(path, fd, l.Folder)
	}
	var names []string
	for {
		n, err := unix.Getdents(fd, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if l.Err = err; n <= 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	if slices.Contains(names, ".git") || slices.Contains(names, ".gitignore") {
		s.reloadIgnores(path)
	} else if l.Err == nil {
		s.ignores.set(path, ignoreFiles{})
	}
	sieve := s.sieve(path, fd)
	l.Entries = make([]Entry, 0, len(names))
	for _, name := range names {
		if e := sieve.entry(name); !Gone(e.Err) {
			l.Entries = append(l.Entries, e)
		}
	}
	return l
}
