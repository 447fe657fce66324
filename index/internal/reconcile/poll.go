package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// Polling goes round a volume's folders in three ways, each with a number of calls a second.
//
// A glance at a folder takes one call, and shows whether a name in it has come or gone. Only a listing
// shows a file that was written in place. So the folders that changed last are listed in a round of
// their own, and the others as fast as their share of the calls allows.
const (
	pollTick = 3 * time.Second

	glanceRoundGoal             = 42 * time.Second
	fewestGlances, mostGlances  = 25, 240
	glancesAtOnce               = 8
	listingCalls, livelyFolders = 50, 256
)

func glanceRate(folders int) float64 {
	return min(max(float64(folders)/glanceRoundGoal.Seconds(), fewestGlances), mostGlances)
}

// glanceRound is the time from one glance at a folder to the next.
func glanceRound(folders int) time.Duration {
	return max(pollTick, time.Duration(float64(folders)/glanceRate(folders))*time.Second)
}

// round goes through some folders again and again, as far at each tick as its credit lasts.
type round struct {
	isBusy atomic.Bool

	mu sync.Mutex
	// last is the folder that was taken last, and left counts those that this tick may yet take.
	last   tree.ID
	left   int
	credit float64
}

// poller is the polling of one volume.
type poller struct {
	glances, lively, quiet round
	// scanned is for a volume that expires.
	scanned time.Time
}

// census has the folders of one volume that are to be polled, each list in the order of their ids.
type census struct {
	blind, lively, quiet []tree.ID
	// unlisted could not be listed, and are among the lively ones too.
	unlisted []tree.ID
}

// poll covers the folders that the watcher cannot see into, and tries those again that could not be
// listed.
func (r *Reconciler) poll() {
	const censusShare = 100 // of the time
	var censuses map[string]*census
	var nextCensus time.Time
	pollers := map[string]*poller{}
	for r.life.Sleep(pollTick) {
		if began := time.Now(); began.After(nextCensus) {
			censuses = model.Read(r.model, r.takeCensus)
			nextCensus = began.Add(censusShare * time.Since(began))
			maps.DeleteFunc(pollers, func(top string, _ *poller) bool { return censuses[top] == nil })
		}
		for top, folders := range censuses {
			pollers[top] = cmp.Or(pollers[top], &poller{scanned: time.Now()})
			r.pollVolume(top, pollers[top], folders)
		}
	}
}

// pollVolume leaves an automounted share alone for long enough to expire, and for good once it has.
func (r *Reconciler) pollVolume(top string, p *poller, folders *census) {
	volume := r.volumes.At(top)
	if volume.Expiry == 0 && volume.Path == top {
		r.advance(&p.glances, folders.blind, glanceRate(len(folders.blind)), glancesAtOnce, r.glance)
		r.advance(&p.lively, folders.lively, listingCalls, 1, r.relist)
		r.advance(&p.quiet, folders.quiet, listingCalls, 1, r.relist)
		return
	}
	if time.Since(p.scanned) < 2*volume.Expiry+pollTick {
		return
	}
	p.scanned = time.Now()
	r.advance(&p.lively, folders.unlisted, listingCalls, 1, r.relist)
	if volume.Path == top && !volume.Automount {
		r.schedule.Scan(top, r.schedule.Cause(schedule.Routine))
	}
}

// advance has a round go on, unless it is still at work. A visit returns the calls that it took.
func (r *Reconciler) advance(round *round, folders []tree.ID, rate float64, workers int, visit pollVisit) {
	if len(folders) == 0 || !round.isBusy.CompareAndSwap(false, true) {
		return
	}
	perTick := rate * pollTick.Seconds()
	round.left, round.credit = len(folders), min(round.credit, 0)+perTick
	work := func() {
		for id := round.next(folders); id != 0 && r.mayPoll(); id = round.next(folders) {
			if path, isAtHand := r.pathToPoll(id); isAtHand {
				round.spend(visit(id, path))
			}
		}
	}
	r.life.Go(func() {
		var group sync.WaitGroup
		for range min(workers, len(folders)) {
			group.Go(work)
		}
		group.Wait()
		round.isBusy.Store(false)
	})
}

type pollVisit func(id tree.ID, path string) (calls float64)

// next returns 0 when the tick's work is done.
func (round *round) next(folders []tree.ID) tree.ID {
	round.mu.Lock()
	defer round.mu.Unlock()
	if round.left == 0 || round.credit <= 0 {
		return 0
	}
	after, _ := slices.BinarySearch(folders, round.last+1)
	round.last = folders[after%len(folders)]
	round.left--
	return round.last
}

func (round *round) spend(calls float64) {
	round.mu.Lock()
	defer round.mu.Unlock()
	round.credit -= calls
}

func (r *Reconciler) mayPoll() bool { return r.life.Err() == nil && !r.schedule.Progress().IsHeld() }

func (r *Reconciler) pathToPoll(id tree.ID) (path string, isAtHand bool) {
	v := r.model.View()
	defer v.Close()
	if !v.Live(id) || v.Kind(id) != query.Folder || v.IsOffline(v.Parent(id)) {
		return "", false
	}
	return v.PathOf(id), true
}

// glance leaves the listing of a folder that has changed out of its cost.
func (r *Reconciler) glance(id tree.ID, path string) (calls float64) {
	st, err := r.volumes.Glance(r.life, path)
	if err != nil || !r.watches.isAsListed(id, st) {
		r.relist(id, path)
	}
	return 1
}

// relist reckons with a call for each entry, but for no more than its time has room for: most
// clients get many entries with one, and a local disk takes none.
func (r *Reconciler) relist(_ tree.ID, path string) (calls float64) {
	const callsOfAFolder, quickestCall = 5, 500 * time.Microsecond
	s, began := scanning{path: path}, time.Now()
	r.scanFolder(&s, r.schedule.Cause(schedule.Backlog), false)
	return min(float64(callsOfAFolder+s.entries), float64(time.Since(began))/float64(quickestCall))
}

// takeCensus returns one for each volume, by its top, and none during the start-up scan.
func (r *Reconciler) takeCensus(v *model.View) map[string]*census {
	if v.IsStarting() {
		return nil
	}
	censuses := map[string]*census{}
	censusOf := func(id tree.ID) *census {
		top := r.volumes.Top(v.PathOf(id))
		censuses[top] = cmp.Or(censuses[top], &census{})
		return censuses[top]
	}
	for _, id := range v.Unlisted() {
		c := censusOf(id)
		c.unlisted = append(c.unlisted, id)
	}
	for _, id := range r.watches.blindByNewest() {
		if v.Live(id) && !v.IsOffline(id) {
			c := censusOf(id)
			c.blind = append(c.blind, id)
		}
	}
	for _, c := range censuses {
		lively := min(len(c.blind), livelyFolders)
		c.lively, c.quiet = slices.Concat(c.blind[:lively], c.unlisted), slices.Clone(c.blind[lively:])
		for _, list := range [][]tree.ID{c.blind, c.lively, c.quiet, c.unlisted} {
			slices.Sort(list)
		}
	}
	return censuses
}

func (w *watches) blindByNewest() []tree.ID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedFunc(maps.Keys(w.blind), func(a, b tree.ID) int {
		return cmp.Compare(w.blind[b].newest, w.blind[a].newest)
	})
}
