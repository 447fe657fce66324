package life

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitOutlastsTheCallsThatStopEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New()
		var cause error
		call := func(ctx context.Context) error {
			<-ctx.Done()
			time.Sleep(time.Minute)
			cause = context.Cause(ctx)
			return cause
		}
		go func() { _ = l.Do(context.Background(), call) }()
		synctest.Wait()
		l.Stop()
		if err := l.Wait(); err != nil || !errors.Is(cause, ErrStopped) {
			t.Errorf("Wait gave %v, when the call had ended with %v", err, cause)
		}
	})
}

func TestTheFirstFailureStopsAllAndIsKept(t *testing.T) {
	l, first := New(), errors.New("first")
	if l.Fail(nil) != nil || l.Err() != nil {
		t.Fatal("no error has ended the life")
	}
	_ = l.Fail(first)
	second := l.Fail(errors.New("second"))
	l.Stop()
	l.Go(func() { t.Error("work began after the end") })
	refusal := l.Do(t.Context(), func(context.Context) error { return nil })
	for _, err := range []error{second, refusal, l.Wait()} {
		if !errors.Is(err, first) || !errors.Is(err, ErrStopped) {
			t.Errorf("got %v", err)
		}
	}
}
