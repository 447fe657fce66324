package integration

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// mischief is what a source does to those who list or read it.
type mischief struct {
	listing   func(path string) syscall.Errno
	afterRead func(path string)
}

type mischievousNode struct {
	*fs.LoopbackNode
	*mischief
}

func (n *mischievousNode) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	if loopback, ok := child.(*fs.LoopbackNode); ok {
		return &mischievousNode{loopback, n.mischief}
	}
	return child
}

func (n *mischievousNode) OpendirHandle(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if n.listing != nil {
		if errno := n.listing(n.Path(nil)); errno != 0 {
			return nil, 0, errno
		}
	}
	return n.LoopbackNode.OpendirHandle(ctx, flags)
}

func (n *mischievousNode) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_DIRECT_IO, 0
}

func (n *mischievousNode) Read(_ context.Context, _ fs.FileHandle, dest []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	path := filepath.Join(n.RootData.Path, n.Path(nil))
	data, err := os.ReadFile(path)
	if n.afterRead != nil {
		n.afterRead(path)
	}
	if err != nil {
		return nil, fs.ToErrno(err)
	}
	return fuse.ReadResultData(dest[:copy(dest, data[min(int(offset), len(data)):])]), 0
}

// mischievousSource returns a fixture whose source shows the folder "server".
func mischievousSource(t *testing.T, tree files, m mischief) *fixture {
	t.Helper()
	needFUSE(t)
	f := newFixture(t, nil)
	server := filepath.Join(f.dir, "server")
	tree.write(t, server)
	root := &mischievousNode{&fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: server}}, &m}
	root.RootData.RootNode = root
	_, err := fs.Mount(f.source, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true}})
	check(t, err)
	return f
}

func TestAFailedListingKeepsItsEntriesBesideARealDeletion(t *testing.T) {
	t.Parallel()
	for _, errno := range []syscall.Errno{syscall.EACCES, syscall.EIO} {
		t.Run(errno.Error(), func(t *testing.T) {
			t.Parallel()
			var broken atomic.Bool
			f := mischievousSource(t, files{"d/a.txt": "fox", "d/sub/c.txt": "fox", "e/b.txt": "fox"}, mischief{
				listing: func(path string) syscall.Errno {
					if path == "d" && broken.Load() {
						return errno
					}
					return 0
				},
			})
			f.mount()
			f.remount()
			broken.Store(true)
			f.shell(`rm server/e/b.txt`)
			wantMention(t, f.endsIncomplete("wait", "--rescan", f.mnt), f.behind("d"), errno.Error())
			f.expect("fox", "@incomplete.txt", "a.txt", "c.txt")
			wantMention(t, f.ok("why", f.in("d/a.txt")), "could not be listed", errno.Error())
			broken.Store(false)
			f.ok("wait", "--rescan", f.mnt)
			f.expect("fox", "a.txt", "c.txt")
			f.hasReadNothing()
		})
	}
}

func TestAFileThatChangesWhileItIsReadIsReadAgain(t *testing.T) {
	t.Parallel()
	var changed atomic.Bool
	f := mischievousSource(t, files{"a.txt": "first"}, mischief{afterRead: func(path string) {
		if !changed.Swap(true) {
			if err := os.WriteFile(path, []byte("later"), 0o644); err != nil {
				t.Error(err)
			}
		}
	}})
	f.mount("--no-watch")
	f.expect("later", "a.txt")
	f.expect("first")
}
