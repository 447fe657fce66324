package folders

import (
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
)

// shape is what a virtual node is. Shapes are comparable values: a name keeps its
// node for as long as it has an equal shape.
type shape interface {
	// attr leaves the inode number to the caller.
	attr(l *searchLayer, v *virtual, who fuse.Caller) (fuse.Attr, error)
}

// folderShape is a shape that has entries.
type folderShape interface {
	shape
	lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error
	list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error)
}

type virtualKey struct {
	parentID uint64
	name     string
	shape    shape
}

// virtual is a node that exists only in the mount.
type virtual struct {
	virtualKey
	id uint64
	// number is the inode number, which follows from the path alone.
	number uint64
	// parent is made up for the search folder, whose own is real.
	parent *virtual
	// scope is the real folder that it lies in, and depth how far below that.
	scope *mirror.Node
	depth int
	made  time.Time

	// The rest is guarded by the layer's mu.
	lookups uint64
	askers  askers
	// lastUse is the layer's count of uses, and dropped is set once the kernel is told to forget it.
	lastUse uint64
	dropped bool
}

// fileShape is a shape that has bytes.
type fileShape interface {
	shape
	open(l *searchLayer, v *virtual, who fuse.Caller) (content, error)
}

// content is the bytes of an open virtual file.
type content interface {
	io.ReaderAt
	io.Seeker
	io.Closer
}

// virtualHandle is an open virtual folder or file.
type virtualHandle struct {
	mu      sync.Mutex
	entries []fuse.DirEntry
	content content
}

func (l *searchLayer) virtual(id uint64) *virtual {
	l.mu.Lock()
	defer l.mu.Unlock()
	v := l.virtuals[id]
	l.touch(v)
	return v
}

// shapeAt returns that of a name which the kernel has in a folder, or nil.
func (l *searchLayer) shapeAt(folder *virtual, name string) shape {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, v := range l.virtuals {
		if v.parentID == folder.id && v.name == name {
			return v.shape
		}
	}
	return nil
}

// offer answers a lookup with a virtual node. Nothing of it is cached.
func (l *searchLayer) offer(parent *virtual, name string, s shape, who fuse.Caller, out *fuse.EntryOut) error {
	key := virtualKey{parent.id, name, s}
	l.mu.Lock()
	v := l.byKey[key]
	if v == nil {
		l.lastID++
		v = &virtual{
			virtualKey: key, id: l.lastID, scope: parent.scope, depth: parent.depth + 1,
			number: mirror.MadeUpNumber(parent.number, name), parent: parent, made: time.Now(),
		}
		l.limitVirtuals(v)
		l.virtuals[v.id], l.byKey[key] = v, v
	}
	l.touch(v)
	v.lookups++
	l.mu.Unlock()
	var err error
	out.Attr, err = l.attrOf(v, who)
	out.NodeId = v.id
	if err != nil {
		l.Forget(v.id, 1)
	}
	return err
}

func (l *searchLayer) attrOf(v *virtual, who fuse.Caller) (fuse.Attr, error) {
	attr, err := v.shape.attr(l, v, who)
	attr.Ino, attr.Blksize = v.number, 4096
	if l.options.AllowOther && takesChanges(v.shape) && l.isContested(v, who) {
		attr.Mode |= syscall.S_IWGRP | syscall.S_IWOTH
	}
	return attr, err
}

// madeUpAttr makes the caller the owner. The kernel then lets an attempt to write
// through to get its EROFS, and a copy of a folder is not writable for everybody.
func madeUpAttr(mode uint32, size int, modified time.Time, who fuse.Caller) fuse.Attr {
	// Samba does not enter a folder without links; 1 tells find not to count on them.
	attr := fuse.Attr{Mode: mode, Size: uint64(size), Blocks: uint64(size+511) / 512, Nlink: 1, Owner: who.Owner}
	attr.SetTimes(&modified, &modified, &modified)
	return attr
}

const folderMode = syscall.S_IFDIR | 0o755

func (l *searchLayer) Forget(id, lookups uint64) {
	if !mirror.IsVirtual(id) {
		l.mirror.Forget(id, lookups)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	v := l.virtuals[id]
	if v == nil {
		return
	}
	v.lookups -= lookups
	if v.lookups == 0 {
		delete(l.virtuals, id)
		delete(l.byKey, v.virtualKey)
	}
}

// lastChange returns a time that is later whenever a listing may have changed.
func (l *searchLayer) lastChange() time.Time {
	generation := l.index.Generation()
	l.mu.Lock()
	defer l.mu.Unlock()
	if generation > l.generation || l.stamp.IsZero() {
		l.generation = generation
		l.advanceStamp()
	}
	return l.stamp
}

// advanceStamp needs mu. Samba's times have steps of 100 ns, and the clock may be set back.
func (l *searchLayer) advanceStamp() {
	next := l.stamp.Add(time.Microsecond)
	l.stamp = time.Now().Round(0)
	if l.stamp.Before(next) {
		l.stamp = next
	}
}
