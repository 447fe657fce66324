// Package control carries calls to an index between processes: from the commands
// to a mount, and from a mount to its indexer.
//
// A connection carries one call at a time, and a [Client] opens as many as it needs.
// So no call waits behind another's reply, and to hang up is to cancel. Connections
// are used again, as gob compiles its types anew for each.
//
// After an upgrade, new commands meet mounts of the release before. So the calls named
// Index keep their names, and the fields of their types, from release to release.
package control

import (
	"syscall"
	"time"

	"dowsefs/cmd/dowsefs/internal/setting"
	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// Call declares a call: its types, who may make it, and how a mount waits with it.
// Guests, who are neither the owner nor root, may make it if it has a caller, or is harmless.
type Call[Request, Reply any] struct {
	name string
	// caller finds the user whose rights limit the reply. A socket puts its peer there.
	caller   func(*Request) *query.Caller
	harmless func(Request) bool

	// Limit is how long it waits for an indexer and for the flush; 0 for as long as that takes.
	Limit time.Duration
	// Flush has the indexer take the mount's earlier changes first.
	Flush bool
	// Patience finds a shorter limit in the request, and is left with what remains of that.
	// Once it has run out, the call goes on without the flush, and says so in Gaps.
	Patience func(*Request) *time.Duration
	Gaps     func(*Reply) *[]string
	// OutlastsStall lets it wait for the next indexer, when one has stopped answering.
	OutlastsStall bool
}

// ShortWait is the limit of a question that somebody is waiting for.
const ShortWait = 5 * time.Second

// The calls of the commands. Problems and Why take the caller and the scope of their request.
var (
	Search = Call[query.Request, Found]{
		name: "Index.Search", caller: callerOf, Limit: ShortWait, Flush: true, Patience: patienceOf,
		Gaps: func(found *Found) *[]string { return &found.Result.Gaps },
	}
	Usage = Call[query.Request, index.Usage]{
		name: "Index.Usage", caller: callerOf, Limit: ShortWait, Flush: true, Patience: patienceOf,
		Gaps: func(usage *index.Usage) *[]string { return &usage.Gaps },
	}
	Status = Call[query.Caller, Health]{
		name: "Index.Status", caller: func(caller *query.Caller) *query.Caller { return caller }, Limit: time.Second,
	}
	// Wait returns when the index has caught up, after a new scan if its request is true.
	Wait = Call[bool, Nothing]{
		name: "Index.Wait", harmless: func(rescan bool) bool { return !rescan }, Flush: true, OutlastsStall: true,
	}
	// WaitBeforeOCR is Wait for all but the scanned pages. A mount of the first release lacks it, and OCR too.
	WaitBeforeOCR = Call[Nothing, Nothing]{
		name: "Index.WaitBeforeOCR", harmless: func(Nothing) bool { return true }, Flush: true, OutlastsStall: true,
	}
	Problems = Call[query.Request, []index.Problem]{name: "Index.Problems", caller: callerOf, Limit: ShortWait}
	Why      = Call[query.Request, string]{name: "Index.Why", caller: callerOf, Flush: true}
	Verify   = Call[index.Verification, index.Report]{name: "Index.Verify", Flush: true, OutlastsStall: true}
	Pause    = Call[bool, Nothing]{name: "Index.Pause", Limit: time.Minute}
	Forget   = Call[string, Nothing]{name: "Index.Forget", Flush: true}
	Promote  = Call[Promotion, Nothing]{name: "Index.Promote", Flush: true, OutlastsStall: true}
	// Greet does nothing, but a mount of the first release lacks it.
	Greet = Call[Nothing, Nothing]{name: "Index.Greet", harmless: func(Nothing) bool { return true }}
	// Set returns the settings after the change, which may be none.
	Set = Call[setting.Change, index.Settings]{name: "Index.Set"}
)

// The calls that only a mount makes, of its indexer.
var (
	Apply = Call[[]walker.Change, Nothing]{name: "Feed.Apply"}
	// LetGo and TakeBack surround the removal or the move of a path on a share. The first tells
	// whether that was in use.
	LetGo    = Call[string, bool]{name: "Feed.LetGo"}
	TakeBack = Call[string, Nothing]{name: "Feed.TakeBack"}
	// Behind waits for paths that have changed in the source.
	Behind = Call[Nothing, []string]{name: "Feed.Behind"}
	// Generation waits until the index's is not the one given, or for a heartbeat's time.
	Generation = Call[uint64, uint64]{name: "Feed.Generation"}
	// Unpack puts a part into the index folder.
	Unpack = Call[PartRequest, Unpacked]{name: "Feed.Unpack", Limit: ShortWait}
	// Persist has an ephemeral index move into the folder that its indexer has been sent.
	Persist = Call[Nothing, Nothing]{name: "Feed.Persist"}
)

func callerOf(request *query.Request) *query.Caller    { return &request.Caller }
func patienceOf(request *query.Request) *time.Duration { return &request.Patience }

// Nothing is the request or the reply of a call that has none.
type Nothing struct{}

// Found is the reply to a search. It has a refusal as data, since errors travel as text.
type Found struct {
	Result  query.Result
	Refusal *query.Error
}

// ResultOf makes a refusal an error again.
func ResultOf(found Found, err error) (query.Result, error) {
	if found.Refusal != nil {
		return query.Result{}, found.Refusal
	}
	return found.Result, err
}

// PartRequest asks for a part of the file at a path.
type PartRequest struct {
	Caller query.Caller
	Path   string
	Part   query.Part
}

// Unpacked has the part's path in the index folder, or else a refusal with its error number.
type Unpacked struct {
	Path   string
	Errno  syscall.Errno
	Reason string
}

// Promotion asks for a durable index, with at least a mode below a path.
type Promotion struct {
	Path string
	Mode index.Mode
	// Index, if not empty, is the folder for an index that is still ephemeral.
	Index string
}

// Health is what dowsefs status prints.
type Health struct {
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
	// Data is for a mount. It has the source's own volume, and then those that are served otherwise.
	Data []Data `json:"data,omitempty"`
}

// Data says how the data of files is served on a volume.
type Data struct {
	Path        string `json:"path"`
	Passthrough bool   `json:"passthrough"`
	// Reason says why there is no passthrough.
	Reason string `json:"reason,omitempty"`
}
