package index

import (
	"cmp"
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
	// heavy is set when all that is left is to hash a large file without text. One
	// reader does only those, in the last two lanes, and no search for text waits.
	heavy bool
	// confirms is set on a heavy job whose file has a hash that is likely still right.
	confirms bool
	// queued is the backlog's count of started jobs when a delayed one, or the job that
	// a heavy one continues, was queued.
	queued uint64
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
	// overtaken is set when the file was queued again after the job had started.
	overtaken bool
	// futile is set if that was for a change, so that a heavy job had better end.
	futile bool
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
	// dueHeavy is due for heavy jobs, and heavy counts the unfinished ones that do
	// more than confirm.
	dueHeavy fifo[*job]
	heavy    int
	running  map[tree.ID]*job // a file is read by one at a time
	pacing   pacing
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
			j.overtaken, j.futile = true, j.futile || why.lane < recheck || why.stale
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
		case why.heavy:
			// It does all that a job which is waiting would.
			if other := b.delayed[id]; other != nil {
				why.lane, why.queued = min(why.lane, other.lane), min(why.queued, other.queued)
				why.ticket, why.confirms = cmp.Or(other.ticket, why.ticket), why.confirms && (other.confirms || !other.heavy)
			}
			w.delay(&job{cause: why, id: id})
		case why.lane >= recheck && (b.delayed[id] == nil || b.delayed[id].lane > why.lane):
			why.queued = b.lastOrder
			w.delay(&job{cause: why, id: id})
		default:
			return
		}
		b.counts[why.lane]++
	})
}

func (w *work) delay(j *job) {
	b := &w.backlog
	if earlier := b.delayed[j.id]; earlier != nil {
		b.uncount(earlier)
	}
	if b.delayed[j.id] = j; j.heavy && !j.confirms {
		b.heavy++
	}
	time.AfterFunc(j.delay, func() { w.update(func() { b.makeDue(j) }) })
}

func (b *backlog) makeDue(j *job) {
	if j.heavy {
		b.dueHeavy.push(j)
	} else {
		b.due.push(j)
	}
}

func (b *backlog) uncount(j *job) {
	if b.counts[j.lane]--; j.heavy && !j.confirms {
		b.heavy--
	}
}

// hashesFor reports whether a write up to a ticket still waits for its hash.
func (b *backlog) hashesFor(ticket uint64) bool {
	for _, jobs := range []map[tree.ID]*job{b.running, b.delayed} {
		for _, j := range jobs {
			if j.heavy && j.ticket != 0 && j.ticket <= ticket {
				return true
			}
		}
	}
	return false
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
