package catalog

import (
	"fmt"
	"time"

	"github.com/dgraph-io/badger/v4"

	"dowsefs/index/internal/crash"
)

// write sets a key, or deletes it if value is nil.
type write struct{ key, value []byte }

// change is some writes that commit together, or work on a whole subtree.
type change struct {
	writes  []write
	subtree func() error
}

func (c *Catalog) enqueue(ch change) {
	if !c.attached.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range ch.writes {
		if w := &ch.writes[i]; w.key[0] == contentKey || w.key[0] == digestKey || w.key[0] == pageKey {
			c.unwritten[string(w.key)] = w
		}
	}
	c.queue = append(c.queue, ch)
	c.queued++
	if len(c.queue) == 1 {
		c.changed.Broadcast()
	}
}

// Await returns when at most slack of the earlier changes are still queued.
// Bulk work calls it to keep the queue short.
func (c *Catalog) Await(slack uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for goal := c.queued; c.written+slack < goal && c.err == nil; {
		c.hurry()
		c.changed.Wait()
	}
	return c.err
}

// gather lets more changes come, unless somebody waits. A transaction costs as much as ten writes.
func (c *Catalog) gather() {
	const pause = 10 * time.Millisecond
	select {
	case <-c.hurried:
	case <-time.After(pause):
	}
}

func (c *Catalog) hurry() {
	select {
	case c.hurried <- struct{}{}:
	default:
	}
}

func (c *Catalog) commitLoop() {
	defer close(c.stopped)
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		for len(c.queue) == 0 && !c.closing {
			c.changed.Wait()
		}
		c.mu.Unlock()
		c.gather()
		c.mu.Lock()
		changes := c.queue
		c.queue = nil
		if len(changes) == 0 {
			return
		}
		c.mu.Unlock()
		crash.At("before-commit")
		err := c.commit(changes)
		c.mu.Lock()
		c.changed.Broadcast()
		if err != nil {
			c.err = fmt.Errorf("writing the catalog: %w", err)
			c.failed(c.err)
			return
		}
		c.written += uint64(len(changes))
		for _, ch := range changes {
			for i := range ch.writes {
				if w := &ch.writes[i]; c.unwritten[string(w.key)] == w {
					delete(c.unwritten, string(w.key))
				}
			}
		}
	}
}

func (c *Catalog) commit(changes []change) error {
	b := batch{db: c.db}
	for _, ch := range changes {
		err := b.add(ch.writes...)
		if err == nil && ch.subtree != nil {
			if err = b.commit(); err == nil {
				err = ch.subtree()
			}
		}
		if err != nil {
			return err
		}
	}
	return b.commit()
}

// batch gathers writes into transactions that stay under Badger's limit, which
// is 15% of a memtable. It never parts the writes of one call to add.
type batch struct {
	db            *badger.DB
	writes        []write
	size, commits int
}

func (b *batch) add(writes ...write) error {
	const perWrite, limit = 128, 512 << 10
	for _, w := range writes {
		b.size += perWrite + len(w.key) + len(w.value)
	}
	b.writes = append(b.writes, writes...)
	if b.size < limit {
		return nil
	}
	return b.commit()
}

func (b *batch) commit() error {
	writes := b.writes
	b.writes, b.size, b.commits = b.writes[:0], 0, b.commits+1
	return b.db.Update(func(txn *badger.Txn) (err error) {
		for _, w := range writes {
			if w.value == nil {
				err = txn.Delete(w.key)
			} else {
				err = txn.Set(w.key, w.value)
			}
			if err != nil {
				break
			}
		}
		return err
	})
}
