package catalog

import (
	"bytes"
	"sync"

	"dowsefs/index/internal/crash"
)

// longestKey is Badger's limit. An entry with a longer path is not stored, so
// each start finds it anew.
const longestKey = 65000

// placedEntry is an entry with its path.
type placedEntry struct {
	path  string
	entry Entry
}

// Entries visits every entry, each folder before what it holds. The visits run on one other goroutine,
// while the caller's reads ahead: so the panics with which Badger meets damage still reach the caller.
func (c *Catalog) Entries(visit func(path string, e Entry)) error {
	const runLength, runsAhead = 512, 4
	runs := make(chan []placedEntry, runsAhead)
	var visiting sync.WaitGroup
	defer visiting.Wait()
	defer close(runs)
	visiting.Go(func() {
		for run := range runs {
			for i := range run {
				visit(run[i].path, run[i].entry)
			}
		}
	})
	// A run is filled again only after those in the channel, and the one that is being visited.
	var ring [runsAhead + 2][]placedEntry
	at := 0
	err := c.each([]byte{pathKey}, func(key, value []byte) error {
		e, err := decodeEntry(value)
		if err != nil {
			return err
		}
		ring[at] = append(ring[at], placedEntry{string(key[1:]), e})
		if len(ring[at]) == runLength {
			runs <- ring[at]
			at = (at + 1) % len(ring)
			ring[at] = ring[at][:0]
		}
		return nil
	})
	runs <- ring[at]
	return err
}

// Put stores the entry at a path.
func (c *Catalog) Put(path string, e Entry) {
	c.Touched(path, false)
	if len(path) < longestKey && c.attached.Load() {
		c.enqueue(change{writes: []write{{keyOfPath(path), e.encode()}}})
	}
}

// Delete removes the entry at a path and, for a folder, all that is below it.
func (c *Catalog) Delete(path string, isFolder bool) {
	c.Touched(path, isFolder)
	if len(path) >= longestKey {
		return
	}
	ch := change{writes: []write{{key: keyOfPath(path)}}}
	if isFolder {
		ch.subtree = func() error {
			b := batch{db: c.db}
			err := c.each(keyOfPath(path+"/"), func(key, _ []byte) error { return b.add(write{key: bytes.Clone(key)}) })
			if err != nil {
				return err
			}
			return b.commit()
		}
	}
	c.enqueue(ch)
}

// Move stores an entry at a new path, which is free. A folder's keys are too
// many for one transaction, so its move is first recorded as an intent.
func (c *Catalog) Move(from, to string, e Entry, isFolder bool) {
	c.Touched(from, isFolder)
	c.Touched(to, isFolder)
	if len(from) >= longestKey || len(to) >= longestKey {
		c.Delete(from, isFolder)
		c.Put(to, e)
		return
	}
	ch := change{writes: []write{{key: keyOfPath(from)}, {keyOfPath(to), e.encode()}}}
	if isFolder {
		ch.writes = append(ch.writes, write{[]byte{moveKey}, encode(nil, from, to)})
		ch.subtree = c.resumeMove
	}
	c.enqueue(ch)
}

func (c *Catalog) resumeMove() error {
	intent, err := c.get([]byte{moveKey})
	if intent == nil {
		return err
	}
	d := decoder{rest: intent}
	from, to := keyOfPath(d.text()+"/"), d.text()+"/"
	if d.err != nil {
		return d.err
	}
	b := batch{db: c.db}
	err = c.each(from, func(key, value []byte) error {
		if b.commits > 0 {
			crash.At("mid-move")
		}
		old, moved := write{key: bytes.Clone(key)}, append(keyOfPath(to), key[len(from):]...)
		if len(moved) > longestKey {
			return b.add(old)
		}
		return b.add(old, write{moved, bytes.Clone(value)})
	})
	if err == nil {
		err = b.add(write{key: []byte{moveKey}})
	}
	if err != nil {
		return err
	}
	return b.commit()
}
