package unpack

import (
	"container/list"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"dowsefs/index/internal/monitor"
	"dowsefs/query"
	"dowsefs/walker"
)

const (
	capacity = 1 << 30
	// leastWeight is what a part counts as at least, which bounds their number.
	leastWeight = 64 << 10
	// idleLife is how long a part stays after it was last opened.
	idleLife = 10 * time.Minute
	// mostAtOnce is how many are unpacked at a time.
	mostAtOnce = 8
)

// key has the file's state, so that no part is served from a file that has changed since.
type key struct {
	path string
	stat walker.Stat
	part query.Part
}

func (k key) weight() int64 { return max(k.part.Size, leastWeight) }

// cache drops what was opened least recently. A program that has such a file open reads on.
type cache struct {
	dir      string
	capacity int64

	mu    monitor.Monitor // guards the rest
	byKey map[key]*list.Element
	// order has the files, the most recent first.
	order list.List
	// stored weighs those, and reserved the parts that are being unpacked.
	stored, reserved int64
	unpacking        int
	lastNumber       uint64
}

type cached struct {
	key    key
	name   string
	expiry *time.Timer
}

// fill returns the name of a part's file, and calls write unless there is one.
func (c *cache) fill(ctx context.Context, k key, write func(*os.File) error) (string, error) {
	if k.part.Size < 0 || k.weight() > c.capacity {
		return "", ErrTooLarge
	}
	name, isThere, err := c.findOrReserve(ctx, k)
	if isThere || err != nil {
		return name, err
	}
	err = c.write(name, write)
	c.mu.Change(func() {
		c.reserved, c.unpacking = c.reserved-k.weight(), c.unpacking-1
		if err == nil {
			c.keep(k, name)
		}
	})
	return name, err
}

func (c *cache) findOrReserve(ctx context.Context, k key) (name string, isThere bool, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hasRoom := func() bool { return c.unpacking < mostAtOnce && c.reserved+k.weight() <= c.capacity }
	if err := c.mu.Await(ctx, func() bool { return c.has(k) || hasRoom() }); err != nil {
		return "", false, err
	}
	if c.has(k) {
		element := c.byKey[k]
		c.order.MoveToFront(element)
		file := element.Value.(cached)
		file.expiry.Reset(idleLife)
		return file.name, true, nil
	}
	c.reserved, c.unpacking, c.lastNumber = c.reserved+k.weight(), c.unpacking+1, c.lastNumber+1
	for c.stored+c.reserved > c.capacity {
		c.drop(c.order.Back())
	}
	// A name is never that of another process's part, which a mount may be about to open.
	return strconv.Itoa(os.Getpid()) + "-" + strconv.FormatUint(c.lastNumber, 10), false, nil
}

// has allows for somebody who clears the folder.
func (c *cache) has(k key) bool {
	element := c.byKey[k]
	if element == nil {
		return false
	}
	_, err := os.Stat(filepath.Join(c.dir, element.Value.(cached).name))
	return err == nil
}

func (c *cache) write(name string, write func(*os.File) error) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(c.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = errors.Join(write(file), file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// keep needs mu, as drop does.
func (c *cache) keep(k key, name string) {
	if c.byKey == nil {
		c.byKey = map[key]*list.Element{}
	}
	var element *list.Element
	expiry := time.AfterFunc(idleLife, func() { c.mu.Change(func() { c.drop(element) }) })
	element = c.order.PushFront(cached{k, name, expiry})
	c.byKey[k], c.stored = element, c.stored+k.weight()
}

func (c *cache) drop(element *list.Element) {
	file, isKept := element.Value.(cached)
	if !isKept {
		return
	}
	c.order.Remove(element)
	element.Value = nil
	file.expiry.Stop()
	if c.byKey[file.key] == element { // or else it was unpacked twice at once
		delete(c.byKey, file.key)
	}
	c.stored -= file.key.weight()
	_ = os.Remove(filepath.Join(c.dir, file.name))
}

func (c *cache) clear() {
	c.mu.Change(func() {
		for c.order.Len() > 0 {
			c.drop(c.order.Back())
		}
	})
	_ = os.RemoveAll(c.dir)
}
