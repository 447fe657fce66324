package schedule

import (
	"time"

	"dowsefs/index/internal/tree"
)

type laneKey struct {
	volume string
	kind   Kind
	class  Class
	// isLarge parts the urgent readings.
	isLarge bool
}

// lane holds tasks that are ready to start. One that has left it for another stays in its lists,
// and is passed over.
type lane struct {
	laneKey
	hasServer bool
	tasks     fifo[*task]
	// descents come after tasks and the latest first, so that a scan goes depth first.
	descents []*task
	backlog  fifo[tree.ID]
	// running counts the tasks that hold a slot, and slow those that have had to give theirs up.
	running, slow int
}

// An urgent reading gives up its slot after slowAfter, so that other writes need not wait for a
// slow file. Up to mostSlow of a lane go on like that.
const (
	slowAfter = 200 * time.Millisecond
	mostSlow  = 6
)

func (s *Schedule) laneOf(t *task) *lane {
	key := laneKey{s.VolumeOf(t.Path), t.Kind, t.class, t.isLarge && t.Kind == Read && t.class == Urgent}
	if s.lanes[key] == nil {
		s.lanes[key] = &lane{laneKey: key, hasServer: s.HasServer != nil && s.HasServer(key.volume)}
	}
	return s.lanes[key]
}

func (s *Schedule) enqueue(t *task) {
	l := s.laneOf(t)
	switch {
	case t.lane == l:
	case t.Descended:
		l.descents = append(l.descents, t)
	default:
		l.tasks.push(t)
	}
	t.lane = l
}

// A server gets many calls at once, since each is mostly a wait.
const serverReads, serverScans = 32, 16

func (s *Schedule) limit(l *lane) int {
	readers := min(max(s.Cores, 2), 8)
	switch {
	case l.kind == Read && l.hasServer && l.class == Backlog:
		return serverReads
	case l.kind == Read && l.class == Backlog:
		return readers + 2 // the cores are to have work while some wait for the disk or a lock
	case l.kind == Read:
		return readers
	case l.kind == Recognize:
		return 2 * s.Cores // they share the cores, and half may be copying or storing
	case l.kind != Scan:
		return 1
	case !l.hasServer:
		return min(max(s.Cores, 4), 16)
	case l.class != Urgent && s.isFarAhead(l.volume):
		return 1
	}
	return serverScans
}

// isFarAhead reports whether the scan of a volume has left its readings behind. A client forgets a
// listing within a second or so, and must then look each name up again.
func (s *Schedule) isFarAhead(volume string) bool {
	const lead = 256
	readings := s.lanes[laneKey{volume: volume, kind: Read, class: Backlog}]
	return readings != nil && len(readings.backlog) > lead
}

// isHeld reports whether such tasks have to wait for something other than their like.
func (s *Schedule) isHeld(kind Kind, class Class) bool {
	isBacklog := kind == Read && class == Backlog
	switch {
	case kind == Look:
		return false
	case s.workers[kind] == nil || s.lackOfRoom != "":
		return true
	case kind == Recognize:
		return s.isOCRHeld()
	case s.paused:
		return isBacklog || kind == Hash || kind == Scan && class != Urgent
	}
	return isBacklog && s.throttled
}

func (s *Schedule) hasSlot(l *lane) bool {
	if l.kind != Read || l.class != Backlog || l.running == 0 {
		return l.running < s.limit(l)
	}
	// Each reader takes memory, so the backlogs of all shares, and of all disks, also share a limit.
	all := 0
	for _, other := range s.lanes {
		if other.kind == Read && other.class == Backlog && other.hasServer == l.hasServer {
			all += other.running
		}
	}
	return l.running < s.limit(l) && all < 2*s.limit(l)
}

// dispatch starts the tasks that have a slot, and returns their jobs.
func (s *Schedule) dispatch() (jobs []Job) {
	for key, l := range s.lanes {
		for !l.isEmpty() && !s.isHeld(l.kind, l.class) && s.hasSlot(l) {
			if t := s.takeNext(l); t != nil {
				jobs = append(jobs, s.start(t))
			}
		}
		if l.isEmpty() && l.running+l.slow == 0 {
			delete(s.lanes, key)
		}
	}
	return jobs
}

func (l *lane) isEmpty() bool { return len(l.tasks)+len(l.descents)+len(l.backlog) == 0 }

// takeNext returns nil for one that is to be passed over.
func (s *Schedule) takeNext(l *lane) *task {
	var t *task
	switch {
	case len(l.tasks) > 0:
		t = l.tasks.pop()
	case len(l.descents) > 0:
		last := len(l.descents) - 1
		t, l.descents[last], l.descents = l.descents[last], nil, l.descents[:last]
	default:
		id := l.backlog.pop()
		if !s.backlog.Test(uint(id)) {
			return nil
		}
		t = s.takeFromBacklog(id)
		t.lane = l
	}
	if t.lane != l || t.started {
		return nil
	}
	return t
}

func (s *Schedule) start(t *task) Job {
	t.started = true
	t.lane.running++
	switch t.Kind {
	case Scan:
		delete(s.scans, t.Path)
	case Read, Hash:
		s.startReading(t)
	}
	if t.Kind == Read && t.class == Urgent {
		s.AfterFunc(slowAfter, func() { s.change(func() { s.stepAside(t) }) })
	}
	return Job{Details: t.Details, Class: t.class, schedule: s, task: t, worker: s.workers[t.Kind]}
}

// launch gives each job a goroutine.
func (s *Schedule) launch(jobs []Job) {
	for _, job := range jobs {
		s.Go(func() { s.work(job) })
	}
}

// work goes on with the first job that the end of each one starts, which spares waking another goroutine.
func (s *Schedule) work(job Job) {
	for job.task != nil && !s.hasStopped() {
		job.worker(job)
		job = s.endAndTakeNext(job.task)
	}
}

// endAndTakeNext returns the zero job if the end of a task starts none.
func (s *Schedule) endAndTakeNext(ended *task) (next Job) {
	s.mu.Change(func() {
		jobs := s.apply(func() { s.endWork(ended) })
		if len(jobs) > 0 {
			next = jobs[0]
			s.launch(jobs[1:])
		}
	})
	return next
}

func (s *Schedule) hasStopped() bool {
	select {
	case <-s.Stopped:
		return true
	default:
		return false
	}
}

func (s *Schedule) stepAside(t *task) {
	if l := t.lane; l != nil && l.slow < mostSlow {
		l.running, l.slow, t.isSlow = l.running-1, l.slow+1, true
	}
}

func (s *Schedule) endWork(t *task) {
	if t.isSlow {
		t.lane.slow--
	} else {
		t.lane.running--
	}
	t.lane = nil
	s.release(t)
}

// release finishes a task, unless it has been extended.
func (s *Schedule) release(t *task) {
	if t.extensions > 0 {
		t.extensions--
		return
	}
	s.remove(t)
	switch t.Kind {
	case Read, Hash:
		s.finishReading(t)
	case Recognize:
		s.finishRecognition(t)
	}
}

// fifo is a queue.
type fifo[T any] []T

func (q *fifo[T]) push(item T) { *q = append(*q, item) }

func (q *fifo[T]) pop() T {
	var none T
	item := (*q)[0]
	(*q)[0], *q = none, (*q)[1:]
	return item
}
