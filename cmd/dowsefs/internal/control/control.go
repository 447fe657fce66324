// Package control carries calls to an index between processes: from the commands
// to a mount, and from a mount to its indexer. Both ends are the same program, so
// the protocol is no promise to anybody.
package control

import (
	"context"

	"dowsefs/index"
	"dowsefs/query"
)

// Backend is an index, in this process or in another.
type Backend interface {
	Search(query.Request) (query.Result, error)
	Status(query.Caller) (Status, error)
	Problems(caller query.Caller, scope string) ([]index.Problem, error)
	// Wait returns when the index has caught up, after a new scan if rescan.
	Wait(rescan bool) error
}

// Status is what dowsefs status prints.
type Status struct {
	index.Status
	// Error says why the state is failed.
	Error      string `json:"error,omitempty"`
	Source     string `json:"source"`
	Index      string `json:"index"`
	Mountpoint string `json:"mountpoint,omitempty"`
	// MountPID and IndexerPID are 0 when there is no such process.
	MountPID   int `json:"mount_pid"`
	IndexerPID int `json:"indexer_pid"`
}

// Local is an index in this process.
type Local struct{ Index *index.Index }

// Search implements [Backend].
func (l Local) Search(request query.Request) (query.Result, error) {
	return l.Index.Search(context.Background(), request)
}

// Status implements [Backend].
func (l Local) Status(caller query.Caller) (Status, error) {
	status, err := l.Index.Status(context.Background(), caller)
	return Status{Status: status}, err
}

// Problems implements [Backend].
func (l Local) Problems(caller query.Caller, scope string) ([]index.Problem, error) {
	return l.Index.Problems(caller, scope), nil
}

// Wait implements [Backend].
func (l Local) Wait(rescan bool) error {
	if rescan {
		l.Index.Rescan()
	}
	return l.Index.Wait(context.Background())
}
