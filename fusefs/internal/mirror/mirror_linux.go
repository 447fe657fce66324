package mirror

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// mirror serves the source as it is. Its locks are taken in the order a node's opening, a handle's, a
// node's locks, claims, mu. Only mu is shared by all, and nothing asks the source under it.
type mirror struct {
	fuse.RawFileSystem // refuses what is not defined here, such as ioctls
	source             *walker.Source
	index              Index
	options            Options
	server             *fuse.Server
	device             uint64 // of the mount itself
	self               walker.Credentials
	writers            writers
	shares             shares
	// noPassthrough gives the reason, if there is none on any volume.
	noPassthrough func() error

	// mu guards the tables below and the nodes in them. Changes go to the index
	// under it, so that their paths and their order agree.
	mu                   sync.Mutex
	root                 *node
	nodes                map[uint64]*node
	inodes               map[inodeKey]*node
	volumes              map[uint64]*volume
	handles              map[uint64]*handle
	lastNode, lastHandle uint64
	watches              watches
	hits                 hitNames
	// dropping has the names that the kernel is being told to drop, each until its channel is closed.
	dropping   map[place]chan struct{}
	claims     map[place]bool
	claimEnded sync.Cond
	// keptNumbers has the nodes that still show the number which their file had before.
	keptNumbers map[uint64]*node
	retries     map[fuse.Caller]*retry
	// moves counts the places that nodes have lost.
	moves uint64
}

func newMirror(source *walker.Source, index Index, options Options) (*mirror, error) {
	m := &mirror{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), source: source, index: index, options: options,
		nodes: map[uint64]*node{}, inodes: map[inodeKey]*node{}, volumes: map[uint64]*volume{},
		handles: map[uint64]*handle{}, claims: map[place]bool{}, dropping: map[place]chan struct{}{},
		keptNumbers: map[uint64]*node{}, retries: map[fuse.Caller]*retry{},
		shares: shares{source: source},
	}
	m.claimEnded.L = &m.mu
	m.noPassthrough = sync.OnceValue(func() (reason error) {
		m.asSelf(func() { reason = m.probePassthrough() }) // the first to ask may be a guest's open
		return reason
	})
	top, err := hold(source.Open("", unix.O_PATH))
	if err != nil {
		return nil, err
	}
	defer top.close()
	m.root = m.newNode(&top.st, newVolume(mountOfTop(source, &top), ""), sameFile)
	m.volumes[top.st.key().device] = m.root.volume
	m.root.references = 1
	m.self, err = walker.OwnCredentials()
	return m, err
}

func (m *mirror) String() string { return "dowsefs" }

func (m *mirror) Init(server *fuse.Server) { m.server = server }

// OnUnmount closes what the kernel had no chance to release.
func (m *mirror) OnUnmount() {
	m.mu.Lock()
	handles := slices.Collect(maps.Values(m.handles))
	for who := range m.retries {
		m.endRetry(who)
	}
	m.mu.Unlock()
	for _, h := range handles {
		m.release(h)
	}
}

func (m *mirror) StatFs(_ <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	return m.withNode(in, func(_ *node, fd int) error {
		var st syscall.Statfs_t
		err := syscall.Fstatfs(fd, &st)
		out.FromStatfsT(&st)
		return err
	})
}

// status passes an error number on to the program unchanged.
func status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case !ok:
		return fuse.EIO
	case errno == unix.ENOSYS:
		// The kernel would stop asking for the whole mount, and then report
		// success for such as fsync.
		return fuse.ENOTSUP
	}
	return fuse.Status(errno)
}

// failure is the reverse of status.
func failure(code fuse.Status) error {
	if code.Ok() {
		return nil
	}
	return unix.Errno(code)
}

// uninterrupted repeats a call that one of the runtime's own signals cut short,
// as happens on network and FUSE sources.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
