package index

import (
	"sync/atomic"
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
	// stale is set on a recheck of a file that is known to have changed.
	stale bool
	// spare is how many more files the batch may make urgent without naming them.
	spare *atomic.Int32
}

func newSpare() *atomic.Int32 {
	spare := new(atomic.Int32)
	spare.Store(256)
	return spare
}

// incidental returns the cause for a file that a change may only have led to, such
// as one in a folder that was moved in. Searches wait for the first few of those.
func (c cause) incidental(is bool) cause {
	if is && c.spare != nil && c.spare.Add(-1) < 0 {
		return cause{lane: bulk}
	}
	return c
}

// job is one reading of one file.
type job struct {
	cause
	id tree.ID
	// queued is the backlog's count of started jobs when a delayed one was queued.
	queued uint64
	// overtaken is set when the file was queued again after the job had started.
	overtaken bool
	// size and doc are of what was read.
	size int64
	doc  uint32
}

// backlog is the files to read.
type backlog struct {
	counts [lanes]int // of jobs queued or running

	bulk    fifo[tree.ID]
	inBulk  *bitset.BitSet // what is still meant, of what bulk holds
	urgent  fifo[*job]
	tickets map[tree.ID]uint64 // of the urgent jobs that have not started
	delayed map[tree.ID]*job   // until it starts
	due     fifo[*job]
	running map[tree.ID]*job // a file is read by one at a time
	pacing  pacing
	// lately has when the last readings began, other than those for a scan.
	lately map[tree.ID]time.Time

	unserved   map[uint64]int // jobs and looks left of each ticket
	lastTicket uint64
	lastOrder  uint64
}

func (b *backlog) init() {
	*b = backlog{
		inBulk: bitset.New(0), tickets: map[tree.ID]uint64{}, delayed: map[tree.ID]*job{},
		running: map[tree.ID]*job{}, unserved: map[uint64]int{}, lately: map[tree.ID]time.Time{},
	}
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
	for _, j := range b.running {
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
		if j := b.running[id]; j != nil {
			j.overtaken = true
		}
		if j := b.delayed[id]; j != nil && why.stale {
			j.stale = true
		}
		switch {
		case why.lane == bulk && !b.inBulk.Test(uint(id)):
			b.inBulk.Set(uint(id))
			b.bulk.push(id)
		case why.lane == urgent && b.tickets[id] == 0:
			b.tickets[id] = why.ticket
			b.unserved[why.ticket]++
			b.urgent.push(&job{cause: why, id: id})
			if b.inBulk.Test(uint(id)) {
				b.inBulk.Clear(uint(id))
				b.counts[bulk]--
			}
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
			return w.starved == "" && (len(b.urgent) > 0 || !urgentOnly && (len(b.due) > 0 || len(b.bulk) > 0 && !w.outbox.full() && !w.paused))
		})
		var j *job
		switch {
		case err != nil:
			return nil
		case len(b.urgent) > 0:
			if j = b.urgent.pop(); w.holdBack(j) {
				continue
			}
			delete(b.tickets, j.id)
		case len(b.due) > 0:
			if j = b.due.pop(); b.delayed[j.id] != j || w.holdBack(j) {
				continue
			}
			delete(b.delayed, j.id)
		default:
			if j = (&job{id: b.bulk.pop()}); !b.inBulk.Test(uint(j.id)) {
				continue
			}
			if b.inBulk.Clear(uint(j.id)); w.holdBack(j) {
				continue
			}
		}
		b.lastOrder++
		if b.running[j.id] = j; j.lane != bulk {
			b.lately[j.id] = time.Now()
		}
		return j
	}
}

func (w *work) isOvertaken(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return j.overtaken
}

// readSince reports whether a reading of a file began after a moment.
func (w *work) readSince(id tree.ID, moment time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.backlog.lately[id].After(moment)
}

func (w *work) finishRead(j *job) {
	b := &w.backlog
	w.update(func() {
		delete(b.running, j.id)
		b.counts[j.lane]--
		w.finished++
		w.rest(j)
		w.releaseHeld()
		if j.lane == urgent {
			b.serve(j.ticket)
		}
		if j.lane == bulk && b.counts[bulk] == 0 {
			w.generation++
		}
	})
}
