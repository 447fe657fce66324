// Package control carries calls to an index between processes: from the commands
// to a mount, and from a mount to its indexer. Both ends are the same program, so
// the protocol is no promise to anybody.
package control

import (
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
	Why(caller query.Caller, path string) (string, error)
	Verify(index.Verification) (index.Report, error)
	Pause(paused bool) error
	Forget(path string) error
	Usage(query.Request) (index.Usage, error)
	Promote(Promotion) error
}

// Promotion asks for a durable index, with at least a mode below a path.
type Promotion struct {
	Path string
	Mode index.Mode
	// Index, if not empty, is the folder for an index that is still ephemeral.
	Index string
}

// Status is what dowsefs status prints.
type Status struct {
	index.Status
	// Error says why the state is failed.
	Error      string `json:"error,omitempty"`
	Source     string `json:"source"`
	Index      string `json:"index"`
	Mountpoint string `json:"mountpoint,omitempty"`
	// Log is the file that a background mount logs to.
	Log string `json:"log,omitempty"`
	// MountPID and IndexerPID are 0 when there is no such process.
	MountPID   int `json:"mount_pid"`
	IndexerPID int `json:"indexer_pid"`
}
