package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// debt is one request for work. A job that starts later pays it, by finishing.
type debt struct {
	kind  Kind
	class Class
	entry tree.ID
	path  string
	// origin is the step of the request that led to it, and 0 for the backlog.
	origin       int
	written, due time.Time
	payer        *work
}

// isLike reports whether one task may stand for both.
func (d *debt) isLike(other *debt) bool {
	if d.entry != 0 {
		return d.entry == other.entry
	}
	return d.kind == other.kind && d.path == other.path && (d.kind == Scan || d.class == other.class)
}

// as is for work that searches do not wait for.
func (d debt) as(class Class) debt {
	d.class, d.written = class, time.Time{}
	if class == Backlog {
		d.origin = 0
	}
	return d
}

func (d debt) lane() laneKey { return laneKey{volume: topOf(d.path), kind: d.kind, class: d.class} }

func (d *debt) isRecentWrite() bool { return time.Since(d.written) < urgentFor }

type watcher struct {
	Scope
	step   int
	isOver func() bool
	// wasHeld is set once a lack of room has excused it from waiting for writes.
	wasHeld bool
}

// trial keeps its own books of a schedule that it drives at random.
type trial struct {
	*bench
	random   *rand.Rand
	step     int
	paths    map[tree.ID]string
	debts    []*debt
	watchers []*watcher
	// unfinished has the jobs that work or were extended, with what they pay as one debt.
	unfinished map[*work]debt
	extensions []func()
	restsUntil map[tree.ID]time.Time

	isPaused, isThrottled, lacksRoom bool
}

func TestRandomWorkIsAllDoneInItsTurnAndWaitedForExactly(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onBench(t, func(b *bench) { newTrial(b, seed).run() })
		})
	}
}

const trialFiles = 24

var trialFolders = []string{"a/x", "a/y", "b/x", "c/x"}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func newTrial(b *bench, seed uint64) *trial {
	r := &trial{
		bench: b, random: rand.New(rand.NewPCG(seed, 0)),
		paths: map[tree.ID]string{}, unfinished: map[*work]debt{}, restsUntil: map[tree.ID]time.Time{},
	}
	for id := range tree.ID(trialFiles) {
		r.paths[1+id] = walker.Join(pick(r.random, trialFolders...), fmt.Sprint(id))
	}
	return r
}

func (r *trial) run() {
	// Some trials let work pile up, and others keep up with it.
	steps := []func(){r.read, r.read, r.scan, r.look, r.move, r.hold, r.watch, r.sleep, r.endExtension}
	steps = append(steps, slices.Repeat([]func(){r.finishOne}, 1+r.random.IntN(12))...)
	for r.step = 1; r.step <= 300; r.step++ {
		pick(r.random, steps...)()
		r.check()
	}
	r.drain()
}

func (r *trial) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("step %d: %s", r.step, fmt.Sprintf(format, args...))
}

func (r *trial) newCause(among ...Class) (Cause, debt) {
	class := pick(r.random, among...)
	d := debt{origin: r.step, written: time.Now()}
	if class != Urgent {
		d = d.as(class)
	}
	return r.Cause(class), d
}

func (r *trial) owe(d debt, kind Kind, entry tree.ID, path string, delay time.Duration) {
	d.kind, d.entry, d.path, d.payer, d.due = kind, entry, path, nil, time.Now().Add(delay)
	r.debts = append(r.debts, &d)
}

func (r *trial) anyFile() tree.ID { return tree.ID(1 + r.random.IntN(trialFiles)) }

func (r *trial) read() {
	id := r.anyFile()
	cause, d := r.newCause(Urgent, Urgent, Backlog, Routine)
	r.owe(d, Read, id, r.paths[id], 0)
	if d.class == Routine {
		r.Recheck(id, r.paths[id], cause)
	} else {
		r.Read(id, r.paths[id], cause)
	}
}

func (r *trial) scan() {
	path := pick(r.random, "", "a", "b", pick(r.random, trialFolders...))
	cause, d := r.newCause(Urgent, Backlog, Routine)
	r.owe(d, Scan, 0, path, 0)
	r.Scan(path, cause)
}

func (r *trial) look() {
	top := pick(r.random, "a", "b")
	cause, d := r.newCause(Urgent, Routine)
	r.owe(d, Look, 0, top, 0)
	r.Look(top, cause, func() { r.work(Job{Details: Details{Kind: Look, Path: top}, Class: d.class}) })
}

