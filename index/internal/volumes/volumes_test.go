package volumes

import (
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"dowsefs/query"
	"dowsefs/walker"
)

// bench has a source with the volume "share" in it, whose calls hang until it wakes.
type bench struct {
	*Volumes
	t      *testing.T
	health *health
	woken  chan struct{}
	// stuck counts the calls that hang, and refused the callers that got ErrSilent.
	stuck, refused atomic.Int32
	told           []bool
}

func onBench(t *testing.T, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		share := mount{"share", newCrew(walker.Mount{Path: "share", Traits: walker.Traits{HasServer: true}})}
		b := &bench{Volumes: &Volumes{}, t: t, health: &health{mount: share}, woken: make(chan struct{})}
		b.mounts.Store(&[]mount{{crew: newCrew(walker.Mount{Traits: walker.Traits{HasServer: true}})}, share})
		test(b)
		time.Sleep(time.Minute) // for idle goroutines to end
	})
}

func (b *bench) hang(path string, calls int) {
	for range calls {
		go func() {
			err := b.do(b.t.Context(), path, func() error {
				b.stuck.Add(1)
				<-b.woken
				return nil
			})
			if errors.Is(err, ErrSilent) {
				b.refused.Add(1)
			}
		}()
	}
	synctest.Wait()
}

func (b *bench) tick(ticks int) {
	ping := func(string) error {
		<-b.woken
		return nil
	}
	for range ticks {
		b.health.check(ping, func(_ string, silent bool) { b.told = append(b.told, silent) })
		synctest.Wait()
	}
}

func (b *bench) answers(path string) bool {
	return b.do(b.t.Context(), path, func() error { return nil }) == nil
}

func TestAVolumeThatHangsHoldsOnlyItsCrewAndRecovers(t *testing.T) {
	const callers = 3 * crewSize
	onBench(t, func(b *bench) {
		b.hang("share", callers)
		if !b.answers("shared/file") {
			b.t.Error("another volume does not answer")
		}
		b.tick(silentTicks - 1)
		if b.refused.Load() > 0 {
			b.t.Error("it was given up early")
		}
		b.tick(3)
		b.hang("share", callers)
		if b.stuck.Load() != crewSize || b.refused.Load() != 2*callers {
			b.t.Errorf("%d calls are stuck, and %d callers were let go", b.stuck.Load(), b.refused.Load())
		}
		close(b.woken)
		synctest.Wait()
		b.tick(1)
		if !b.answers("share/file") || !slices.Equal(slices.Compact(b.told), []bool{true, false}) {
			b.t.Errorf("it has not recovered, and the index was told %v", b.told)
		}
	})
}

func TestOneSlowCallDoesNotSilenceAVolumeThatAnswers(t *testing.T) {
	onBench(t, func(b *bench) {
		defer close(b.woken)
		b.hang("share", 1)
		for range 2 * probeTicks {
			b.health.check(func(string) error { return os.ErrPermission }, func(string, bool) {
				b.t.Error("it counts as silent")
			})
			synctest.Wait()
		}
	})
}

func TestAnAnswerThatComesTooLateIsDiscarded(t *testing.T) {
	onBench(t, func(b *bench) {
		ctx, cancel := b.WhileAnswering(b.t.Context(), "share", Patience)
		defer cancel()
		var discarded atomic.Bool
		slowCall := func() bool {
			time.Sleep(2 * Patience)
			return true
		}
		_, err := ask(ctx, b.health.crew, slowCall, discarded.Store)
		time.Sleep(2 * Patience)
		if !errors.Is(err, ErrSilent) || !discarded.Load() {
			b.t.Errorf("got %v, and discarded is %t", err, discarded.Load())
		}
	})
}

func TestOnlyTheOwnerIsLetInWhereRightsGoUnanswered(t *testing.T) {
	const guest = 54321
	onBench(t, func(b *bench) {
		defer close(b.woken)
		b.hang("", crewSize)
		for uid, want := range map[uint32]int{guest: 0, uint32(os.Geteuid()): 2000} {
			began, rights := time.Now(), b.Rights(query.Caller{UID: uid}, "")
			places := slices.Repeat([]Place{{Path: "file"}}, 2000)
			got := Permitted(b.t.Context(), rights, places, func(p Place) Place { return p })
			if len(got) != want || time.Since(began) > Patience {
				b.t.Errorf("user %d got %d places after %v", uid, len(got), time.Since(began))
			}
			if uid != 0 && !rights.IsInDoubt(b.t.Context()) {
				b.t.Errorf("user %d gets no gap", uid)
			}
		}
	})
}
