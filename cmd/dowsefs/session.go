package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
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

// The PATH of most commands must exist. On an offline share, it cannot.
const mustExist, mayBeGone = false, true

func openSession(chosenIndex, path string, gone bool) (*session, error) {
	// A symlink is meant itself where one file is asked about.
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if info, err := os.Lstat(path); gone && (err != nil || !info.IsDir()) && name != "" && name != "." && name != ".." {
		s, err := openSession(chosenIndex, cmp.Or(folder, "."), mayBeGone)
		if err == nil {
			s.Scope = walker.Join(s.Scope, name)
		}
		return s, err
	}
	address, scope, err := fusefs.Locate(path)
	if errors.Is(err, syscall.ENOTCONN) {
		return nil, fmt.Errorf("%s: its mount has died; mount it again, or clear it with dowsefs unmount", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if address != "" {
		client, err := control.Dial(address, -1)
		if err != nil {
			return nil, fmt.Errorf("reaching the process behind %s: %w", path, err)
		}
		return &session{Place: home.Place{Scope: scope}, client: client}, nil
	}
	if path, err = home.Real(path); err != nil {
		return nil, err
	}
	s := &session{}
	if s.Place, err = home.Find(chosenIndex, path); err != nil {
		return nil, err
	}
	var holder *home.Holder
	if s.claimed, holder, err = home.Acquire(s.Index, s.Source); holder != nil {
		s.client = holder.Client
	}
	return s, err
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
	if err != nil {
		return err
	}
	defer source.Close()
	return supervisor.Consult(supervisor.Config{Source: source, Index: s.claimed, Own: ownIndex(s.claimed)}, ask)
}

// catchUp waits for the process that serves the index, or else runs an indexer.
func (s *session) catchUp(rescan bool, giveUp chan error) error {
	if s.client != nil {
		_, err := catchUp(s.client, rescan, giveUp)
		return err
	}
	source, err := openSource(s.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = indexOnce(supervisor.Config{Source: source, Index: s.claimed}, giveUp)
	return err
}

func ownIndex(folder *os.File) walker.Own {
	st, _ := walker.StatAt(int(folder.Fd()), "")
	return walker.Own{IndexDevice: st.Device, IndexInode: st.Inode}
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

// catchUp waits for the index, with a progress bar, and returns its status then.
func catchUp(backend control.Backend, rescan bool, giveUp <-chan error) (control.Status, error) {
	stop := display.Progress(func() (control.Status, error) { return backend.Status(me()) })
	done := make(chan error, 1)
	go func() { done <- backend.Wait(rescan) }()
	var err error
	select {
	case err = <-done:
	case err = <-giveUp:
	}
	if stop(); err != nil {
		return control.Status{}, err
	}
	status, err := backend.Status(me())
	if status.Notice != "" {
		warn(status.Notice)
	}
	if err != nil || status.Unlisted == 0 {
		return status, err
	}
	problems, err := backend.Problems(me(), "")
	const most = 10
	shown := 0
	for _, p := range problems {
		if p.IsFolder && shown < most {
			shown++
			warn(filepath.Join(status.Source, p.Path) + ": " + p.Reason)
		}
	}
	if status.Unlisted > shown {
		warn(fmt.Sprintf("and %d more such folders", status.Unlisted-shown))
	}
	return status, cmp.Or[error](err, exitIncomplete)
}
