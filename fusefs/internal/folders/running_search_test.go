package folders

import (
	"context"
	"testing"
	"testing/synctest"
)

// endlessRuns counts the runs of searches that last until they are called off.
type endlessRuns struct{ begun, ended int }

func (runs *endlessRuns) run(ctx context.Context) (*listing, error) {
	runs.begun++
	<-ctx.Done()
	runs.ended++
	return nil, ctx.Err()
}

func (runs *endlessRuns) want(t *testing.T, begun, ended int) {
	t.Helper()
	synctest.Wait()
	if runs.begun != begun || runs.ended != ended {
		t.Errorf("%d searches have begun and %d ended, want %d and %d", runs.begun, runs.ended, begun, ended)
	}
}

func TestASharedSearchEndsWhenAllHaveLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r result
		var runs endlessRuns
		first, second := r.join(conditions{}, runs.run), r.join(conditions{}, runs.run)
		r.leave(first)
		runs.want(t, 1, 0)
		r.leave(second)
		// One who comes now must not get the error of the search that was called off.
		late := r.join(conditions{}, runs.run)
		runs.want(t, 2, 1)
		r.leave(late)
		runs.want(t, 2, 2)
	})
}

func TestASearchFromBeforeAChangeIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r result
		var runs endlessRuns
		before, after := r.join(conditions{generation: 1}, runs.run), r.join(conditions{generation: 2}, runs.run)
		runs.want(t, 1, 0)
		r.leave(before)
		runs.want(t, 2, 1)
		r.leave(after)
	})
}
