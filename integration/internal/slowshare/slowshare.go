// Package slowshare mounts a folder as a share would show it, for tests and the benchmark.
//
// Each call that reaches it is a round trip: it is counted, and takes a set time. As with SMB, the
// kernel keeps names and attributes for a second, a listing brings its entries' attributes along,
// and to read a small file takes an open, a read and a close. The kernel checks no rights. The
// share does, by the modes and by rules of its own that no mode shows.
package slowshare

import (
	"fmt"
	"maps"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Share is a mounted folder. Its paths are relative to its top, which is "".
type Share struct {
	server     *fuse.Server
	top        *node
	mountpoint string

	mu       sync.Mutex // guards all below
	delay    time.Duration
	failure  syscall.Errno
	rules    map[rule]bool
	counts   Counts
	inFlight int
	// failedOpens has the error of each file that cannot be opened.
	failedOpens map[string]syscall.Errno
}

// Counts tell what has reached a share.
type Counts struct {
	// Calls has the number of calls of each kind.
	Calls map[Kind]int
	// Opens has how often each file or folder was opened, or was refused.
	Opens map[string]int
	// MostInFlight is the greatest number of calls at one moment. Closes are left out, since
	// nobody waits for them.
	MostInFlight int
}

// Total is the number of calls of all kinds.
func (c Counts) Total() int {
	total := 0
	for _, n := range c.Calls {
		total += n
	}
	return total
}

func (c Counts) String() string {
	return fmt.Sprintf("%d calls, at most %d at once: %v", c.Total(), c.MostInFlight, c.Calls)
}

// Mount shows a folder at a mountpoint. If root mounts it, every user may come in.
func Mount(folder, mountpoint string, delay time.Duration) (*Share, error) {
	var st syscall.Stat_t
	if err := syscall.Stat(folder, &st); err != nil {
		return nil, &os.PathError{Op: "stat", Path: folder, Err: err}
	}
	s := &Share{mountpoint: mountpoint, delay: delay, rules: map[rule]bool{}, failedOpens: map[string]syscall.Errno{}}
	s.Reset()
	top := &node{&fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: folder, Dev: st.Dev}}, s}
	top.RootData.RootNode, s.top = top, top
	cached := time.Second
	options := &fs.Options{
		EntryTimeout: &cached, AttrTimeout: &cached, NullPermissions: true,
		RootStableAttr: &fs.StableAttr{Ino: st.Ino},
		MountOptions: fuse.MountOptions{
			Name: "slowshare", FsName: folder, DirectMount: true, AllowOther: os.Geteuid() == 0,
			MaxBackground: 1024, DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		},
	}
	server, err := fuse.NewServer(link{fs.NewNodeFS(top, options), s}, mountpoint, &options.MountOptions)
	if err != nil {
		return nil, fmt.Errorf("mounting %s: %w", mountpoint, err)
	}
	s.server = server
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return nil, fmt.Errorf("mounting %s: %w", mountpoint, err)
	}
	s.Reset()
	return s, nil
}

// Unmount takes the share away. As root it does so even while the share is in use.
func (s *Share) Unmount() error {
	if os.Geteuid() == 0 {
		return unix.Unmount(s.mountpoint, unix.MNT_DETACH)
	}
	return s.server.Unmount()
}

// SetDelay sets the time that each call takes from now on.
func (s *Share) SetDelay(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = delay
}

// Fail has every call end with an error, until it is called with 0. Files can still be closed.
func (s *Share) Fail(with syscall.Errno) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = with
}

// ForgetNames has the kernel look every name up again, as it would after a second.
func (s *Share) ForgetNames() {
	for name := range s.top.Children() {
		_ = s.top.NotifyEntry(name) // it fails if the kernel has forgotten already
	}
}

// Counts returns what has reached the share since it was mounted or last reset.
func (s *Share) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Counts{maps.Clone(s.counts.Calls), maps.Clone(s.counts.Opens), s.counts.MostInFlight}
}

// Reset starts the counts anew.
func (s *Share) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts = Counts{Calls: map[Kind]int{}, Opens: map[string]int{}}
}

// roundTrip counts and delays a call, and then has serve answer it unless the share is failing.
func (s *Share) roundTrip(kind Kind, serve func() fuse.Status) fuse.Status {
	s.mu.Lock()
	s.counts.Calls[kind]++
	s.inFlight++
	s.counts.MostInFlight = max(s.counts.MostInFlight, s.inFlight)
	delay := s.delay
	s.mu.Unlock()

	time.Sleep(delay)

	s.mu.Lock()
	s.inFlight--
	failure := s.failure
	s.mu.Unlock()
	if failure != 0 {
		return fuse.Status(failure)
	}
	return serve()
}

// countClose has no delay, since the kernel sends a close in the background.
func (s *Share) countClose() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts.Calls[Close]++
}

func (s *Share) countOpen(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts.Opens[path]++
}