func (r *trial) move() {
	from, to := "a/x", "a/y"
	if r.random.IntN(2) == 0 {
		from, to = to, from
	}
	for id, path := range r.paths {
		if rest, inside := walker.Below(from, path); inside {
			r.paths[id] = walker.Join(to, rest)
		}
	}
	for _, path := range []string{"", "a", from} {
		if debts, sum := r.waiting(&debt{kind: Scan, path: path}); len(debts) > 0 {
			r.owe(sum, Scan, 0, to, 0)
		}
		for job, sum := range r.unfinished {
			if job.Kind == Scan && job.Path == path {
				r.owe(sum, Scan, 0, to, 0)
			}
		}
	}
	r.Moved(from, to)
}

func (r *trial) hold() {
	isHeld := r.random.IntN(3) == 0
	pick(r.random, r.setPaused, r.setClogged, r.setLacksRoom)(isHeld)
}

func (r *trial) setPaused(isPaused bool) {
	r.isPaused = isPaused
	r.Pause(isPaused)
}

func (r *trial) setClogged(isThrottled bool) {
	r.isThrottled = isThrottled
	r.Throttle(isThrottled)
}

func (r *trial) setLacksRoom(lacksRoom bool) {
	r.lacksRoom = lacksRoom
	if !lacksRoom {
		r.LackRoom("")
		return
	}
	r.owe(debt{class: Backlog}, Scan, 0, "", 0)
	r.LackRoom("full")
}

func (r *trial) watch() {
	scope := writesIn(pick(r.random, "", "a", "b"))
	if r.random.IntN(2) == 0 {
		scope.WritesOnly, scope.Kinds = false, append(scope.Kinds, Hash)
	}
	r.watchers = append(r.watchers, &watcher{Scope: scope, step: r.step, isOver: r.wait(scope)})
}

func (r *trial) sleep() { time.Sleep(pick(r.random, time.Millisecond, slowAfter, time.Second)) }

func (r *trial) finishOne() {
	jobs := r.jobs()
	if len(jobs) == 0 {
		return
	}
	job := pick(r.random, jobs...)
	r.leadOn(job)
	r.check()
	var rest time.Duration
	if job.Kind == Read && job.Class != Backlog && r.random.IntN(4) == 0 {
		rest = time.Second
		job.Rest(2 << 20)
	}
	if job.Kind != Read || r.random.IntN(4) != 0 {
		r.pay(job, rest)
		r.finish(job)
		return
	}
	done := job.Extend()
	r.finish(job)
	r.extensions = append(r.extensions, func() {
		r.pay(job, rest)
		done()
	})
}

// leadOn may have a job come upon more work.
func (r *trial) leadOn(job *work) {
	d, id, delay := r.unfinished[job], job.Entry, pick(r.random, 0, time.Second)
	switch choice := r.random.IntN(5); {
	case job.Kind == Scan && choice == 0:
		if d.class == Urgent && !d.isRecentWrite() {
			d = d.as(Backlog)
		}
		path := pick(r.random, trialFolders...)
		r.owe(d, Scan, 0, path, 0)
		r.Descend(path, job.Cause())
	case job.Kind == Scan && choice == 1:
		if d.class == Routine {
			d = d.as(Backlog)
		}
		id = r.anyFile()
		r.owe(d, Read, id, r.paths[id], 0)
		r.Read(id, r.paths[id], job.Cause())
	case job.Kind == Read && choice == 0:
		d.class = max(d.class, Routine)
		r.owe(d, Hash, id, r.paths[id], delay)
		job.HashLater(r.paths[id], false, delay)
	case id != 0 && choice == 1:
		class := pick(r.random, Routine, Restless)
		r.owe(d.as(class), Read, id, r.paths[id], delay)
		job.ReadAgain(r.paths[id], class, delay)
	}
}

func (r *trial) pay(job *work, rest time.Duration) {
	delete(r.unfinished, job)
	r.debts = slices.DeleteFunc(r.debts, func(d *debt) bool { return d.payer == job })
	if rest > 0 {
		r.restsUntil[job.Entry] = time.Now().Add(rest)
	}
}

func (r *trial) endExtension() {
	if len(r.extensions) > 0 {
		r.extensions[0]()
		r.extensions = r.extensions[1:]
	}
}

func (r *trial) drain() {
	for _, set := range []func(bool){r.setLacksRoom, r.setPaused, r.setClogged} {
		set(false)
		r.check()
	}
	for ; len(r.debts) > 0; r.step++ {
		if r.step > 5000 {
			r.fail("%+v is never done", *r.debts[0])
		}
		pick(r.random, r.finishOne, r.finishOne, r.endExtension, r.sleep)()
		r.check()
	}
	time.Sleep(time.Minute)
	r.expect()
	s := r.Schedule
	left := len(s.lanes) + len(s.scans) + len(s.files) + len(s.waiters) + int(s.backlog.Count())
	for _, tasks := range s.tasks {
		left += len(tasks)
	}
	if left > 0 || s.counts != [kinds][classes]int{} || !s.Progress().IsIdle() {
		r.fail("an idle schedule keeps %d things, and counts %v", left, s.counts)
	}
}

