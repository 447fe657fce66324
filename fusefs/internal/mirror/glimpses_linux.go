package mirror

import (
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// glimpse is what one user has been told of the hits on shares below one folder. It lasts for
// CacheTime, as a share's attributes do. Otherwise each path through a result would cost several
// round trips for each folder above the hit.
type glimpse struct {
	groups []uint32
	rights *walker.Rights

	mu       sync.Mutex // guards the rest
	verdicts map[entryKind]func() error
	sweeps   map[uint64]*sweep // by the id of the folder
}

// entryKind is a path in the source, and what it is taken for.
type entryKind struct {
	path     string
	isFolder bool
}

type glimpseKey struct {
	uid   uint32
	scope string
}

// glimpses holds those that still last.
type glimpses struct {
	mu    sync.Mutex
	byKey map[glimpseKey]*glimpse
}

func (m *Mirror) glimpseOf(who fuse.Caller, scope string) *glimpse {
	caller, key, all := m.Searcher(who), glimpseKey{who.Uid, scope}, &m.glimpses
	all.mu.Lock()
	defer all.mu.Unlock()
	known := all.byKey[key]
	if known != nil && slices.Equal(known.groups, caller.Groups) {
		return known
	}
	g := &glimpse{
		groups: caller.Groups, rights: m.source.Rights(caller.UID, caller.Groups, scope),
		verdicts: map[entryKind]func() error{}, sweeps: map[uint64]*sweep{},
	}
	if all.byKey == nil {
		all.byKey = map[glimpseKey]*glimpse{}
	}
	all.byKey[key] = g
	time.AfterFunc(CacheTime, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.byKey[key] == g {
			delete(all.byKey, key)
		}
	})
	return g
}

// check asks the source once, however many want to know.
func (g *glimpse) check(e entryKind) error {
	if g.rights.Owner() {
		return nil
	}
	g.mu.Lock()
	verdict := g.verdicts[e]
	if verdict == nil {
		verdict = sync.OnceValue(func() (err error) {
			g.rights.Inquire(func() {}, func(ask walker.Inquiry) { err = verdictOf(ask(e.path, e.isFolder)) })
			return err
		})
		g.verdicts[e] = verdict
	}
	g.mu.Unlock()
	return verdict()
}

// verdictOf is nil for a yes, EACCES for a no, and EIO if the source has failed to say.
func verdictOf(may, isSure bool) error {
	switch {
	case may:
		return nil
	case isSure:
		return unix.EACCES
	}
	return unix.EIO
}

func (m *Mirror) isOnShare(path string) bool { return m.source.MountAt(path).HasServer }

// verdict is verdicts for one entry. It may be called on a thread that has a caller's rights.
func (m *Mirror) verdict(who fuse.Caller, scope string, entry entryKind) (err error) {
	if !m.IsOwner(who) {
		m.asSelf(func() { err = m.verdicts(who, scope, entry)[0] })
	}
	return err
}

// verdicts tells which entries below a scope a caller may open. It asks a disk afresh, and a share
// about many at once.
func (m *Mirror) verdicts(who fuse.Caller, scope string, entries ...entryKind) []error {
	verdicts := make([]error, len(entries))
	if m.IsOwner(who) {
		return verdicts
	}
	var onDisks, onShares []int
	for i, e := range entries {
		if m.isOnShare(e.path) {
			onShares = append(onShares, i)
		} else {
			onDisks = append(onDisks, i)
		}
	}
	if len(onDisks) > 0 {
		caller := m.Searcher(who)
		m.source.Rights(caller.UID, caller.Groups, scope).Inquire(func() {}, func(ask walker.Inquiry) {
			for _, i := range onDisks {
				verdicts[i] = verdictOf(ask(entries[i].path, entries[i].isFolder))
			}
		})
	}
	if len(onShares) > 0 {
		g, slots := m.glimpseOf(who, scope), make(chan struct{}, callsAtOnce)
		var group sync.WaitGroup
		for _, i := range onShares {
			slots <- struct{}{}
			group.Go(func() {
				verdicts[i] = g.check(entries[i])
				<-slots
			})
		}
		group.Wait()
	}
	return verdicts
}
