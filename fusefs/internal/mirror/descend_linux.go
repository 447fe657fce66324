package mirror

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// descend visits the place of a path below top, making nodes on the way as the
// kernel's lookups would have.
func (m *Mirror) descend(top *Node, path string, visit func(at place, folderFD int) error) error {
	if folder, h := m.leapTo(top, path); folder != nil {
		defer m.Forget(folder.id, 1)
		defer h.close()
		_, name := walker.Split(path)
		return visit(place{folder, name}, h.fd)
	}
	h, err := m.reachByName(top)
	if err != nil {
		return err
	}
	defer func() { h.close() }()
	for folder := top; ; {
		name, rest, more := strings.Cut(path, "/")
		if !more {
			return visit(place{folder, name}, h.fd)
		}
		var next held
		folder, next, err = m.stepInto(place{folder, name}, h.fd)
		if err != nil {
			return err
		}
		defer m.Forget(folder.id, 1)
		h.close()
		h, path = next, rest
	}
}

// leapTo returns the folder that holds a path below top, with one more reference, if it
// has a node at that place already.
func (m *Mirror) leapTo(top *Node, path string) (*Node, held) {
	scope, err := m.PathOf(top)
	if err != nil {
		return nil, held{}
	}
	path, _ = walker.Split(walker.Join(scope, path))
	h, err := hold(m.source.Open(path, unix.O_PATH|unix.O_DIRECTORY))
	if err != nil {
		return nil, held{}
	}
	m.mu.Lock()
	n := m.known(&h.st)
	inPlace := n != nil && top.holds(n) && slices.Contains(n.paths(), path)
	if inPlace {
		n.references++
	}
	m.mu.Unlock()
	if !inPlace {
		h.close()
		return nil, held{}
	}
	return n, h
}

// stepInto keeps renames out, as the kernel does for its own lookups. Otherwise a
// folder could be given the name that it has just lost.
func (m *Mirror) stepInto(at place, folderFD int) (*Node, held, error) {
	release := m.claim(at)
	defer release()
	h, err := hold(unix.Openat(folderFD, at.name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0))
	if err != nil {
		return nil, held{}, err
	}
	if h.st.key().device == m.device {
		h.close()
		return nil, held{}, unix.ENOENT
	}
	return m.adopt(at, folderFD, &h.st), h, nil
}
