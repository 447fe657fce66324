package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
	"dowsefs/query"
	"dowsefs/walker"
)

func indexFlag(flags *pflag.FlagSet) *string {
	return flags.String("index", "", "keep the index in `DIR` (default: a folder for the source under $XDG_STATE_HOME/dowsefs)")
}

// session is the index behind a PATH: served by another process, or claimed.
type session struct {
	home.Place
	client  *control.Client
	claimed *os.File
}

// The PATH of most commands must exist, or lie on a share that is offline.
const mustExist, mayBeGone = false, true

func openSession(chosenIndex, path string, gone bool) (*session, error) {
	_, missing := os.Stat(path)
	s, err := reach(chosenIndex, path, gone)
	if missing == nil || path == "" || err == nil && (gone || s.isOffline()) {
		return s, err
	}
	if err == nil {
		s.close()
	}
	if errors.Is(missing, syscall.ENOTCONN) {
		return nil, errDied(path)
	}
	return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(missing))
}

func errDied(path string) error {
	return fmt.Errorf("%s: its mount has died; mount it again, or clear it with dowsefs unmount", path)
}

func (s *session) isOffline() (offline bool) {
	_ = s.consult(func(backend control.Backend) error {
		status, err := backend.Status(me())
		offline = slices.ContainsFunc(status.Offline, func(share string) bool {
			_, inside := walker.Below(share, s.Scope)
			return inside || share == "."
		})
		return err
	})
	return offline
}

// reach goes by the nearest folder of a path that answers. With itself, a symlink at
// the end is meant rather than what it leads to.
func reach(chosenIndex, path string, itself bool) (*session, error) {
	var rest string
	for {
		folder, name := filepath.Split(strings.TrimRight(path, "/"))
		info, err := os.Lstat(path)
		if isEnd := err != nil || itself && rest == "" && !info.IsDir(); !isEnd || name == "" || name == "." || name == ".." {
			break
		}
		path, rest = cmp.Or(folder, "."), walker.Join(name, rest)
	}
	address, scope, err := fusefs.Locate(path)
	if errors.Is(err, syscall.ENOTCONN) {
		return nil, errDied(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if address != "" {
		client, err := control.Dial(address, -1)
		if err != nil {
			return nil, fmt.Errorf("reaching the process behind %s: %w", path, err)
		}
		return &session{Place: home.Place{Scope: walker.Join(scope, rest)}, client: client}, nil
	}
	if path, err = home.Real(path); err != nil {
		return nil, err
	}
	place, err := home.Find(chosenIndex, filepath.Join(path, rest))
	if err != nil {
		return nil, err
	}
	return sessionAt(place)
}

func sessionAt(place home.Place) (*session, error) {
	claimed, holder, err := home.Acquire(place.Index, place.Source)
	if holder != nil {
		return &session{Place: place, client: holder.Client}, nil
	}
	return &session{Place: place, claimed: claimed}, err
}

func withSession(chosenIndex, path string, gone bool, use func(*session) error) error {
	s, err := openSession(chosenIndex, path, gone)
	if err != nil {
		return err
	}
	defer s.close()
	return use(s)
}

// consult runs questions on the index behind a PATH.
func consult(chosenIndex, path string, gone bool, ask func(*session, control.Backend) error) error {
	return withSession(chosenIndex, path, gone, func(s *session) error {
		return s.consult(func(backend control.Backend) error { return ask(s, backend) })
	})
}

func consultKnown(known home.Known, ask func(control.Backend) error) error {
	if known.Err != nil {
		return known.Err
	}
	s, err := sessionAt(home.Place{Source: known.Source, Index: known.Index})
	if err != nil {
		return err
	}
	defer s.close()
	return s.consult(ask)
}

func (s *session) close() {
	if s.client != nil {
		_ = s.client.Close()
	} else {
		_ = s.claimed.Close()
	}
}

// consult runs questions on the index. If no process serves it, it is opened as it
// was left.
func (s *session) consult(ask func(control.Backend) error) error {
	if s.client != nil {
		return ask(s.client)
	}
	source, err := openSource(s.Source)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		source, err = os.Open(os.DevNull) // the index takes that for a source that is unplugged
	}
	if err != nil {
		return err
	}
	defer source.Close()
	return supervisor.Consult(supervisor.Config{Source: source, Index: s.claimed}, ask)
}

// catchUp waits for the process that serves the index, or else runs an indexer.
func (s *session) catchUp(rescan bool, giveUp chan error) error {
	if s.client != nil {
		_, err := catchUp(s.client, rescan, giveUp)
		return err
	}
	return s.indexOnce(giveUp, nil)
}

func (s *session) indexOnce(giveUp chan error, first func(control.Backend) error) error {
	source, err := openSource(s.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = indexOnce(supervisor.Config{Source: source, Index: s.claimed}, giveUp, first)
	return err
}

// below joins PATH, as the user wrote it, with a place below it.
func below(top, path string) string {
	if strings.Contains(top, "..") && path != "" {
		return strings.TrimRight(top, "/") + "/" + path // the .. may follow a symlink
	}
	return filepath.Join(top, path)
}

// openSource opens a real path.
func openSource(path string) (*os.File, error) {
	source, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the source %s does not exist", path)
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("the source %s is not a folder", path)
	case err != nil:
		return nil, fmt.Errorf("the source %s cannot be opened: %w", path, errors.Unwrap(err))
	}
	return source, nil
}

// me is only believed in this process: a socket asks the kernel who calls.
func me() query.Caller { return query.Caller{UID: uint32(os.Geteuid())} }
