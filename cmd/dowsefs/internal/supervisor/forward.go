package supervisor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/query"
)

const unflushed = "Some changes made through the mount are still being looked at."

// Forward makes a call on the indexer, and again on the next if that one ends. It waits
// for an indexer and for the queue as the call declares.
func Forward[Request, Reply any](
	ctx context.Context, s *Supervisor, call control.Call[Request, Reply], request Request,
) (reply Reply, _ error) {
	var deadline time.Time
	if call.Patience != nil {
		deadline = time.Now().Add(min(call.Limit, *call.Patience(&request)))
	} else if call.Limit > 0 {
		deadline = time.Now().Add(call.Limit)
	}
	err := s.onIndexer(ctx, deadline, func(c *child) (err error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		c.cancelOnFailure(ctx, cancel, call.OutlastsStall)
		flushed := true
		if call.Flush {
			flushed = s.queue.flush(ctx, deadline)
		}
		if call.Patience != nil {
			*call.Patience(&request) = time.Until(deadline)
		}
		reply, err = call.Do(ctx, c.client, request)
		if err == nil && !flushed {
			gaps := call.Gaps(&reply)
			*gaps = append(*gaps, unflushed)
		}
		return err
	})
	return reply, err
}

// Handlers answer the calls of commands, but for Status, Promote and Set, which need more than an indexer.
func (s *Supervisor) Handlers() []control.Handler {
	return []control.Handler{
		forwarding(s, control.Search), forwarding(s, control.Usage), forwarding(s, control.Problems),
		forwarding(s, control.Why), forwarding(s, control.Verify), forwarding(s, control.Forget),
		forwarding(s, control.WaitBeforeOCR), control.Wait.By(s.wait), control.Pause.By(s.pause),
	}
}

func forwarding[Request, Reply any](s *Supervisor, call control.Call[Request, Reply]) control.Handler {
	return call.By(func(ctx context.Context, request Request) (Reply, error) { return Forward(ctx, s, call, request) })
}

// onIndexer runs use until an indexer has lived through it. A deadline of zero is none.
func (s *Supervisor) onIndexer(ctx context.Context, deadline time.Time, use func(*child) error) error {
	for {
		c, err := s.awaitIndexer(ctx, deadline)
		if err != nil {
			return err
		}
		err = use(c)
		if !errors.Is(err, control.ErrGone) {
			return err
		}
		c.hangUp()
	}
}

var errOpening = errors.New("the index is still being opened")

func (s *Supervisor) awaitIndexer(ctx context.Context, deadline time.Time) (*child, error) {
	// From so many failures in a row, callers are told at once rather than wait for the next try.
	const hopeless = 6
	for {
		now, changed := s.current()
		switch {
		case now.isRunning():
			return now.child, nil
		case now.failures >= hopeless:
			return nil, now.failure
		}
		expired := expiry(deadline)
		if now.isReplacing {
			expired = nil
		}
		select {
		case <-changed:
		case <-s.life.Done():
			return nil, control.ErrGone
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-expired:
			return nil, cmp.Or(now.failure, errOpening)
		}
	}
}

// expiry delivers at a deadline, and never if that is zero.
func expiry(deadline time.Time) <-chan time.Time {
	if deadline.IsZero() {
		return nil
	}
	return time.After(time.Until(deadline))
}

// Opened waits a while for the index to open, and returns why it has not.
func (s *Supervisor) Opened() error {
	_, err := s.awaitIndexer(context.Background(), time.Now().Add(2*control.ShortWait))
	if errors.Is(err, errOpening) {
		return nil
	}
	return err
}

// Status answers without an indexer too: a failure is part of the status.
func (s *Supervisor) Status(ctx context.Context, caller query.Caller) control.Health {
	waiting, _ := s.queue.waiting()
	status, err := control.Health{}, errOpening
	if now, _ := s.current(); !now.isReplacing {
		status, err = Forward(ctx, s, control.Status, caller)
	}
	switch {
	case errors.Is(err, errOpening):
		status.State, status.Phase = "indexing", "opening"
	case err != nil:
		status.State, status.Phase, status.Error = "failed", "stopped", err.Error()
	case waiting > 0 && status.State == "idle":
		status.State, status.Phase = "indexing", "reading"
	}
	if !control.IsGuest(caller) {
		status.Pending += waiting
	}
	now, _ := s.current()
	status.Source, status.Mountpoint = now.config.Source.Name(), now.config.Mountpoint
	if now.config.Index != nil {
		status.Index = now.config.Index.Name()
	}
	if now.isRunning() {
		status.IndexerPID = now.child.command.Process.Pid
	}
	if status.Mountpoint != "" {
		status.MountPID = os.Getpid()
	}
	return status
}

// wait ends a row of failures, once an indexer has caught up.
func (s *Supervisor) wait(ctx context.Context, rescan bool) (control.Nothing, error) {
	reply, err := Forward(ctx, s, control.Wait, rescan)
	if err == nil {
		s.update(func(now *state) { now.failures, now.failure = 0, nil })
	}
	return reply, err
}

// pause holds for later indexers too, so the caller cannot cancel it halfway.
func (s *Supervisor) pause(ctx context.Context, paused bool) (control.Nothing, error) {
	s.update(func(now *state) { now.config.Options.Paused = paused })
	return Forward(context.WithoutCancel(ctx), s, control.Pause, paused)
}

// Persist gives an ephemeral index its folder, which is claimed and has the settings.
// Should the indexer fail at that, the next one starts from the folder.
func (s *Supervisor) Persist(folder *os.File) error {
	s.update(func(now *state) { now.config.Index, now.config.Options.Ephemeral = folder, nil })
	return s.onIndexer(context.Background(), time.Time{}, func(c *child) error {
		if c.config.Index != nil {
			return nil
		}
		if err := c.door.send(bringsIndexFolder, folder); err != nil {
			return err
		}
		client := c.newClient() // its connection comes through the door after the folder
		defer client.Close()
		_, err := control.Persist.Do(context.Background(), client, control.Nothing{})
		return err
	})
}
