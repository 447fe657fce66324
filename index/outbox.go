package index

import (
	"cmp"
	"slices"
	"time"

	"dowsefs/index/internal/catalog"
)

// Rows are weighed by the size of their text, plus a fixed cost.
const (
	rowWeight = 4 << 10
	// freshWeight is how much text a search reads for itself, rather than wait
	// for the text index to have it.
	freshWeight = 4 << 20
	// batchWeight is worth a batch at once. Less waits for linger to pass, since
	// the smallest batch costs 9 ms of CPU and 110 KB of writes.
	batchWeight = 16 << 20
	linger      = time.Second
	// fullWeight holds back the readers.
	fullWeight = 64 << 20
)

// row is a row of the catalog's outbox.
type row struct {
	catalog.Row
	weight        int64
	urgent, taken bool
}

// outbox mirrors the catalog's outbox, and knows how far each row has come.
type outbox struct {
	urgent, bulk fifo[*row]      // a row may be in both, or be taken already
	queued       int64           // weight of the rows that no feeder has taken
	unindexed    map[uint32]*row // documents with text that searches cannot look up yet
	weight       int64           // of those
	urgentWeight int64
	open         map[uint64]bool // sequence numbers not yet acknowledged
	taken        int             // rows that are with a feeder
	rejected     []catalog.Row   // which wait for the next full scan

	lastSequence      uint64
	lastDoc           uint32
	hurried           int
	lingering, lapsed bool
}

func (o *outbox) init() { *o = outbox{unindexed: map[uint32]*row{}, open: map[uint64]bool{}} }

// isClogged holds back the readers, but not for a cluster that is down: types and hashes
// are of use without it.
func (w *work) isClogged() bool { return w.outbox.queued > fullWeight && w.link.failure == nil }

func (o *outbox) acknowledged(sequence uint64) bool {
	for s := range o.open {
		if s <= sequence {
			return false
		}
	}
	return true
}

// hurry stops the feeders from lingering until done is called. Both calls need
// the mutex held.
func (o *outbox) hurry(w *work) (done func()) {
	o.hurried++
	w.changed.Broadcast()
	return func() { o.hurried-- }
}

// post queues a row. A textSize of 0 stands for a document that is gone.
func (w *work) post(stored catalog.Row, textSize int64, isUrgent bool) {
	o := &w.outbox
	w.update(func() {
		r := &row{Row: stored, weight: rowWeight + textSize}
		o.open[r.Sequence], o.lastSequence, o.lastDoc = true, max(o.lastSequence, r.Sequence), max(o.lastDoc, r.Doc)
		o.bulk.push(r)
		o.queued += r.weight
		if textSize > 0 {
			o.forget(o.unindexed[r.Doc])
			o.unindexed[r.Doc] = r
			o.weight += r.weight
		}
		if isUrgent {
			o.expedite(r.Doc)
		}
		if !o.lingering {
			o.lingering = true
			time.AfterFunc(linger, func() { w.update(func() { o.lingering, o.lapsed = false, o.queued > 0 }) })
		}
	})
}

// expedite puts a document ahead of a scan's, if it still waits.
func (o *outbox) expedite(doc uint32) {
	if r := o.unindexed[doc]; r != nil && !r.urgent {
		r.urgent = true
		o.urgentWeight += r.weight
		o.urgent.push(r)
	}
}

// awaitBatch blocks until a batch is worth starting.
func (w *work) awaitBatch() (*session, error) {
	o := &w.outbox
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.await(w.life, func() bool {
		return w.starved == "" && w.link.isUp() && o.queued > 0 && (o.queued >= batchWeight || o.lapsed || o.hurried > 0 || o.urgentWeight > freshWeight)
	})
	return w.link.session, err
}

// nextRow returns a row for a feeder, or nil if none waits.
func (w *work) nextRow() (r *row) {
	o := &w.outbox
	w.update(func() {
		for _, queue := range []*fifo[*row]{&o.urgent, &o.bulk} {
			for r == nil && len(*queue) > 0 {
				if next := queue.pop(); !next.taken {
					r, next.taken = next, true
					o.taken, o.queued = o.taken+1, o.queued-r.weight
				}
			}
		}
		o.lapsed = o.lapsed && o.queued > 0
	})
	return r
}

// searchable notes that the text index answers for these rows.
func (w *work) searchable(rows []*row) {
	o := &w.outbox
	w.update(func() {
		// Text that searches have been reading for themselves changes no result.
		if o.weight > freshWeight {
			w.generation++
		}
		for _, r := range rows {
			o.forget(r)
		}
		w.link.fed = time.Now()
		w.releaseHeld()
	})
}

// forget takes a row out of unindexed, if it is there.
func (o *outbox) forget(r *row) {
	if r != nil && o.unindexed[r.Doc] == r {
		delete(o.unindexed, r.Doc)
		if o.weight -= r.weight; r.urgent {
			o.urgentWeight -= r.weight
		}
	}
}

// putBack queues the rows of a batch that failed.
func (w *work) putBack(rows []*row) {
	o := &w.outbox
	w.update(func() {
		for _, r := range rows {
			r.taken, o.taken, o.queued, o.lapsed = false, o.taken-1, o.queued+r.weight, true
			if o.bulk.push(r); r.urgent {
				o.urgent.push(r)
			}
		}
	})
}

// fresh returns the documents that a search has to read for itself: all that the
// text index lacks or, if they are too many, the smallest of the urgent ones.
func (o *outbox) fresh() map[uint32]bool {
	var rows []*row
	if all := o.weight <= freshWeight; all || o.urgentWeight > 0 {
		for _, r := range o.unindexed {
			if all || r.urgent {
				rows = append(rows, r)
			}
		}
	}
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Compare(a.weight, b.weight) })
	docs, weight := map[uint32]bool{}, int64(0)
	for _, r := range rows {
		if weight += r.weight; weight <= freshWeight {
			docs[r.Doc] = true
		}
	}
	return docs
}
