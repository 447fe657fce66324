package integration

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// stallingFolder answers every question, but stalls in each change to its names.
type stallingFolder struct {
	*fs.LoopbackNode
	stall func()
}

func (d *stallingFolder) Rename(
	ctx context.Context, from string, into fs.InodeEmbedder, to string, flags uint32,
) syscall.Errno {
	d.stall()
	return d.LoopbackNode.Rename(ctx, from, into, to, flags)
}

func (d *stallingFolder) Mkdir(
	ctx context.Context, name string, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	d.stall()
	return d.LoopbackNode.Mkdir(ctx, name, mode, out)
}

func (d *stallingFolder) Unlink(ctx context.Context, name string) syscall.Errno {
	d.stall()
	return d.LoopbackNode.Unlink(ctx, name)
}

// stallingShare mounts a share in the source that hangs in the middle of a change to its top.
// awaitStall returns once there is such a change, and proceed lets it go on.
func stallingShare(f *fixture, at string, tree files) (awaitStall, proceed func()) {
	f.t.Helper()
	needFUSE(f.t)
	server := filepath.Join(f.dir, "server")
	tree.write(f.t, server)
	var stalled atomic.Bool
	awaitStall = func() {
		eventually(f.t, func() error {
			if !stalled.Load() {
				return errors.New("no change has reached the share")
			}
			return nil
		})
	}
	released := make(chan struct{})
	proceed = sync.OnceFunc(func() { close(released) })
	f.t.Cleanup(proceed)
	top := &stallingFolder{&fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: server}}, func() {
		stalled.Store(true)
		<-released
	}}
	top.RootData.RootNode = top
	_, err := fs.Mount(f.behind(at), top, &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true}})
	check(f.t, err)
	return awaitStall, proceed
}
