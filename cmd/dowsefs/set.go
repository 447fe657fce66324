package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/setting"
	"dowsefs/index"
	"dowsefs/walker"
)

var setCommand = command{
	name: "set", operands: "[PATH]", summary: "Change the settings of an index, mounted or not, or print them",
	define: func(in *invocation) func() error {
		given := setting.Declare(in.flags)
		adds := in.flags.Bool("add", false, "add the given rules, patterns and languages to the remembered ones")
		return in.onTarget(mustExist, func(t target) error {
			change := given()
			change.Adds = *adds
			if change.Adds && len(change.Given) == 0 {
				return errors.New("--add goes with another flag, as in --add --exclude '*.log'")
			}
			if t.Scope != "" && index.Mode(change.Mode) == index.Shallow {
				return errors.New("--mode shallow drops the content of the whole index, and not of this folder alone; " +
					"to do that, give the top of the mount or of the source")
			}
			if err := cmp.Or(change.Check(), t.checkRelease()); err != nil {
				return err
			}
			settings, err := set(t, change)
			if err != nil || len(change.Given) > 0 {
				return err
			}
			return printSettings(settings)
		})
	},
}

// set returns the settings as they are afterwards.
func set(t target, change setting.Change) (settings index.Settings, err error) {
	client, claimed := t.mount, (*os.File)(nil)
	if client == nil {
		err = home.AsOwner(t.Index, func() (err error) {
			client, claimed, err = t.acquire()
			if claimed != nil {
				settings, err = changeStored(t.Index, change)
			}
			return err
		})
	}
	switch {
	case err != nil:
	case client != nil:
		settings, err = setRunning(client, change)
	case len(change.Given) > 0:
		err = t.takeUpSettings(claimed)
	}
	return settings, err
}

func setRunning(client *control.Client, change setting.Change) (index.Settings, error) {
	settings, err := control.Set.Do(context.Background(), client, change)
	if errors.Is(err, control.ErrGone) {
		return settings, fmt.Errorf("%w; run dowsefs set without flags to see whether the change is stored", err)
	}
	status, _ := control.Status.Do(context.Background(), client, me()) // only for a hint
	if err == nil && len(change.Given) > 0 && status.State == "paused" {
		warn("the index takes up the change when it goes on: " + status.Reason)
	}
	return settings, err
}

// loadSettings refuses those that are damaged, or a change would put the defaults in their place.
func loadSettings(dir string) (index.Settings, error) {
	settings, err := index.LoadSettings(dir)
	if err != nil {
		return settings, fmt.Errorf("nothing is changed, since %w to dowsefs mount or dowsefs index", err)
	}
	return settings, nil
}

// changeStored is for an index folder in which no indexer runs.
func changeStored(dir string, change setting.Change) (index.Settings, error) {
	settings, err := loadSettings(dir)
	if err != nil || len(change.Given) == 0 {
		return settings, err
	}
	if err := change.Apply(&settings); err != nil {
		return settings, err
	}
	if err := settings.Save(dir); err != nil {
		return settings, fmt.Errorf("storing the settings: %w", err)
	}
	return settings, nil
}

// takeUpSettings brings an index that is not mounted up to date. Root does not for another user, who
// would get the text of files that they may not read.
func (t target) takeUpSettings(claimed *os.File) error {
	if _, err := os.Stat(t.Source); err != nil || !home.IsMine(t.Index) {
		warn("the settings are stored, and apply from the next dowsefs mount or dowsefs index")
		return nil //nolint:nilerr // the change has worked
	}
	return t.indexOnce(context.Background(), claimed, nil)
}

// set changes the settings between two indexers, since an indexer stores them too when a folder moves.
func (s *service) set(ctx context.Context, change setting.Change) (index.Settings, error) {
	s.promoting.Lock()
	defer s.promoting.Unlock()
	before, err := s.settings()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return before, err
	}
	after := before
	if err := change.Apply(&after); err != nil {
		return before, err
	}
	switch {
	case s.folder.Load() == nil && after.Mode != index.Shallow:
		return before, errors.New("an ephemeral index has names alone; dowsefs promote gives it another mode")
	case reflect.DeepEqual(after, before):
		return before, nil
	}
	return after, s.Replace(ctx, func() (err error) {
		if folder := s.folder.Load(); folder != nil {
			_, err = changeStored(walker.ProcPath(int(folder.Fd())), change)
		} else {
			*s.ephemeral = after
		}
		return err
	})
}

func (s *service) settings() (index.Settings, error) {
	if folder := s.folder.Load(); folder != nil {
		return loadSettings(walker.ProcPath(int(folder.Fd())))
	}
	return *s.ephemeral, nil
}

// printSettings prints them as the flags of set, and as comments those that other commands change.
func printSettings(settings index.Settings) error {
	var out strings.Builder
	for _, flag := range setting.Flags(settings) {
		fmt.Fprintf(&out, "--%s %s\n", flag.Name, display.Quote(flag.Value))
	}
	if settings.Engine.URL != "" {
		fmt.Fprintf(&out, "# the text index is on %s\n", display.Escape(settings.Engine.URL))
	}
	for _, folder := range settings.Deepened {
		fmt.Fprintf(&out, "# %s is promoted to %s\n", display.Quote(string(folder.Path)), folder.Mode)
	}
	_, err := fmt.Print(out.String())
	return err
}
