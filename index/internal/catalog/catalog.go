// Package catalog is the durable half of an index, in Badger: the entries by
// path, the record of each content, and the outbox of the text index.
//
// Changes are queued and return at once. One goroutine commits them in order, so
// after a crash the catalog holds some prefix of them. Reads of content records
// see queued changes; the other reads are for start-up and upkeep.
package catalog

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"dowsefs/internal/durable"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	// attached is set once db is.
	attached         atomic.Bool
	db               *badger.DB
	failed           func(error)
	stopped, hurried chan struct{}

	wasLeftOpen bool

	// Touched is told of each path whose entry changes, and whether all below it does too.
	Touched func(path string, below bool)

	// Serials, Docs and Sequences give out entry ids, document numbers and
	// outbox sequence numbers.
	Serials, Docs, Sequences *Counter

	mu              sync.Mutex
	changed         sync.Cond
	queue           []change
	queued, written uint64 // changes ever
	synced          uint64 // of those
	unwritten       map[string]*write
	closing         bool
	err             error
}

// New returns a catalog that gives out numbers, but stores nothing before
// [Catalog.Attach]. If a later commit fails, failed is called, once.
func New(failed func(error)) *Catalog {
	c := &Catalog{Touched: func(string, bool) {}, failed: failed, stopped: make(chan struct{}), unwritten: map[string]*write{}}
	c.changed.L, c.hurried = &c.mu, make(chan struct{}, 1)
	c.Serials, c.Docs, c.Sequences = c.counter("serial"), c.counter("doc"), c.counter("sequence")
	// An id from before a rebuild, or from an earlier ephemeral index, names nothing.
	c.Serials.Pass(uint64(time.Now().UnixMilli()) << 12)
	return c
}

// Attach opens the store in dir, making it if need be, and finishes a folder move
// that was cut short. No change may be made meanwhile.
func (c *Catalog) Attach(dir string) error {
	if err := durable.MakeFolder(dir); err != nil {
		return err
	}
	wasLeftOpen, err := inspectLogs(dir)
	if err != nil {
		return err
	}
	// What a killed process wrote may be only in memory, and is about to be built on.
	if err := syncLogs(dir); err != nil {
		return err
	}
	// The defaults take 730 MB for a million keys. The memtable size is part of
	// the format: Badger ends the process on a log from a larger one.
	db, err := badger.Open(badger.DefaultOptions(dir).
		WithMemTableSize(8 << 20).WithNumMemtables(2).WithValueLogFileSize(16 << 20).
		WithBlockCacheSize(0).WithCompression(options.None).WithDetectConflicts(false).
		WithNumCompactors(2).WithNumLevelZeroTables(2).WithMetricsEnabled(false).WithLogger(nil).
		WithCompactL0OnClose(true). // a short run ends before the compactors start
		WithChecksumVerificationMode(options.OnTableRead))
	if err != nil {
		return fmt.Errorf("opening the catalog: %w", err)
	}
	c.db, c.wasLeftOpen = db, wasLeftOpen
	c.attached.Store(true)
	if err := errors.Join(c.Serials.load(), c.Docs.load(), c.Sequences.load(), c.resumeMove()); err != nil {
		c.attached.Store(false)
		return errors.Join(err, db.Close())
	}
	go c.commitLoop()
	return nil
}

// Close commits what is queued and closes the catalog.
func (c *Catalog) Close() error {
	if !c.attached.Load() {
		return nil
	}
	c.Serials.release()
	c.Docs.release()
	c.Sequences.release()
	c.mu.Lock()
	c.closing = true
	c.changed.Broadcast()
	c.mu.Unlock()
	<-c.stopped
	return errors.Join(c.err, c.db.Close())
}

// get returns the value of a key, or nil.
func (c *Catalog) get(key []byte) (value []byte, err error) {
	if !c.attached.Load() {
		return nil, nil
	}
	c.mu.Lock()
	w := c.unwritten[string(key)]
	c.mu.Unlock()
	if w != nil {
		return w.value, nil
	}
	err = c.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if err == nil {
			value, err = item.ValueCopy(nil)
		}
		return err
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	return value, err
}

// each visits the committed keys that have a prefix, in order. Key and value are
// valid during the call only.
func (c *Catalog) each(prefix []byte, visit func(key, value []byte) error) error {
	if !c.attached.Load() {
		return nil
	}
	return c.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			item := it.Item()
			if err := item.Value(func(value []byte) error { return visit(item.Key(), value) }); err != nil {
				return err
			}
		}
		return nil
	})
}
