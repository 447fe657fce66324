package slowshare

import (
	"context"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// rule is a line of the server's own ACL.
type rule struct {
	uid  uint32
	path string
}

// Deny keeps a user, even root, from opening a path and from entering it, whatever its mode says.
// As on SMB, access(2) still goes by the mode.
func (s *Share) Deny(uid uint32, path string) { s.setRule(rule{uid, path}, false) }

// Allow lets a user open and enter a path, whatever its mode says.
func (s *Share) Allow(uid uint32, path string) { s.setRule(rule{uid, path}, true) }

// FailOpen has every open of one file end with an error.
func (s *Share) FailOpen(path string, with syscall.Errno) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failedOpens[path] = with
}

func (s *Share) failureOf(path string) syscall.Errno {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failedOpens[path]
}

func (s *Share) setRule(r rule, allowed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[r] = allowed
}

// node checks the rights to look a name up and to open it. Changes to names are not checked.
type node struct {
	*fs.LoopbackNode
	share *Share
}

func (n *node) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	if loopback, ok := child.(*fs.LoopbackNode); ok {
		return &node{loopback, n.share}
	}
	return child
}

func (n *node) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	if !n.permits(ctx, n.Path(nil), unix.X_OK) {
		return nil, syscall.EACCES
	}
	return n.LoopbackNode.Lookup(ctx, name, out)
}

func (n *node) Open(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if failure := n.share.failureOf(n.Path(nil)); failure != 0 {
		return nil, 0, failure
	}
	if !n.mayOpen(ctx, flags) {
		return nil, 0, syscall.EACCES
	}
	handle, options, errno := n.LoopbackNode.Open(ctx, flags)
	if flags&unix.O_ACCMODE == unix.O_RDONLY {
		options |= fuse.FOPEN_NOFLUSH
	}
	return handle, options, errno
}

func (n *node) OpendirHandle(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if !n.mayOpen(ctx, flags) {
		return nil, 0, syscall.EACCES
	}
	return n.LoopbackNode.OpendirHandle(ctx, flags)
}

func (n *node) mayOpen(ctx context.Context, flags uint32) bool {
	path := n.Path(nil)
	n.share.countOpen(path)
	switch flags & unix.O_ACCMODE {
	case unix.O_RDONLY:
		return n.permits(ctx, path, unix.R_OK)
	case unix.O_WRONLY:
		return n.permits(ctx, path, unix.W_OK)
	}
	return n.permits(ctx, path, unix.R_OK|unix.W_OK)
}

// permits checks the folders above too, which the kernel walks through unasked once it has their names.
func (n *node) permits(ctx context.Context, path string, want uint32) bool {
	caller, _ := fuse.FromContext(ctx)
	for n.grants(caller, path, want) {
		if path == "" {
			return true
		}
		path, want = path[:max(0, strings.LastIndexByte(path, '/'))], unix.X_OK
	}
	return false
}

// grants knows only the caller's primary group, since a request carries no other.
func (n *node) grants(caller *fuse.Caller, path string, want uint32) bool {
	n.share.mu.Lock()
	allowed, ruled := n.share.rules[rule{caller.Uid, path}]
	n.share.mu.Unlock()
	if ruled {
		return allowed
	}
	var st unix.Stat_t
	if caller.Uid == 0 || unix.Lstat(filepath.Join(n.RootData.Path, path), &st) != nil {
		return true // the call itself tells what is wrong
	}
	switch {
	case st.Uid == caller.Uid:
		st.Mode >>= 6
	case st.Gid == caller.Gid:
		st.Mode >>= 3
	}
	return st.Mode&want == want
}
