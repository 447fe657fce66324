package control

import (
	"context"

	"dowsefs/index"
	"dowsefs/query"
)

// local is an index in this process. Its calls end when the mount hangs up.
type local struct {
	ctx   context.Context
	index *index.Index
}

func (l local) Search(request query.Request) (query.Result, error) {
	return l.index.Search(l.ctx, request)
}

func (l local) Status(caller query.Caller) (Status, error) {
	status, err := l.index.Status(l.ctx, caller)
	return Status{Status: status}, err
}

func (l local) Problems(caller query.Caller, scope string) ([]index.Problem, error) {
	return l.index.Problems(caller, scope), nil
}

func (l local) Wait(rescan bool) error {
	if rescan {
		l.index.Rescan()
	}
	return l.index.Wait(l.ctx)
}

func (l local) Why(caller query.Caller, path string) (string, error) {
	return l.index.Why(caller, path)
}

func (l local) Verify(request index.Verification) (index.Report, error) {
	return l.index.Verify(l.ctx, request)
}

func (l local) Pause(paused bool) error {
	l.index.Pause(paused)
	return nil
}

func (l local) Forget(path string) error { return l.index.Forget(path) }

func (l local) Usage(request query.Request) (index.Usage, error) {
	return l.index.Usage(l.ctx, request)
}

func (l local) Promote(request Promotion) error { return l.index.Deepen(request.Path, request.Mode) }
