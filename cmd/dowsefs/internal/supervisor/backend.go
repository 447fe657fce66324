package supervisor

import (
	"context"
	"errors"
	"os"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/query"
)

const (
	// hopeless is the number of failures in a row from which callers are told at
	// once, rather than wait for the next try.
	hopeless = 6
	// shortWait is how long a question waits for an indexer that is starting.
	shortWait = 5 * time.Second
)

var errOpening = errors.New("the index is still being opened")

// ask runs a call on the indexer, and again on the next if that one ends. It waits
// for an indexer until ctx ends.
func (s *Supervisor) ask(ctx context.Context, call func(*child) error) error {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	for tried := (*child)(nil); ; {
		s.mu.Lock()
		for (s.child == nil || s.child == tried) && s.failures < hopeless && ctx.Err() == nil && s.life.Err() == nil {
			s.changed.Wait()
		}
		c, failure := s.child, s.failure
		s.mu.Unlock()
		switch {
		case c != nil && c != tried:
		case s.life.Err() != nil:
			return control.ErrGone
		case failure != nil:
			return failure
		default:
			return errOpening
		}
		err := call(c)
		if err == nil {
			// Whoever has seen an answer must find the generation behind it.
			if generation, err := c.client.Generation(0); err == nil {
				s.note(c, generation)
			}
		}
		if tried = c; !errors.Is(err, control.ErrGone) {
			return err
		}
	}
}

// Opened waits a while for the index to open, and returns why it has not.
func (s *Supervisor) Opened() error {
	ctx, cancel := context.WithTimeout(s.life, 2*shortWait)
	defer cancel()
	if err := s.ask(ctx, func(*child) error { return nil }); !errors.Is(err, errOpening) {
		return err
	}
	return nil
}

// promptly runs a question once the indexer has taken the changes so far, or its
// patience has run out. It returns the gap that the latter leaves.
func (s *Supervisor) promptly(request *query.Request, question func(*control.Client) error) (gaps []string, _ error) {
	deadline := time.Now().Add(min(request.Patience, shortWait))
	ctx, cancel := context.WithDeadline(s.life, deadline)
	defer cancel()
	err := s.ask(ctx, func(c *child) error {
		if err := c.alive(); err != nil {
			return err
		}
		if gaps = nil; !s.queue.flush(ctx) {
			gaps = []string{"Some changes made through the mount are still being looked at."}
		}
		request.Patience = time.Until(deadline)
		return question(c.client)
	})
	return gaps, err
}

// Search implements [control.Backend].
func (s *Supervisor) Search(request query.Request) (result query.Result, _ error) {
	gaps, err := s.promptly(&request, func(c *control.Client) (err error) {
		result, err = c.Search(request)
		return err
	})
	result.Gaps = append(result.Gaps, gaps...)
	return result, err
}

// Usage implements [control.Backend].
func (s *Supervisor) Usage(request query.Request) (usage index.Usage, _ error) {
	gaps, err := s.promptly(&request, func(c *control.Client) (err error) {
		usage, err = c.Usage(request)
		return err
	})
	usage.Gaps = append(usage.Gaps, gaps...)
	return usage, err
}

// Status implements [control.Backend]. It answers without an indexer too.
func (s *Supervisor) Status(caller query.Caller) (status control.Status, _ error) {
	ctx, cancel := context.WithTimeout(s.life, time.Second)
	defer cancel()
	waiting, pid := s.queue.waiting(), 0
	err := s.ask(ctx, func(c *child) (err error) {
		if pid, err = c.command.Process.Pid, c.alive(); err == nil {
			status, err = c.client.Status(caller)
		}
		return err
	})
	switch {
	case errors.Is(err, errOpening):
		status.State, status.Phase = "indexing", "opening"
	case err != nil:
		status.State, status.Phase, status.Error = "failed", "stopped", err.Error()
	case waiting > 0 && status.State == "idle":
		status.State, status.Phase = "indexing", "reading"
	}
	if caller.UID == 0 || int(caller.UID) == os.Geteuid() {
		status.Pending += waiting
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if status.Source, status.IndexerPID = s.config.Source.Name(), pid; s.config.Index != nil {
		status.Index = s.config.Index.Name()
	}
	if status.Mountpoint = s.config.Mountpoint; status.Mountpoint != "" {
		status.MountPID = os.Getpid()
	}
	return status, nil
}

// Problems implements [control.Backend].
func (s *Supervisor) Problems(caller query.Caller, scope string) (problems []index.Problem, err error) {
	ctx, cancel := context.WithTimeout(s.life, shortWait)
	defer cancel()
	err = s.ask(ctx, func(c *child) error {
		problems, err = c.client.Problems(caller, scope)
		return err
	})
	return problems, err
}

// afterChanges runs a call that may take long, once the indexer has taken all
// changes so far.
func (s *Supervisor) afterChanges(call func(*control.Client) error) error {
	return s.ask(s.life, func(c *child) error {
		ctx, cancel := context.WithCancel(s.life)
		defer cancel()
		go func() {
			select {
			case <-c.exited:
				cancel()
			case <-ctx.Done():
			}
		}()
		if !s.queue.flush(ctx) {
			return control.ErrGone
		}
		return call(c.client)
	})
}

// Wait implements [control.Backend].
func (s *Supervisor) Wait(rescan bool) error {
	err := s.afterChanges(func(c *control.Client) error { return c.Wait(rescan) })
	if err == nil {
		s.update(func() { s.failures, s.failure = 0, nil })
	}
	return err
}

// Why implements [control.Backend].
func (s *Supervisor) Why(caller query.Caller, path string) (reason string, err error) {
	err = s.afterChanges(func(c *control.Client) error {
		reason, err = c.Why(caller, path)
		return err
	})
	return reason, err
}

// Verify implements [control.Backend].
func (s *Supervisor) Verify(request index.Verification) (report index.Report, err error) {
	err = s.afterChanges(func(c *control.Client) error {
		report, err = c.Verify(request)
		return err
	})
	return report, err
}

// Forget implements [control.Backend].
func (s *Supervisor) Forget(path string) error {
	return s.afterChanges(func(c *control.Client) error { return c.Forget(path) })
}

// Pause implements [control.Backend]. It holds for later indexers too.
func (s *Supervisor) Pause(paused bool) error {
	ctx, cancel := context.WithTimeout(s.life, time.Minute)
	defer cancel()
	s.update(func() { s.paused = paused })
	return s.ask(ctx, func(c *child) error { return c.client.Pause(paused) })
}

// Promote implements [control.Backend], for an index that is durable.
func (s *Supervisor) Promote(request control.Promotion) error {
	return s.afterChanges(func(c *control.Client) error { return c.Promote(request) })
}

// Persist gives an ephemeral index its folder, which is claimed and has the settings.
// Should the indexer fail at that, the next one starts from the folder.
func (s *Supervisor) Persist(folder *os.File) error {
	s.update(func() { s.config.Index, s.config.Options.Ephemeral = folder, nil })
	return s.ask(s.life, func(c *child) error { return c.persist(folder) })
}
