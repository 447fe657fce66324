package mirror

import (
	"errors"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// stat also answers for a deleted node that something still refers to, such as a
// working directory.
func (m *Mirror) stat(who fuse.Caller, n *Node) (st stat, err error) {
	err = m.useNode(who, n, func(h *held) (err error) {
		st = h.st
		if h.from != nil {
			st, err = statAt(h.fd, "")
		}
		return err
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && n.parting != nil {
		return *n.parting, nil
	}
	return st, err
}

// withStat gives a node's attributes, and how long the kernel may keep them.
func (m *Mirror) withStat(in *fuse.InHeader, use func(n *Node, st *stat, keep time.Duration)) fuse.Status {
	return m.serve(in, func(n *Node) error {
		m.mu.Lock()
		news, watched := n.newsOf(), n.watch
		m.mu.Unlock()
		st, err := m.stat(in.Caller, n)
		if err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		keep := n.tell(&st)
		if n.newsOf() != news || n.watch != watched {
			keep = CacheTime
		}
		use(n, &st, keep)
		return nil
	})
}

func (m *Mirror) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	return m.withStat(&in.InHeader, func(n *Node, st *stat, keep time.Duration) {
		out.Attr = n.attr(st)
		out.SetTimeout(keep)
	})
}

func (m *Mirror) Statx(_ <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	return m.withStat(&in.InHeader, func(n *Node, st *stat, keep time.Duration) {
		out.Statx = calls.StatxOf(n.attr(st))
		out.Mask |= st.Mask & unix.STATX_BTIME
		out.Btime.FromStatxTimestamp(&st.Btime)
		out.SetTimeout(keep)
	})
}

// Access is only asked on a private mount.
func (m *Mirror) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	return m.withNode(&in.InHeader, func(_ *Node, fd int) error {
		return unix.Faccessat2(fd, "", in.Mask, unix.AT_EMPTY_PATH|unix.AT_EACCESS)
	})
}

func (m *Mirror) changeAttr(in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if in.Valid&(fuse.FATTR_SIZE|fuse.FATTR_FH) == fuse.FATTR_SIZE {
		code := m.serve(&in.InHeader, func(n *Node) error { return m.confirmNames(in.Caller, n, false) })
		if !code.Ok() {
			return code
		}
	}
	return m.withNode(&in.InHeader, func(n *Node, fd int) error {
		_, resizes := in.GetSize()
		defer m.changed(n, resizes)
		// The kernel leaves it to us to clear setuid: it asks with an empty request
		// before a write, and with a flag on a truncation. A chown that names nobody
		// is an empty request too, which it lets anybody make.
		var err error
		switch empty := in.Valid&^(fuse.FATTR_FH|fuse.FATTR_LOCKOWNER|fuse.FATTR_KILL_SUIDGID) == 0; {
		case empty && !m.IsOpenForWriting(n):
			err = m.as(in.Caller, func() error { return unix.Fchownat(fd, "", -1, -1, unix.AT_EMPTY_PATH) })
		case empty || resizes && in.Valid&fuse.FATTR_KILL_SUIDGID != 0:
			err = m.dropPrivileges(in.Caller, n, fd)
		}
		if err != nil {
			return err
		}
		if err := m.as(in.Caller, func() error { return m.setAttr(fd, in) }); err != nil {
			return err
		}
		st, err := statAt(fd, "")
		out.Attr = n.attr(&st)
		out.SetTimeout(CacheTime)
		m.mu.Lock()
		defer m.mu.Unlock()
		n.tell(&st)
		return err
	})
}

func (m *Mirror) setAttr(fd int, in *fuse.SetAttrIn) error {
	path := walker.ProcPath(fd)
	uid, setsUID := in.GetUID()
	gid, setsGID := in.GetGID()
	if setsUID || setsGID {
		if err := unix.Fchownat(fd, "", int(int32(uid)), int(int32(gid)), unix.AT_EMPTY_PATH); err != nil {
			return err
		}
	}
	if mode, ok := in.GetMode(); ok {
		if err := unix.Chmod(path, mode); err != nil {
			return err
		}
	}
	valid := in.Valid
	if size, ok := in.GetSize(); ok {
		if err := m.truncate(path, in, int64(size)); err != nil {
			return err
		}
		if valid&fuse.FATTR_MTIME_NOW != 0 {
			valid &^= fuse.FATTR_MTIME // done by that, and only the owner could do it alone
		}
	}
	if valid&(fuse.FATTR_ATIME|fuse.FATTR_MTIME) == 0 {
		return nil
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{
		timespec(valid&fuse.FATTR_ATIME, valid&fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec),
		timespec(valid&fuse.FATTR_MTIME, valid&fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec),
	}, 0)
}

// truncate prefers the caller's handle, whose right to write outlasts a chmod.
func (m *Mirror) truncate(path string, in *fuse.SetAttrIn, size int64) error {
	if id, ok := in.GetFh(); ok {
		if h := m.handle(id); h.writable {
			return unix.Ftruncate(h.fd, size)
		}
	}
	return unix.Truncate(path, size)
}

func timespec(set, now uint32, seconds uint64, nanoseconds uint32) unix.Timespec {
	switch {
	case set == 0:
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	case now != 0:
		return unix.Timespec{Nsec: unix.UTIME_NOW}
	}
	spec, _ := unix.TimeToTimespec(time.Unix(int64(seconds), int64(nanoseconds)))
	return spec
}

// dropPrivileges clears setuid and setgid as a write by the caller would. Without
// root's rights, which a server may not grant, it may fail,
// and then the source does it on the write itself.
func (m *Mirror) dropPrivileges(caller fuse.Caller, n *Node, fd int) error {
	st, err := statAt(fd, "")
	if err != nil || st.kind() == unix.S_IFDIR {
		return err
	}
	mode := uint32(st.Mode) &^ unix.S_ISUID
	inGroup := func() bool { return caller.Uid == 0 || slices.Contains(m.Searcher(caller).Groups, st.Gid) }
	if mode&unix.S_ISGID != 0 && (mode&unix.S_IXGRP != 0 || !inGroup()) {
		mode &^= unix.S_ISGID
	}
	if mode == uint32(st.Mode) {
		return nil
	}
	m.asSelf(func() { err = unix.Chmod(walker.ProcPath(fd), mode&^unix.S_IFMT) })
	isRefused := errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES)
	if isRefused && (m.self.UID != 0 || n.volume.traits().Rights == walker.ByServer) {
		return nil
	}
	return err
}
