package folders

import (
	"context"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
	"dowsefs/walker"
)

// patience is how long a search waits for earlier writes.
const patience = 5 * time.Second

// visit is one caller's use of a result, for the length of an operation.
type visit struct {
	*result
	layer   *searchLayer
	scope   *mirror.Node
	who     fuse.Caller
	source  mirror.View
	request query.Request
	arrange layout
}

// visit takes the key without its scope and user.
func (l *searchLayer) visit(v *virtual, who fuse.Caller, key resultKey, request query.Request, arrange layout) visit {
	key.scope, key.uid = v.scope.Key(), who.Uid
	return visit{
		result: l.results.use(key), layer: l, scope: v.scope, who: who, source: l.source(v, who),
		request: request, arrange: arrange,
	}
}

// search returns a listing that reflects all earlier changes, or EINTR if the caller leaves.
func (v visit) search() (*listing, error) {
	l, request := v.layer, v.request
	scope, err := l.mirror.PathOf(v.scope)
	if err != nil {
		return nil, err
	}
	request.Scope, request.Caller, request.Patience = scope, l.mirror.Searcher(v.who), patience
	now := conditions{l.index.Generation(), request.Caller.Groups}
	s := v.join(now, func(ctx context.Context) (*listing, error) {
		answer, err := searchIn(ctx, l.index, request)
		if err != nil {
			return nil, err
		}
		return v.take(answer, now, v.arrange), nil
	})
	defer v.leave(s)
	if err := calls.Await(v.who, func() <-chan struct{} { return s.done }); err != nil {
		return nil, err
	}
	if s.err != nil {
		return nil, l.refuse(v.who, request.Text, s.err)
	}
	return s.listing, nil
}

// reusable returns the last listing if a search would still give it, or else nil.
func (v visit) reusable() *listing {
	return v.current(conditions{v.layer.index.Generation(), v.layer.mirror.Searcher(v.who).Groups})
}

// refresh searches, unless that would give the last listing again.
func (v visit) refresh() (err error) {
	if v.reusable() == nil {
		_, err = v.search()
	}
	return err
}

// resolve returns the path that a name stands for. A name that was listed needs no search,
// which is why ls -l runs only one. Nor does a name that programs try in every folder.
func (v visit) resolve(shown, name string) (string, error) {
	path, found := v.path(shown)
	if !found && !isProbe(name) {
		if err := v.refresh(); err != nil {
			return "", err
		}
		path, found = v.path(shown)
	}
	if !found {
		return "", syscall.ENOENT
	}
	return path, nil
}

// offerGaps answers a lookup of @incomplete.txt.
func (v visit) offerGaps(folder *virtual, out *fuse.EntryOut) error {
	text, justListed := v.gaps()
	if !justListed {
		if err := v.refresh(); err != nil {
			return err
		}
		text, _ = v.gaps()
	}
	if text == "" {
		return syscall.ENOENT
	}
	return v.layer.offerText(folder, incompleteFile, text, v.who, out)
}

// hit returns what an entry in a folder of the result stands for.
func (v visit) hit(folder string, e listed) mirror.Hit {
	path, _ := v.path(walker.Join(folder, e.name))
	return mirror.Hit{Path: path, IsFolder: e.kind == query.Folder}
}

// lookPast tells the mirror of a lookup, so that it can look at the hits that are listed next.
func (v visit) lookPast(folder *virtual, shown string) {
	below, _ := walker.Split(shown)
	position, entries := v.position(shown)
	v.source.LookPast(folder.id, position, len(entries), func(i int) mirror.Hit { return v.hit(below, entries[i]) })
}
