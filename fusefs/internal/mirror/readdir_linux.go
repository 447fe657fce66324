package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
)

// cursor is the position in an open folder. Programs get offsets that count from
// 1, because the source's own may not fit the 32 bits of an old program.
type cursor struct {
	// cookies has the source's offset after each entry that was handed out.
	cookies      []int64
	next         uint64
	buffer, rest []byte
}

func (m *Mirror) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return m.readDir(in, func(h *handle, e fuse.DirEntry) bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		h.node.listed = version{}
		return out.AddDirEntry(e)
	})
}

func (m *Mirror) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return m.readDir(in, func(h *handle, e fuse.DirEntry) bool {
		entry := out.AddDirLookupEntry(e)
		if entry != nil && e.Name != "." && e.Name != ".." {
			// On a failure the entry stays empty, and the kernel looks it up itself.
			_, _ = m.enter(place{h.node, e.Name}, h.fd, entry)
		}
		return entry != nil
	})
}

func (m *Mirror) readDir(in *fuse.ReadIn, add func(*handle, fuse.DirEntry) bool) fuse.Status {
	h := m.handle(in.Fh)
	h.mu.Lock()
	defer h.mu.Unlock()
	return calls.Status(m.onBehalf(in.Caller, h.node, func() error { return m.listFrom(h, in, add) }))
}

// listFrom needs the handle's mu.
func (m *Mirror) listFrom(h *handle, in *fuse.ReadIn, add func(*handle, fuse.DirEntry) bool) error {
	c := &h.cursor
	if err := c.seek(h.fd, in.Offset); err != nil {
		return err
	}
	madeUp := m.madeUpEntries(h)
	for ; c.next < uint64(len(madeUp)); c.advance(0) {
		if c.next >= in.Offset && !add(h, madeUp[c.next]) {
			return nil
		}
	}
	for {
		if err := c.fill(h.fd); len(c.rest) == 0 {
			if c.next > in.Offset {
				return nil // an error comes again with the next request
			}
			return err
		}
		var e fuse.DirEntry
		size := e.Parse(c.rest)
		cookie := int64(e.Off)
		e.Ino, e.Off = m.listedNumber(place{h.node, e.Name}, e.Ino), c.next+1
		if c.next >= in.Offset && !add(h, e) {
			return nil
		}
		c.rest = c.rest[size:]
		c.advance(cookie)
	}
}

// madeUpEntries returns those that the top of the mount lists before its real ones, unless the
// listing is past them. It needs the handle's mu.
func (m *Mirror) madeUpEntries(h *handle) (entries []fuse.DirEntry) {
	names := []string{m.options.SearchesFolder}
	if m.options.ShowSearch {
		names = append(names, m.options.SearchDir)
	}
	if h.node != m.root || h.cursor.next >= uint64(len(names)) {
		return nil
	}
	for _, name := range names {
		if name == "" {
			continue
		}
		if _, err := statAt(h.fd, name); err != nil {
			number, offset := MadeUpNumber(h.node.Number(), name), uint64(len(entries)+1)
			entries = append(entries, fuse.DirEntry{Name: name, Mode: unix.S_IFDIR, Ino: number, Off: offset})
		}
	}
	return entries
}

// listedNumber is the number that a stat of the entry would show, as far as that is known.
func (m *Mirror) listedNumber(at place, inode uint64) uint64 {
	if !at.parent.volume.traits().StableInodes {
		m.mu.Lock()
		defer m.mu.Unlock()
		if n := m.nodes[at.notedID()]; n != nil {
			return n.Number()
		}
	}
	return at.parent.volume.number(inode)
}

// seek goes to an offset, or as near before it as is known.
func (c *cursor) seek(fd int, offset uint64) error {
	if offset == c.next && offset > 0 {
		return nil
	}
	var cookie int64
	if c.next, c.rest = min(offset, uint64(len(c.cookies))), nil; c.next > 0 {
		cookie = c.cookies[c.next-1]
	}
	_, err := unix.Seek(fd, cookie, unix.SEEK_SET)
	return err
}

func (c *cursor) advance(cookie int64) {
	if c.next < uint64(len(c.cookies)) {
		c.cookies[c.next] = cookie
	} else {
		c.cookies = append(c.cookies, cookie)
	}
	c.next++
}

func (c *cursor) fill(fd int) error {
	if len(c.rest) > 0 {
		return nil
	}
	if c.buffer == nil {
		c.buffer = make([]byte, 8<<10)
	}
	return uninterrupted(func() error {
		n, err := unix.Getdents(fd, c.buffer)
		c.rest = c.buffer[:max(n, 0)]
		return err
	})
}
