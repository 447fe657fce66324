package index

import (
	"maps"
	"time"

	"dowsefs/index/internal/tree"
)

// restPerByte makes a log or a database that keeps changing cost no more than 2 MB
// of reading a second, whatever its size.
const restPerByte = time.Second / (2 << 20)

// hashingShare is how much less it costs to hash a file than to index its text.
const hashingShare = 32

// pacing holds back the reading of files that are being read, or were a moment ago.
type pacing struct {
	rests map[tree.ID]rest
	held  []*job
	// roused counts those who wait for a lane, and so end its rests.
	roused [lanes]int
}

type rest struct {
	until time.Time
	// doc is what the last reading gave. Reading on while a large one waits for the
	// text index would only pile up versions in the outbox.
	doc uint32
}

// rest follows a reading. Like all here, it needs the work's mutex.
func (w *work) rest(j *job) {
	const shortest = 50 * time.Millisecond
	p := &w.backlog.pacing
	pause := time.Duration(j.size) * restPerByte
	if j.heavy {
		pause /= hashingShare
	}
	if j.lane == bulk || pause < shortest {
		return
	}
	if p.rests == nil {
		p.rests = map[tree.ID]rest{}
	}
	p.rests[j.id] = rest{until: time.Now().Add(pause), doc: j.doc}
	time.AfterFunc(pause, func() { w.update(w.releaseHeld) })
}

func (w *work) isFeeding(r rest) bool {
	row := w.outbox.unindexed[r.doc]
	return row != nil && row.weight > freshWeight
}

// holdBack keeps a job that has to wait, and reports whether it did.
func (w *work) holdBack(j *job) bool {
	p := &w.backlog.pacing
	r, resting := p.rests[j.id]
	resting = resting && j.lane != bulk && (w.isFeeding(r) || p.roused[j.lane] == 0 && time.Now().Before(r.until)) ||
		w.backlog.running[j.id] != nil
	if resting {
		p.held = append(p.held, j)
	}
	return resting
}

// releaseHeld lets the held jobs try again.
func (w *work) releaseHeld() {
	b := &w.backlog
	now := time.Now()
	maps.DeleteFunc(b.pacing.rests, func(_ tree.ID, r rest) bool { return !now.Before(r.until) && !w.isFeeding(r) })
	for _, j := range b.pacing.held {
		switch {
		case j.lane == urgent:
			b.urgent.push(j)
		case j.lane != bulk:
			b.makeDue(j)
		case b.inBulk.Test(uint(j.id)):
			b.counts[bulk]-- // it has been queued again meanwhile
		default:
			b.inBulk.Set(uint(j.id))
			b.bulk.push(j.id)
		}
	}
	b.pacing.held = nil
}

// rouse ends the rests in the lanes up to last, until done is called.
func (w *work) rouse(last lane) (done func()) {
	p := &w.backlog.pacing
	count := func(by int) {
		for l := range last + 1 {
			p.roused[l] += by
		}
	}
	if count(1); len(p.held) > 0 {
		w.releaseHeld()
		w.changed.Broadcast()
	}
	return func() { count(-1) }
}

func (w *work) isResting(id tree.ID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Now().Before(w.backlog.pacing.rests[id].until)
}

// lagging returns the files that have changed behind the mount, and rest for more
// than a moment before they are read. It needs the mutex.
func (w *work) lagging() (ids []tree.ID) {
	p := &w.backlog.pacing
	for _, j := range p.held {
		if j.stale && time.Until(p.rests[j.id].until) > time.Second {
			ids = append(ids, j.id)
		}
	}
	return ids
}
