package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// quirkVariable names what an indexer does before its usual life, or after.
const quirkVariable = "DOWSEFS_TEST_QUIRK"

func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, IndexerCommand) {
		os.Exit(m.Run())
	}
	quirk := os.Getenv(quirkVariable)
	slowUntil := time.Now().Add(2 * hungTicks * shortTick)
	switch quirk {
	case "hangs":
		for range time.Tick(50 * time.Millisecond) { //nolint:revive // as idle as a store with its timers
		}
	case "computes":
		for time.Now().Before(slowUntil) { // the work is to read the clock
		}
	case "reads":
		zero, _ := os.Open("/dev/zero")
		for time.Now().Before(slowUntil) {
			_, _ = zero.Read(make([]byte, leastBytes))
			time.Sleep(shortTick)
		}
	case "crashes":
		panic("damage")
	}
	_ = RunIndexer()
	if quirk == "lingers" {
		time.Sleep(time.Hour)
	}
}

// shortTick leaves an indexer 2 s to show a sign of life.
const shortTick = 100 * time.Millisecond

func init() { tick = shortTick }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

var owner = query.Caller{UID: uint32(os.Geteuid())}

// configured returns a source with the file "a", and its index.
func configured(t *testing.T, quirk string) (config Config) {
	t.Setenv(quirkVariable, quirk)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	source := t.TempDir()
	check(t, os.WriteFile(filepath.Join(source, "a"), []byte("fox"), 0o600))
	var err error
	config.Source, err = os.Open(source)
	check(t, err)
	config.Index, err = index.Claim(t.TempDir(), source)
	check(t, err)
	t.Cleanup(func() { _, _ = config.Source.Close(), config.Index.Close() })
	return config
}

type supervised struct {
	*Supervisor
	t      *testing.T
	source string
}

func started(t *testing.T, quirk string) supervised {
	config := configured(t, quirk)
	s := supervised{New(), t, config.Source.Name()}
	s.Start(config)
	t.Cleanup(func() { _ = s.Stop() })
	return s
}

// indexer waits for one that has caught up.
func (s supervised) indexer() *child {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	_, err := s.wait(ctx, false)
	check(s.t, err)
	now, _ := s.current()
	return now.child
}

func (s supervised) write(name string) {
	check(s.t, os.WriteFile(filepath.Join(s.source, name), []byte("fox"), 0o600))
	s.Changed(walker.Change{Path: name, Written: true})
}

func (s supervised) search(ctx context.Context, patience time.Duration) (query.Result, error) {
	request := query.Request{Text: "fox", Caller: owner, Patience: patience}
	return control.ResultOf(Forward(ctx, s.Supervisor, control.Search, request))
}

func (s supervised) wantHits(count int) {
	s.t.Helper()
	result, err := s.search(s.t.Context(), time.Minute)
	if err != nil || len(result.Hits) != count || len(result.Gaps) > 0 {
		s.t.Fatalf("got %+v and %v, want %d hits", result, err, count)
	}
}

func freeze(t *testing.T, c *child) {
	check(t, c.command.Process.Signal(syscall.SIGSTOP))
	eventually(t, "it counts as stalled", c.isStalled)
}

func TestASearchSeesEarlierChangesAndLeavesTheGenerationBehindThem(t *testing.T) {
	s := started(t, "")
	s.indexer()
	for i := range 10 {
		s.write(strconv.Itoa(i))
		queued := s.Generation()
		s.wantHits(i + 2)
		if s.Generation() == queued {
			t.Fatal("the search found a new file, and the generation is still that from before")
		}
	}
}

func TestASearchWhosePatienceRunsOutInTheQueueSaysSo(t *testing.T) {
	s := started(t, "")
	s.indexer()
	s.queue.mu.Lock()
	s.queue.taken = make(chan struct{}) // as if a batch were under way
	s.queue.mu.Unlock()
	result, err := s.search(t.Context(), time.Millisecond)
	if err != nil || len(result.Hits) != 1 || !slices.Equal(result.Gaps, []string{unflushed}) {
		t.Errorf("got %+v and %v", result, err)
	}
	s.write("b")
	s.wantHits(2)
}

func TestCancellingEndsACallThatWaitsInTheIndex(t *testing.T) {
	s := started(t, "")
	first := s.indexer()
	reason := errors.New("no longer wanted")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 10*time.Millisecond, reason)
	defer cancel()
	if _, err := Forward(ctx, s.Supervisor, control.Behind, control.Nothing{}); !errors.Is(err, reason) {
		t.Errorf("got %v, want %v", err, reason)
	}
	if s.indexer() != first {
		t.Error("that cost the indexer its life")
	}
}

func TestQuestionsFailOnAStalledIndexerAndWaitGoesOnToTheNext(t *testing.T) {
	s := started(t, "")
	first := s.indexer()
	freeze(t, first)
	s.write("b")
	if _, err := s.search(t.Context(), time.Minute); !errors.Is(err, errStalled) {
		t.Errorf("a search: %v, want %v", err, errStalled)
	}
	if status := s.Status(t.Context(), owner); status.State != "failed" || status.Pending != 1 {
		t.Errorf("status: %+v", status)
	}
	if s.indexer() == first {
		t.Fatal("the stopped indexer answered")
	}
	s.wantHits(2)
}

func TestAPauseHoldsForTheNextIndexer(t *testing.T) {
	s := started(t, "")
	first := s.indexer()
	_, err := s.pause(t.Context(), true)
	check(t, err)
	s.Restart()
	eventually(t, "the next one is paused", func() bool {
		status := s.Status(t.Context(), owner)
		return status.State == "paused" && status.IndexerPID != first.command.Process.Pid
	})
}

func TestAnIndexerThatHangsWhileOpeningIsKilled(t *testing.T) {
	s := started(t, "hangs")
	eventually(t, "it has failed", func() bool { return s.Status(t.Context(), owner).State == "failed" })
	t.Setenv(quirkVariable, "")
	s.indexer()
	s.wantHits(1)
}

func TestAnIndexerThatIsSlowToOpenIsLeftAlone(t *testing.T) {
	for _, quirk := range []string{"computes", "reads"} {
		t.Run(quirk, func(t *testing.T) {
			c, err := startChild(t.Context(), configured(t, quirk), func() {})
			check(t, err)
			_, err = control.Status.Do(t.Context(), c.client, owner)
			check(t, errors.Join(err, c.stop()))
		})
	}
}

func consultStatus(config Config) error {
	_, err := Consult(config, control.Status, owner)
	return err
}

func TestAConsultationSaysWhyItsIndexerEnded(t *testing.T) {
	if err := consultStatus(configured(t, "crashes")); !errors.Is(err, index.ErrDamaged) {
		t.Errorf("after a crash: %v", err)
	}
	if err := consultStatus(configured(t, "hangs")); fmt.Sprint(err) != "the indexer ended with signal: killed" {
		t.Errorf("after a hang: %v", err)
	}
}

func TestStopDoesNotWaitForAProcessThatStaysAfterItsLastWord(t *testing.T) {
	s := started(t, "lingers")
	process := s.indexer().command.Process
	defer func() { _ = process.Kill() }()
	check(t, s.Stop())
	check(t, process.Signal(syscall.Signal(0)))
}
