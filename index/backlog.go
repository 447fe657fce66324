package index

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/tree"
)

// lane says why a file is to be read, and so who waits for it.
type lane uint8

const (
	// bulk: a scan found it. Searches do not wait, but report a gap.
	bulk lane = iota
	// urgent: it was written through the mount. Searches wait.
	urgent
	// recheck: it was read too soon after a change for its times to show a
	// further one. Only Wait waits.
	recheck
	// restless: it keeps changing, so it is read at a slower pace. Nothing waits.
	restless
	lanes
)

// cause is the reason for a reading.
type cause struct {
	lane lane
	// ticket numbers the batch of changes behind an urgent reading.
	ticket uint64
	// delay holds back the last two lanes.
	delay time.Duration
}

// job is one reading of one file.
type job struct {
	cause
	id tree.ID
	// order ranks jobs by when they started; a delayed job first has the rank of
	// the moment when it was queued.
	order, queued uint64
	// superseded is set when a later job on the file has finished first.
	superseded bool
}

// backlog is the files to read.
type backlog struct {
	counts [lanes]int // of jobs queued or running

	bulk    fifo[tree.ID]
	inBulk  *bitset.BitSet
	urgent  fifo[tree.ID]
	tickets map[tree.ID]uint64 // of the files in urgent
	delayed map[tree.ID]*job   // until it starts
	due     fifo[*job]
	running map[*job]bool

	unserved   map[uint64]int // jobs and looks left of each ticket
	lastTicket uint64
	lastOrder  uint64
}

func (b *backlog) init() {
	b.inBulk, b.tickets, b.delayed = bitset.New(0), map[tree.ID]uint64{}, map[tree.ID]*job{}
	b.running, b.unserved = map[*job]bool{}, map[uint64]int{}
}

func (b *backlog) pending() int { return b.counts[bulk] + b.counts[urgent] + b.counts[recheck] }

// served reports whether all writes up to a ticket have been read.
func (b *backlog) served(ticket uint64) bool {
	for t := range b.unserved {
		if t <= ticket {
			return false
		}
	}
	return true
}

// rechecked reports whether the rechecks queued up to a moment are done.
func (b *backlog) rechecked(order uint64) bool {
	if b.counts[recheck] == 0 {
		return true
	}
	for _, j := range b.delayed {
		if j.lane == recheck && j.queued <= order {
			return false
		}
	}
	for j := range b.running {
		if j.lane == recheck && j.queued <= order {
			return false
		}
	}
	return true
}

func (b *backlog) serve(ticket uint64) {
	if b.unserved[ticket]--; b.unserved[ticket] == 0 {
		delete(b.unserved, ticket)
	}
}

// takeTicket numbers a batch of writes, which stays unserved until done is called.
func (w *work) takeTicket() (ticket uint64, done func()) {
	b := &w.backlog
	w.update(func() {
		b.lastTicket++
		ticket, b.unserved[b.lastTicket] = b.lastTicket, 1
	})
	return ticket, func() { w.update(func() { b.serve(ticket) }) }
}

func (w *work) queueRead(id tree.ID, why cause) {
	b := &w.backlog
	w.update(func() {
		switch {
		case why.lane == bulk && !b.inBulk.Test(uint(id)):
			b.inBulk.Set(uint(id))
			b.bulk.push(id)
		case why.lane == urgent && b.tickets[id] == 0:
			b.tickets[id] = why.ticket
			b.unserved[why.ticket]++
			b.urgent.push(id)
		case why.lane >= recheck && (b.delayed[id] == nil || b.delayed[id].lane > why.lane):
			w.delay(&job{cause: why, id: id, queued: b.lastOrder})
		default:
			return
		}
		b.counts[why.lane]++
	})
}

func (w *work) delay(j *job) {
	b := &w.backlog
	if earlier := b.delayed[j.id]; earlier != nil {
		b.counts[earlier.lane]--
	}
	b.delayed[j.id] = j
	time.AfterFunc(j.delay, func() { w.update(func() { b.due.push(j) }) })
}

// nextRead blocks until there is a job, and returns nil when the index stops.
func (w *work) nextRead(urgentOnly bool) *job {
	b := &w.backlog
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		err := w.await(w.life, func() bool {
			return len(b.urgent) > 0 || !urgentOnly && (len(b.due) > 0 || len(b.bulk) > 0 && !w.outbox.full())
		})
		var j *job
		switch {
		case err != nil:
			return nil
		case len(b.urgent) > 0:
			id := b.urgent.pop()
			j = &job{cause: cause{lane: urgent, ticket: b.tickets[id]}, id: id}
			delete(b.tickets, id)
		case len(b.due) > 0:
			if j = b.due.pop(); b.delayed[j.id] != j {
				continue
			}
			delete(b.delayed, j.id)
		default:
			j = &job{id: b.bulk.pop()}
			b.inBulk.Clear(uint(j.id))
		}
		b.lastOrder++
		j.order, b.running[j] = b.lastOrder, true
		return j
	}
}

// claim asks whether a job may record what it read, and whether no other reading
// of the file is under way or called for.
func (w *work) claim(j *job) (may, latest bool) {
	b := &w.backlog
	w.mu.Lock()
	defer w.mu.Unlock()
	latest = b.tickets[j.id] == 0
	for other := range b.running {
		if other.id == j.id && other != j {
			other.superseded = other.superseded || other.order < j.order
			latest = latest && other.order < j.order
		}
	}
	return !j.superseded, latest
}

func (w *work) finishRead(j *job) {
	b := &w.backlog
	w.update(func() {
		delete(b.running, j)
		b.counts[j.lane]--
		w.finished++
		if j.lane == urgent {
			b.serve(j.ticket)
		}
		if j.lane == bulk && b.counts[bulk] == 0 {
			w.generation++
		}
	})
}
