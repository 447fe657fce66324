package walker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Watch stands for a watched folder, wherever that moves. 0 is none.
type Watch int32

// Event says that something happened to a name in a watched folder.
type Event struct {
	Watch Watch
	Name  string
	// FromWatch and FromName are the place before a rename, if it is watched too.
	FromWatch Watch
	FromName  string
	// Closed is when the file was last closed after writing, or a little later.
	// Stores to a mapping leave no other sign.
	Closed time.Time
}

// News is what a [Watcher] has seen.
type News struct {
	Events []Event
	// Overflowed is set when events were lost, so that anything may have changed.
	Overflowed bool
	// Mounts has the paths at which a file system came or went.
	Mounts []string
}

// Watcher sees the changes that this kernel makes to a source, through inotify.
// It is safe for concurrent use.
type Watcher struct {
	inotify *os.File
	fd      int
	mounts  *mountNews
	ready   chan struct{}
	stopped sync.WaitGroup

	mu     sync.Mutex
	buffer []byte
	news   News
	places map[place]int  // in news.Events, since the last rename
	moves  map[uint32]int // there too, by the cookie of a rename's first half
	// tops has the id of the mount for each watched folder that is the top of one.
	tops map[Watch]int
}

type place struct {
	watch Watch
	name  string
}

// NewWatcher returns a watcher without any folder, which the caller closes.
func (s *Source) NewWatcher() (*Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if errors.Is(err, unix.EMFILE) {
		return nil, errors.New("the limit fs.inotify.max_user_instances is reached; raise it with sysctl")
	}
	if err != nil {
		return nil, os.NewSyscallError("inotify", err)
	}
	w := &Watcher{
		inotify: os.NewFile(uintptr(fd), "inotify"), fd: fd, ready: make(chan struct{}, 1),
		buffer: make([]byte, 64<<10), tops: map[Watch]int{},
	}
	raw, err := w.inotify.SyscallConn()
	if err == nil {
		w.mounts, err = s.openMountNews()
	}
	if err != nil {
		return nil, errors.Join(err, w.inotify.Close())
	}
	w.stopped.Go(func() {
		// The pause lets the kernel merge the events of a file that is being written.
		for raw.Read(func(uintptr) bool { return w.drain() }) == nil {
			w.signal()
			time.Sleep(10 * time.Millisecond)
		}
	})
	w.stopped.Go(func() { w.mounts.follow(w.signal) })
	return w, nil
}

// Close stops the watcher.
func (w *Watcher) Close() {
	_ = w.inotify.Close()
	w.mounts.stop()
	w.stopped.Wait()
	w.mounts.close()
}

// Add watches an open folder. If changes to it may go unseen all the same, the
// error says why.
func (w *Watcher) Add(folder int, st Stat) (Watch, error) {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
		unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK
	traits := w.mounts.source.mountOf(st).Traits
	if traits.Automount {
		return 0, nil // its folders come and go with their mounts
	}
	watch, err := unix.InotifyAddWatch(w.fd, ProcPath(folder), events)
	if errors.Is(err, unix.ENOSPC) {
		return 0, errWatchLimit
	}
	if err != nil {
		return 0, os.NewSyscallError("inotify", err)
	}
	if st.MountRoot {
		w.mu.Lock()
		w.tops[Watch(watch)] = st.MountID
		w.mu.Unlock()
	}
	if !traits.Events {
		return Watch(watch), remoteError(traits.Type)
	}
	return Watch(watch), nil
}

var errWatchLimit = errors.New("the limit fs.inotify.max_user_watches is reached; raise it with sysctl")

type remoteError string

func (kind remoteError) Error() string {
	return strings.ToUpper(string(kind)) + " file systems do not tell of changes made elsewhere"
}

// Remove stops watching a folder.
func (w *Watcher) Remove(watch Watch) { _, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) }

// Ready gives a value when there may be news.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

func (w *Watcher) signal() {
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// Take returns all that happened between the last call and this one.
func (w *Watcher) Take() News {
	w.drain()
	mounts := w.mounts.changes()
	w.mu.Lock()
	defer w.mu.Unlock()
	news := w.news
	w.news, w.places, w.moves, news.Mounts = News{}, nil, nil, mounts
	return news
}

// drain empties the kernel's queue, and reports whether it held anything.
func (w *Watcher) drain() (some bool) {
	const mostRounds = 64 // a storm of events must not keep Take from returning
	w.mu.Lock()
	defer w.mu.Unlock()
	for range mostRounds {
		n, _ := unix.Read(w.fd, w.buffer)
		if n <= 0 {
			break
		}
		some = true
		for rest, now := w.buffer[:n], time.Now(); len(rest) > 0; {
			field := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
			end := unix.SizeofInotifyEvent + field(3)
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			w.note(place{Watch(field(0)), name}, field(1), field(2), now)
			rest = rest[end:]
		}
	}
	return some
}

func (w *Watcher) note(at place, mask, cookie uint32, now time.Time) {
	const mostEvents = 1 << 16
	events := &w.news.Events
	if mask&unix.IN_Q_OVERFLOW != 0 || len(*events) == mostEvents {
		w.news.Overflowed = true
		return
	}
	if mask&unix.IN_UNMOUNT != 0 && w.tops[at.watch] != 0 {
		w.mounts.source.table.noteUnmount(w.tops[at.watch])
	}
	if mask&unix.IN_IGNORED != 0 {
		delete(w.tops, at.watch)
	}
	if at.name == "" {
		return // the folder above tells of it too
	}
	if w.places == nil || mask&unix.IN_MOVE != 0 {
		w.places = map[place]int{}
	}
	if i, ok := w.moves[cookie]; ok && mask&unix.IN_MOVED_TO != 0 {
		e := &(*events)[i]
		e.FromWatch, e.FromName, e.Watch, e.Name = e.Watch, e.Name, at.watch, at.name
		return
	}
	i, ok := w.places[at]
	if !ok {
		i, *events = len(*events), append(*events, Event{Watch: at.watch, Name: at.name})
	}
	if mask&unix.IN_CLOSE_WRITE != 0 {
		(*events)[i].Closed = now
	}
	if mask&unix.IN_MOVED_FROM == 0 {
		w.places[at] = i
		return
	}
	if w.moves == nil {
		w.moves = map[uint32]int{}
	}
	w.moves[cookie] = i
}
