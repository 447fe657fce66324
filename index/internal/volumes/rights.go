package volumes

import (
	"context"
	"os"
	"slices"

	"dowsefs/query"
	"dowsefs/walker"
)

// Rights tells what one user may open, who looks down from a folder. It serves one call on one
// goroutine.
type Rights struct {
	volumes *Volumes
	caller  query.Caller
	scope   string
	// unanswered has the tops of the volumes that could not be asked.
	unanswered []string
}

// Place is a path in the source, for which rights are asked.
type Place struct {
	Path     string
	IsFolder bool
}

// Rights returns those of a caller.
func (v *Volumes) Rights(caller query.Caller, scope string) *Rights {
	return &Rights{volumes: v, caller: caller, scope: scope}
}

// Owner reports whether the user is root or runs dowsefs, and so can read the index folder itself.
func (r *Rights) Owner() bool { return r.caller.UID == 0 || int(r.caller.UID) == os.Geteuid() }

// IsInDoubt reports whether a volume could not be asked, of which the user may know. On that, the
// owner was let in, and nobody else.
func (r *Rights) IsInDoubt(ctx context.Context) bool {
	return slices.ContainsFunc(slices.Clone(r.unanswered), func(top string) bool {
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

func (r *Rights) ask(ctx context.Context, m mount, places []Place) []bool {
	if !slices.Contains(r.unanswered, m.path) {
		ctx, cancel := r.volumes.WhileAnswering(ctx, m.path, Patience)
		defer cancel()
		verdicts, err := ask(ctx, m.crew, func() []bool { return r.check(ctx, m, places) }, nil)
		if err == nil && ctx.Err() == nil {
			return verdicts
		}
		r.unanswered = append(r.unanswered, m.path)
	}
	return slices.Repeat([]bool{r.Owner()}, len(places))
}

func (r *Rights) check(ctx context.Context, m mount, places []Place) []bool {
	rights := r.volumes.source.Rights(r.caller.UID, r.caller.Groups, r.scope)
	defer rights.Close()
	verdicts := make([]bool, len(places))
	for i, place := range places {
		if ctx.Err() != nil {
			break
		}
		verdicts[i] = rights.MayOpen(place.Path, place.IsFolder)
		m.answers.Add(1)
	}
	return verdicts
}
