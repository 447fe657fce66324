package schedule

import (
	"context"
	"errors"
	"time"
)

// Job is a task that has started, as its worker sees it. It ends when the worker returns.
type Job struct {
	Details
	Class    Class
	schedule *Schedule
	task     *task
	worker   func(Job)
}

// Cause returns the cause for the work that the job comes upon.
func (j Job) Cause() Cause {
	s := j.schedule
	s.mu.Lock()
	defer s.mu.Unlock()
	cause := j.task.Cause
	if j.Kind == Read && j.Class != Backlog {
		cause = s.newCause(Urgent) // the reader may be the first to see a write through the mount
		cause.since = j.task.since
	}
	cause.by = j.task
	return cause
}

// ReadAgain queues another reading of the file, in a class other than the urgent one.
func (j Job) ReadAgain(path string, class Class, delay time.Duration) {
	j.follow(Details{Kind: Read, Path: path, Delay: delay}, class)
}

// HashLater leaves the rest of the reading to a task that no search for text waits for.
func (j Job) HashLater(path string, confirms bool, delay time.Duration) {
	j.follow(Details{Kind: Hash, Path: path, Delay: delay, Confirms: confirms}, max(j.Class, Routine))
}

func (j Job) follow(details Details, class Class) {
	s := j.schedule
	s.change(func() {
		t := &task{Cause: j.task.As(class), Details: details, due: s.Now().Add(details.Delay)}
		t.Entry, t.by = j.Entry, j.task
		if t.Kind == Hash {
			t.written = j.task.written
		}
		s.addReading(t)
	})
}

// IsOvertaken reports whether the file has been queued again since the job started.
func (j Job) IsOvertaken() bool {
	j.schedule.mu.Lock()
	defer j.schedule.mu.Unlock()
	return j.task.overtaken
}

// ErrSuperseded ends the work on a file that has changed again.
var ErrSuperseded = errors.New("the file was queued again")

// Proceed is for the steps of a long hashing or recognition. It waits while such work is held, but a
// recognition does not wait for room, which its own files may be taking.
func (j Job) Proceed(ctx context.Context) error {
	s := j.schedule
	s.mu.Lock()
	defer s.mu.Unlock()
	lacksRoom := func() bool { return j.Kind == Recognize && s.lackOfRoom != "" }
	err := s.mu.Await(ctx, func() bool { return !s.isHeld(j.Kind, j.Class) || j.task.superseded || lacksRoom() })
	if lacksRoom() {
		return errors.New(s.lackOfRoom)
	}
	if j.task.superseded {
		return ErrSuperseded
	}
	return err
}

// Rest says how many bytes were read, which earns the file a pause before its next reading. So a
// log or a database that keeps changing costs no more than 2 MB of reading a second.
func (j Job) Rest(size int64) {
	const restPerByte, hashingShare = time.Second / (2 << 20), 32
	j.schedule.mu.Lock()
	defer j.schedule.mu.Unlock()
	j.task.rest = time.Duration(size) * restPerByte
	if j.Kind == Hash {
		j.task.rest /= hashingShare
	}
}

// Extend keeps the task unfinished until done is called, though it holds no slot for that.
func (j Job) Extend() (done func()) {
	s := j.schedule
	s.mu.Change(func() { j.task.extensions++ })
	return func() { s.change(func() { s.release(j.task) }) }
}
