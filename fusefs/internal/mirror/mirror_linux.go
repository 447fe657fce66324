// Package mirror serves the source as it is, and makes every call to the source that a mount makes. It
// works relative to a held descriptor, and tells the index which path to look at. It waits for the index
// only to let go of a name on a share.
//
// A [Mirror] is a whole FUSE file system. The search folders lie above it, pass on the requests for its
// nodes, and otherwise have only these ways in:
//
//   - A [View] looks at, lists, opens and changes what lies below a real folder, by path and as one caller.
//     It shows each real name as an [Entry].
//   - A [Node] is a real inode. [Mirror.Node] and [Mirror.FolderWithKey] find one; [Mirror.PathOf],
//     [Mirror.IsOpenForWriting] and [Mirror.IfGone] ask about it; [Mirror.ReleaseMade] gives one back.
//   - [Mirror.Searcher] and [Mirror.IsOwner] tell of a caller, and [Mirror.HoldOnRetry] wraps a lookup.
//
// [Mirror.Forget] takes back a lookup whose answer the kernel is not given after all.
//
// None of these holds the mirror's mutex while it calls back. The rest is for the one who mounts.
package mirror

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// Index is what a mirror needs of an index. It may be a [yielder] too.
type Index interface {
	// Changed takes note of a change, and must not block.
	Changed(walker.Change)
}

// Options are those of package fusefs, which explains each.
type Options struct {
	Address string
	// The mirror keeps the names of the search folders free, and lists them at the top.
	SearchDir, SearchesFolder          string
	ShowSearch                         bool
	AllowOther, NoPassthrough, NoWatch bool
	// SyncsData and SyncsNames have each such change on the disk before its call returns.
	SyncsData, SyncsNames bool
}

// Mirror serves the source as it is. Its locks are taken in the order a made file's rights, a node's
// opening, a handle's, a node's locks, claims, mu. Only mu is shared by all, and nothing asks the source
// under it.
type Mirror struct {
	fuse.RawFileSystem // refuses what is not defined here, such as ioctls
	source             *walker.Source
	index              Index
	options            Options
	server             *fuse.Server
	device             uint64 // of the mount itself
	self               walker.Credentials
	writers            writers
	shares             shares
	glimpses           glimpses
	acls               shareACLs
	// looksAhead counts those under way.
	looksAhead atomic.Int64
	// noPassthrough gives the reason, if there is none on any volume.
	noPassthrough func() error

	// mu guards the tables below and the nodes in them. Changes go to the index
	// under it, so that their paths and their order agree.
	mu                   sync.Mutex
	root                 *Node
	nodes                map[uint64]*Node
	inodes               map[InodeKey]*Node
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
	keptNumbers map[uint64]*Node
	retries     map[fuse.Caller]*retry
	// made has the rights of the regular files that were made through a view, by the ids of their nodes.
	made map[uint64]*madeRights
	// moves counts the places that nodes have lost.
	moves uint64
}

// New returns a mirror that is not mounted yet.
func New(source *walker.Source, index Index, options Options) (*Mirror, error) {
	m := &Mirror{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), source: source, index: index, options: options,
		nodes: map[uint64]*Node{}, inodes: map[InodeKey]*Node{}, volumes: map[uint64]*volume{},
		handles: map[uint64]*handle{}, claims: map[place]bool{}, dropping: map[place]chan struct{}{},
		keptNumbers: map[uint64]*Node{}, retries: map[fuse.Caller]*retry{},
		made: map[uint64]*madeRights{}, shares: shares{source: source},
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

// Start runs serve, which answers the kernel until the mount ends, and watches the source meanwhile. It
// does so even after an error, or the mount could not be ended. The channel is closed when both are over.
func (m *Mirror) Start(mountpoint string, serve func()) (done <-chan struct{}, err error) {
	// Asked in this way, the kernel answers without us.
	var top unix.Statx_t
	err = unix.Statx(unix.AT_FDCWD, mountpoint, unix.AT_STATX_DONT_SYNC, 0, &top)
	m.device = unix.Mkdev(top.Dev_major, top.Dev_minor)
	if !m.options.NoWatch {
		m.startWatching()
	}
	served := calls.Start(serve)
	if m.watches.watcher == nil {
		return served, err
	}
	return calls.Start(func() { m.followWatcher(served) }), err
}

// Device returns the device number of the mount.
func (m *Mirror) Device() uint64 { return m.device }

// Writing reports whether a program has a file open for writing.
func (m *Mirror) Writing() bool { return m.writers.any() }

func (m *Mirror) String() string { return "dowsefs" }

// Init comes before the first request.
func (m *Mirror) Init(server *fuse.Server) { m.server = server }

// OnUnmount closes what the kernel had no chance to release.
func (m *Mirror) OnUnmount() {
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

func (m *Mirror) StatFs(_ <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	return m.withNode(in, func(_ *Node, fd int) error {
		var st syscall.Statfs_t
		err := syscall.Fstatfs(fd, &st)
		out.FromStatfsT(&st)
		return err
	})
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
