package index

import "time"

// duty is the jobs that one reader takes.
type duty uint8

const (
	allJobs duty = iota // but for the heavy ones
	urgentJobs
	heavyJobs
)

func (w *work) hasJob(d duty) bool {
	switch b := &w.backlog; {
	case w.starved != "":
		return false
	case d == heavyJobs:
		return len(b.dueHeavy) > 0 && !w.paused
	default:
		return len(b.urgent) > 0 || d == allJobs && (len(b.due) > 0 || len(b.bulk) > 0 && !w.isClogged() && !w.paused)
	}
}

// nextRead blocks until there is a job, and returns nil when the index stops.
func (w *work) nextRead(d duty) *job {
	b := &w.backlog
	w.mu.Lock()
	defer w.mu.Unlock()
	due := &b.due
	if d == heavyJobs {
		due = &b.dueHeavy
	}
	for {
		err := w.await(w.life, func() bool { return w.hasJob(d) })
		var j *job
		switch {
		case err != nil:
			return nil
		case d != heavyJobs && len(b.urgent) > 0:
			if j = b.urgent.pop(); w.holdBack(j) {
				continue
			}
			delete(b.tickets, j.id)
		case len(*due) > 0:
			if j = due.pop(); b.delayed[j.id] != j || w.holdBack(j) {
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
		if b.running[j.id] = j; j.lane != bulk && !j.heavy {
			b.lately[j.id] = time.Now()
		}
		return j
	}
}

func (w *work) finishRead(j *job) {
	b := &w.backlog
	w.update(func() {
		delete(b.running, j.id)
		b.uncount(j)
		w.finished++
		w.rest(j)
		w.releaseHeld()
		if j.lane == urgent {
			b.serve(j.ticket)
		}
		if j.lane == bulk && b.counts[bulk] == 0 || j.heavy && b.heavy == 0 {
			w.generation++
		}
	})
}
