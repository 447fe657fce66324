package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// The reasons why this process serves a file's data, in words for the status.
var (
	errTurnedOff   = errors.New("it is turned off by --no-passthrough")
	errSynchronous = errors.New("the kernel would not heed the option sync")
	errOldKernel   = errors.New("it needs Linux 6.9 or later, built with CONFIG_FUSE_PASSTHROUGH")
	errNoPrivilege = errors.New("it needs root's rights (CAP_SYS_ADMIN), outside any user namespace")
	errStacked     = errors.New("the files lie on too many stacked file systems")
	errHandleLocks = errors.New("a lock on this share would bar its own holder from the file")
	errOpenedTwice = errors.New("the server would take every user for root")
)

// probePassthrough returns why the mount can have no passthrough at all, or nil.
func (m *Mirror) probePassthrough() error {
	switch {
	case m.options.SyncsData:
		return errSynchronous
	case m.options.NoPassthrough:
		return errTurnedOff
	case m.server.KernelSettings().Flags64()&fuse.CAP_PASSTHROUGH == 0:
		return errOldKernel
	}
	// The kernel checks the privilege before the descriptor.
	if _, errno := m.server.RegisterBackingFd(&fuse.BackingMap{Fd: -1}); errno == unix.EPERM {
		return errNoPrivilege
	}
	return nil
}

// unfitness returns why passthrough would go wrong on a file system, or nil. With it, the
// kernel opens each file a second time, in the name of this process.
func (m *Mirror) unfitness(traits *walker.Traits) error {
	switch {
	case traits.HandleLocks:
		return errHandleLocks
	case traits.OpenerRights && m.options.AllowOther:
		return errOpenedTwice
	}
	return nil
}

// offerBacking has the kernel read and write a file by itself, if it can. It needs mu.
func (m *Mirror) offerBacking(who fuse.Caller, n *Node, fd int) {
	v := n.volume
	if n.kind != unix.S_IFREG || cmp.Or(m.noPassthrough(), v.refusal, m.unfitness(v.traits())) != nil {
		return
	}
	register := func() error {
		id, errno := m.server.RegisterBackingFd(&fuse.BackingMap{Fd: int32(fd)})
		if errno != 0 {
			v.refusal = refusalOf(errno)
			return errno
		}
		n.backing = id
		return nil
	}
	// The kernel writes with the credentials that the file is registered with. If it is not, this process writes.
	m.asSelf(func() { _ = m.withRoomOf(who, n, register) })
}

func refusalOf(errno unix.Errno) error {
	if errors.Is(errno, unix.ELOOP) {
		return errStacked
	}
	return fmt.Errorf("the kernel refuses it: %w", errno)
}

// DataPath says why the file system at a path has no passthrough. Reason is empty if it has.
type DataPath struct{ Path, Reason string }

// DataPaths returns that of the source's own file system, and then those that differ from it.
// Whether files lie on too many stacked file systems is known once one has been opened.
func (m *Mirror) DataPaths() []DataPath {
	if err := m.noPassthrough(); err != nil {
		return []DataPath{{Reason: err.Error()}}
	}
	mounts := m.source.Mounts()
	m.mu.Lock()
	defer m.mu.Unlock()
	var paths []DataPath
	for _, mount := range mounts {
		refusal := m.unfitness(&mount.Traits)
		for _, v := range m.volumes {
			if v.isMounted([]walker.Mount{mount}) {
				refusal = cmp.Or(refusal, v.refusal)
			}
		}
		path := DataPath{Path: mount.Path}
		if refusal != nil {
			path.Reason = refusal.Error()
		}
		holdsFiles := !mount.Automount && mount.Device != m.device
		if paths == nil || holdsFiles && path.Reason != paths[0].Reason {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b DataPath) int { return strings.Compare(a.Path, b.Path) })
	return paths
}
