package integration

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

// racer is a call that is made again and again, with the error that the source could give for it too.
type racer struct {
	call    func(round int) error
	mayGive unix.Errno
}

// race makes each call while change is repeated, until it has met enough changes.
func race(t *testing.T, change func(round int) error, racers map[string]racer) {
	t.Helper()
	const rounds = 150
	var changes atomic.Int64
	var over atomic.Bool
	var changer, callers sync.WaitGroup
	changer.Go(func() {
		for !over.Load() {
			if err := change(int(changes.Add(1))); err != nil {
				t.Error(err)
				over.Store(true)
			}
		}
	})
	for name, r := range racers {
		callers.Go(func() {
			for round := 0; !over.Load() && (round < rounds || changes.Load() < rounds); round++ {
				if err := r.call(round); err != nil && !errors.Is(err, r.mayGive) {
					t.Errorf("%s, round %d: %v", name, round, err)
					return
				}
			}
		})
	}
	callers.Wait()
	over.Store(true)
	changer.Wait()
}

func readsOneOf(path string, versions ...string) racer {
	return racer{call: func(int) error {
		text, err := os.ReadFile(path)
		if err == nil && !slices.Contains(versions, string(text)) {
			return fmt.Errorf("read %d bytes", len(text))
		}
		return err
	}}
}

func saveByRename(path, text string) error {
	if err := os.WriteFile(path+".draft", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".draft", path)
}

func TestAFileThatIsReplacedBehindAgainAndAgainIsNeverStale(t *testing.T) {
	t.Parallel()
	versions := []string{"short", strings.Repeat("long", 2000)}
	onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) {
		files{"read": versions[0], "written": ""}.write(t, f.source)
		read, written := f.in("read"), f.in("written")
		race(t, func(round int) error {
			return errors.Join(saveByRename(f.behind("read"), versions[round%2]), saveByRename(f.behind("written"), ""))
		}, map[string]racer{
			"read":       readsOneOf(read, versions...),
			"read too":   readsOneOf(read, versions...),
			"stat":       {call: func(int) error { return unix.Stat(read, &unix.Stat_t{}) }},
			"access":     {call: func(int) error { return unix.Access(read, unix.R_OK) }},
			"chmod":      {call: func(int) error { return unix.Chmod(read, 0o640) }},
			"write anew": {call: func(int) error { return os.WriteFile(written, []byte("text"), 0o644) }},
			"truncate":   {call: func(int) error { return unix.Truncate(written, 1) }},
			"link":       {func(round int) error { return unix.Link(written, f.in(fmt.Sprint(round))) }, unix.ENOENT},
		})
		// A thread that had to try again is not held to what it found then.
		for round := range 50 {
			check(t, saveByRename(f.behind("read"), fmt.Sprint(round)))
			wantContent(t, read, fmt.Sprint(round))
		}
	})
}

func TestAFolderThatIsReplacedBehindAgainAndAgainIsNeverStale(t *testing.T) {
	t.Parallel()
	onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) {
		files{"live/deep/file": "one", "spare/deep/file": "two"}.write(t, f.source)
		in := func(name string, round int) string { return f.in(fmt.Sprint("live/deep/", name, round)) }
		race(t, func(int) error {
			return unix.Renameat2(unix.AT_FDCWD, f.behind("live"), unix.AT_FDCWD, f.behind("spare"), unix.RENAME_EXCHANGE)
		}, map[string]racer{
			"read":   readsOneOf(f.in("live/deep/file"), "one", "two"),
			"stat":   {call: func(int) error { return unix.Stat(f.in("live/deep/file"), &unix.Stat_t{}) }},
			"list":   {call: func(int) error { return listingError(f.in("live/deep")) }},
			"mkdir":  {call: func(round int) error { return unix.Mkdir(in("folder", round), 0o755) }},
			"create": {call: func(round int) error { return os.WriteFile(in("file", round), nil, 0o644) }},
			"rename": {func(round int) error { return unix.Rename(in("file", round), in("moved", round)) }, unix.ENOENT},
			"rmdir":  {func(round int) error { return unix.Rmdir(in("folder", round)) }, unix.ENOENT},
		})
	})
}

func TestWhatIsMadeAndAtOnceTakenAwayBehindCountsAsMade(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	race(t, func(int) error {
		_, _ = unix.Rmdir(f.behind("folder")), unix.Unlink(f.behind("link")) // they may not be there
		return nil
	}, map[string]racer{
		"mkdir":   {func(int) error { return unix.Mkdir(f.in("folder"), 0o755) }, unix.EEXIST},
		"symlink": {func(int) error { return unix.Symlink("target", f.in("link")) }, unix.EEXIST},
	})
}

func TestAFileThatIsReplacedOnAShareAgainAndAgainIsNeverStale(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "", files{"file": "one"})
	f.mount()
	race(t, func(round int) error {
		return saveByRename(share.server+"/file", []string{"one", "two"}[round%2])
	}, map[string]racer{
		"read":     readsOneOf(f.in("file"), "one", "two"),
		"read too": readsOneOf(f.in("file"), "one", "two"),
		"stat":     {call: func(int) error { return unix.Stat(f.in("file"), &unix.Stat_t{}) }},
	})
}
