package volumes

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"dowsefs/query"
	"dowsefs/walker"
)

// Rights tells what one user may open, who looks down from a folder. It serves one call on one
// goroutine.
type Rights struct {
	volumes *Volumes
	caller  query.Caller
	source  *walker.Rights
	// silent has the tops of the volumes that did not answer, and failed of those that gave a guest
	// an error in place of a verdict.
	silent, failed []string
}

// Place is a path in the source, for which rights are asked.
type Place struct {
	Path     string
	IsFolder bool
}

// Rights returns those of a caller.
func (v *Volumes) Rights(caller query.Caller, scope string) *Rights {
	return &Rights{volumes: v, caller: caller, source: v.source.Rights(caller.UID, caller.Groups, scope)}
}

// Owner reports whether the user is root or runs dowsefs, and so can read the index folder itself.
func (r *Rights) Owner() bool { return r.source.Owner() }

// IsInDoubt reports whether a volume could not be asked, of which the user may know. On that, the
// owner was let in, and nobody else.
func (r *Rights) IsInDoubt(ctx context.Context) bool {
	return slices.ContainsFunc(slices.Concat(r.silent, r.failed), func(top string) bool {
		folder, _ := walker.Split(top)
		return top == "" || r.MayOpen(ctx, Place{Path: folder, IsFolder: true})
	})
}

// MayOpen is [walker.Rights.MayOpen].
func (r *Rights) MayOpen(ctx context.Context, place Place) bool {
	return len(Permitted(ctx, r, []Place{place}, func(p Place) Place { return p })) > 0
}

// Permitted keeps, in place, the items whose place the user may open.
func Permitted[T any](ctx context.Context, r *Rights, items []T, placeOf func(T) Place) []T {
	const atOnce = 1024
	if r.caller.UID == 0 {
		return items
	}
	kept := items[:0]
	for len(items) > 0 && ctx.Err() == nil {
		places := []Place{placeOf(items[0])}
		m := r.volumes.mountAt(places[0].Path)
		for _, item := range items[1:min(len(items), atOnce)] {
			place := placeOf(item)
			if r.volumes.mountAt(place.Path) != m {
				break
			}
			places = append(places, place)
		}
		for i, may := range r.ask(ctx, m, places) {
			if may {
				kept = append(kept, items[i])
			}
		}
		items = items[len(places):]
	}
	return kept
}

// ask returns a verdict for each of some places on one volume.
func (r *Rights) ask(ctx context.Context, m mount, places []Place) []bool {
	if !slices.Contains(r.silent, m.path) {
		ctx, cancel := r.volumes.WhileAnswering(ctx, m.path, Patience)
		defer cancel()
		verdicts, hasFailed, err := r.askInParallel(ctx, m, places)
		if hasFailed && !r.Owner() && !slices.Contains(r.failed, m.path) {
			r.failed = append(r.failed, m.path)
		}
		if err == nil && ctx.Err() == nil {
			return verdicts
		}
		r.silent = append(r.silent, m.path)
	}
	return slices.Repeat([]bool{r.Owner()}, len(places))
}

// askInParallel keeps a server busy with a whole crew. Its calls are short, so that the work of
// others gets its turns in between.
func (r *Rights) askInParallel(ctx context.Context, m mount, places []Place) (_ []bool, hasFailed bool, _ error) {
	const mostInACall = 8
	askers, perCall := 1, len(places)
	if m.hasServer {
		askers, perCall = min(crewSize, len(places)), min(mostInACall, 1+len(places)/crewSize)
	}
	verdicts, errs := make([]bool, len(places)), make([]error, askers)
	var taken atomic.Int64
	var failed atomic.Bool
	var group sync.WaitGroup
	for i := range askers {
		group.Go(func() {
			for errs[i] == nil {
				from := int(taken.Add(int64(perCall))) - perCall
				if from >= len(places) {
					return
				}
				part := places[from:min(from+perCall, len(places))]
				var answers []bool
				answers, errs[i] = ask(ctx, m.crew, func() []bool { return r.check(ctx, m, part, &failed) }, nil)
				copy(verdicts[from:], answers)
			}
		})
	}
	group.Wait()
	return verdicts, failed.Load(), cmp.Or(errs...)
}

// check may outlast the call that asked for it.
func (r *Rights) check(ctx context.Context, m mount, places []Place, failed *atomic.Bool) []bool {
	verdicts := make([]bool, len(places))
	r.source.Inquire(func() { m.answers.Add(1) }, func(ask walker.Inquiry) {
		for i, place := range places {
			if ctx.Err() != nil {
				return
			}
			may, isSure := ask(place.Path, place.IsFolder)
			verdicts[i] = may
			if !isSure {
				failed.Store(true)
			}
		}
	})
	return verdicts
}