func (r *trial) check() {
	jobs := r.jobs()
	for _, job := range jobs {
		if _, isKnown := r.unfinished[job]; !isKnown {
			r.checkStart(job)
		}
	}
	lanes := map[laneKey][]*work{}
	for _, job := range jobs {
		key := r.unfinished[job].lane()
		lanes[key] = append(lanes[key], job)
	}
	r.checkLimits(lanes)
	r.checkDelays(lanes)
	r.watchers = slices.DeleteFunc(r.watchers, r.checkWait)
}

// waiting returns the debts that one task will pay, and that task as a debt.
func (r *trial) waiting(like *debt) (debts []*debt, sum debt) {
	for _, d := range r.debts {
		if d.payer != nil || !like.isLike(d) {
			continue
		}
		if len(debts) == 0 {
			sum = *d
		}
		debts = append(debts, d)
		sum.kind, sum.class, sum.origin = min(sum.kind, d.kind), min(sum.class, d.class), min(sum.origin, d.origin)
		sum.written = latest(sum.written, d.written)
		if d.due.Before(sum.due) {
			sum.due = d.due
		}
		if d.kind == Look {
			break // looks are not merged
		}
	}
	return debts, sum
}

func (r *trial) mayStart(d debt) bool {
	isBacklog := d.kind == Read && d.class == Backlog
	isBackground := isBacklog || d.kind == Hash || d.kind == Scan && d.class != Urgent
	isHeld := r.lacksRoom && d.kind != Look || r.isPaused && isBackground || r.isThrottled && isBacklog
	for job := range r.unfinished {
		if d.entry != 0 && job.Entry == d.entry {
			return false
		}
	}
	return !isHeld && !time.Now().Before(d.due)
}

func (r *trial) checkStart(job *work) {
	debts, sum := r.waiting(&debt{kind: job.Kind, class: job.Class, entry: job.Entry, path: job.Path})
	switch {
	case len(debts) == 0 || sum.kind != job.Kind || sum.class != job.Class:
		r.fail("%+v of class %d started for %+v", job.Details, job.Class, sum)
	case !r.mayStart(sum):
		r.fail("%+v started while it was held or put off, or its file was being read", sum)
	case job.Entry != 0 && job.Class != Backlog && job.Path != r.paths[job.Entry]:
		r.fail("%s has moved to %s", job.Path, r.paths[job.Entry])
	}
	for _, d := range debts {
		d.payer = job
	}
	r.unfinished[job] = sum
}

func (r *trial) checkLimits(lanes map[laneKey][]*work) {
	for key, jobs := range lanes {
		slow := 0
		for _, job := range jobs {
			if key.kind == Read && key.class == Urgent && time.Since(job.began) >= slowAfter {
				slow++
			}
		}
		if len(jobs) > r.limit(&lane{laneKey: key})+min(slow, mostSlow) {
			r.fail("%+v has %d jobs, of which %d are slow", key, len(jobs), slow)
		}
	}
}

// checkDelays lets a task wait only behind its like on its own volume.
func (r *trial) checkDelays(lanes map[laneKey][]*work) {
	for _, d := range r.debts {
		if d.payer != nil {
			continue
		}
		_, sum := r.waiting(d)
		full := r.limit(&lane{laneKey: sum.lane()})
		if sum.kind == Read && sum.class == Backlog {
			full = 1 // the rest is shared between volumes
		}
		isResting := sum.class != Backlog && time.Now().Before(r.restsUntil[d.entry])
		if r.mayStart(sum) && !isResting && len(lanes[sum.lane()]) < full {
			r.fail("%+v waits, though its lane has room", sum)
		}
	}
}

// checkWait reports whether a wait is over. Between what it must wait for and what it may lie the
// requests that share a task with a later one.
func (r *trial) checkWait(w *watcher) bool {
	w.wasHeld = w.wasHeld || r.lacksRoom
	isOver, mayWait := w.isOver(), false
	for _, d := range r.debts {
		inScope := w.Path == "" || d.path == "" || topOf(d.path) == w.Path
		isCovered := inScope && d.origin <= w.step
		var must bool
		if w.WritesOnly {
			must = isCovered && d.class == Urgent && d.isRecentWrite() && !w.wasHeld
			mayWait = mayWait || inScope && d.isRecentWrite()
		} else {
			must = isCovered && d.class != Restless
			mayWait = mayWait || isCovered || d.kind == Read && d.class == Backlog
		}
		if must && isOver {
			r.fail("the wait of step %d for %+v ended before %+v", w.step, w.Scope, *d)
		}
	}
	if !isOver && !mayWait {
		r.fail("the wait of step %d for %+v outlasts its work", w.step, w.Scope)
	}
	return isOver
}
