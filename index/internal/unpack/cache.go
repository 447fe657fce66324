package unpack

import (
	"container/list"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/monitor"
	"dowsefs/walker"
)

const (
	// capacity bounds one part, and all together. Parts that are still arriving may take as much
	// again, so that a large one keeps no other waiting.
	capacity = 1 << 30
	// leastWeight is what a part counts as at least, which bounds their number.
	leastWeight = 64 << 10
	// idleLife is how long a part stays after it was last opened.
	idleLife = 10 * time.Minute
	// mostAtOnce is how many are unpacked for one user at a time.
	mostAtOnce = 4
)

// key has the file's state, so that no part is served from a file that has changed since.
type key struct {
	path    string
	stat    walker.Stat
	locator string
	sum     document.Checksum
}

// cache drops what was opened least recently. A program that has such a file open reads on.
type cache struct {
	dir      string
	capacity int64
	// diskTakes reports whether the disk has room for so many more bytes.
	diskTakes func(size int64) bool

	mu    monitor.Monitor // guards the rest, and is never held during I/O
	byKey map[key]*cached
	// order has the files, the most recent first.
	order list.List
	// stored weighs those, and arriving what has been written of the others.
	stored, arriving int64
	// underway has the user for whom each of the others is being unpacked.
	underway   map[key]uint32
	lastNumber uint64
}

func newCache(dir string, capacity int64, diskTakes func(int64) bool) *cache {
	return &cache{dir: dir, capacity: capacity, diskTakes: diskTakes, byKey: map[key]*cached{}, underway: map[key]uint32{}}
}

type cached struct {
	key    key
	name   string
	weight int64
	// These are set once it is whole.
	element *list.Element
	expiry  *time.Timer
}

// fill returns the name of a part's file, and calls write unless there is one.
func (c *cache) fill(ctx context.Context, user uint32, k key, write func(io.Writer) error) (string, error) {
	if k.sum.Size < 0 || k.sum.Size > c.capacity {
		return "", ErrTooLarge
	}
	for {
		file, isNew, err := c.findOrBegin(ctx, user, k)
		if err != nil {
			return "", err
		}
		if isNew {
			return file.name, c.receive(file, write)
		}
		_, err = os.Stat(c.pathOf(file))
		if err == nil {
			return file.name, nil
		}
		c.drop(file) // somebody has cleared the folder
	}
}

func (c *cache) pathOf(file *cached) string { return filepath.Join(c.dir, file.name) }

func (c *cache) findOrBegin(ctx context.Context, user uint32, k key) (_ *cached, isNew bool, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.mu.Await(ctx, func() bool { return c.byKey[k] != nil || c.mayBegin(user, k) }); err != nil {
		return nil, false, err
	}
	if file := c.byKey[k]; file != nil {
		c.order.MoveToFront(file.element)
		file.expiry.Reset(idleLife)
		return file, false, nil
	}
	c.underway[k] = user
	c.lastNumber++
	// A name is never that of another process's part, which a mount may be about to open.
	return &cached{key: k, name: strconv.Itoa(os.Getpid()) + "-" + strconv.FormatUint(c.lastNumber, 10)}, true, nil
}

func (c *cache) mayBegin(user uint32, k key) bool {
	theirs := 0
	for _, other := range c.underway {
		if other == user {
			theirs++
		}
	}
	_, isUnderway := c.underway[k]
	return !isUnderway && theirs < mostAtOnce
}

func (c *cache) receive(file *cached, write func(io.Writer) error) error {
	err := c.store(file, write)
	c.mu.Change(func() {
		delete(c.underway, file.key)
		c.arriving -= file.weight
		if err == nil {
			file.element, file.expiry = c.order.PushFront(file), time.AfterFunc(idleLife, func() { c.drop(file) })
			c.byKey[file.key] = file
			c.stored += file.weight
		}
	})
	return err
}

func (c *cache) store(file *cached, write func(io.Writer) error) error {
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), c.makeRoom(file, leastWeight)); err != nil {
		return err
	}
	out, err := os.OpenFile(c.pathOf(file), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = errors.Join(write(&arrival{cache: c, file: file, out: out}), out.Close())
	if err != nil {
		_ = os.Remove(out.Name())
	}
	return err
}

// arrival takes room as the bytes come, since nothing proves the size that was asked for.
type arrival struct {
	cache *cache
	file  *cached
	out   io.Writer
	size  int64
}

func (a *arrival) Write(p []byte) (int, error) {
	a.size += int64(len(p))
	if err := a.cache.makeRoom(a.file, a.size); err != nil {
		return 0, err
	}
	return a.out.Write(p)
}

// makeRoom lets a part that is arriving grow to a weight.
func (c *cache) makeRoom(file *cached, weight int64) error {
	growth := max(weight-file.weight, 0)
	file.weight += growth
	c.mu.Change(func() { c.arriving += growth })
	for {
		oldest, total := c.oldest()
		fitsDisk := c.diskTakes(growth)
		switch {
		case fitsDisk && (total <= c.capacity || oldest == nil && total <= 2*c.capacity):
			return nil
		case oldest == nil:
			return ErrTooLarge
		}
		c.drop(oldest)
	}
}

// oldest also returns the weight of all parts.
func (c *cache) oldest() (file *cached, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := c.order.Back(); last != nil {
		file = last.Value.(*cached)
	}
	return file, c.stored + c.arriving
}

func (c *cache) drop(file *cached) {
	c.mu.Change(func() {
		if c.byKey[file.key] == file {
			delete(c.byKey, file.key)
			c.order.Remove(file.element)
			file.expiry.Stop()
			c.stored -= file.weight
		}
	})
	_ = os.Remove(c.pathOf(file))
}

func (c *cache) clear() {
	for file, _ := c.oldest(); file != nil; file, _ = c.oldest() {
		c.drop(file)
	}
	_ = os.RemoveAll(c.dir)
}
