package catalog

import (
	"math/rand/v2"
	"sync"
)

// lease is how many numbers one synced write reserves.
const lease = 4096

// Counter gives out numbers from 1 up, and none twice, even after a power cut:
// a number is reserved on disk before anything else can have stored it.
type Counter struct {
	catalog *Catalog
	key     []byte

	mu          sync.Mutex
	next, limit uint64
}

func (c *Catalog) counter(name string) *Counter {
	return &Counter{catalog: c, key: append([]byte{numbersKey}, name...), next: 1, limit: 1}
}

func (n *Counter) load() error {
	value, err := n.catalog.get(n.key)
	if value == nil {
		return err
	}
	d := decoder{rest: value}
	n.next = d.number()
	n.limit = n.next
	return d.err
}

// Next returns a new number. If the reservation fails, so does the catalog.
func (n *Counter) Next() uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reserve(1)
	n.next++
	n.limit = max(n.limit, n.next)
	return n.next - 1
}

// Reserve spares so many calls of Next the wait for the disk. It writes nothing before the first.
func (n *Counter) Reserve(count uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.limit > n.next {
		n.reserve(count)
	}
}

func (n *Counter) reserve(count uint64) {
	if !n.catalog.attached.Load() || n.next+count <= n.limit {
		return
	}
	n.limit += lease
	b := batch{db: n.catalog.db, writes: n.writes()}
	err := b.commit()
	if err == nil {
		err = syncLogs(n.catalog.db.Opts().Dir)
	}
	if err != nil {
		n.catalog.enqueue(change{subtree: func() error { return err }})
	}
}

// Pass makes sure that a number in use is not given out again, whatever a damaged
// catalog has lost.
func (n *Counter) Pass(used uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if used >= n.next {
		n.next, n.limit = used+1, used+1
	}
}

// Unused reports whether no number was ever given out.
func (n *Counter) Unused() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.next == 1
}

// Epoch returns a number that no other catalog has. It tells whose numbers are stored
// in a place that a rebuild cannot clear.
func (c *Catalog) Epoch() (uint64, error) {
	if value, err := c.get([]byte{epochKey}); value != nil || err != nil {
		d := decoder{rest: value}
		return d.number(), err
	}
	epoch := rand.Uint64()
	c.enqueue(change{writes: []write{{[]byte{epochKey}, encode([]uint64{epoch})}}})
	return epoch, c.Sync()
}

func (n *Counter) writes() []write { return []write{{n.key, encode([]uint64{n.limit})}} }

// release gives back the numbers that were reserved but not used.
func (n *Counter) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.limit > n.next {
		n.limit = n.next
		n.catalog.enqueue(change{writes: n.writes()})
	}
}
