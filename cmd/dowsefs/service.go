package main

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/saved"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/query"
	"dowsefs/walker"
)

// service is an indexer with the socket on which commands reach it, and is the index
// as a mount sees it.
type service struct {
	*supervisor.Supervisor
	saved.Searches
	listener   *control.Listener
	mountpoint string
	// openLog, if not nil, is given the index folder once there is one.
	openLog func(indexFolder *os.File) bool
	hasLog  atomic.Bool

	// mu guards the rest, and is held through a promotion.
	mu sync.Mutex
	// claim makes the folder of an index that is still ephemeral.
	claim   func(chosen string) (*os.File, error)
	retract func()
}

func newService() (*service, error) {
	listener, err := control.Listen()
	return &service{Supervisor: supervisor.New(), listener: listener, retract: func() {}}, err
}

func (s *service) start(config supervisor.Config, shared bool) {
	s.mountpoint = config.Mountpoint
	config.Options.Thumbnails, config.Options.ShownAt = home.Thumbnails(), cmp.Or(config.Mountpoint, config.Source.Name())
	if config.Index != nil {
		s.moveInto(config.Index)
	}
	s.Start(config)
	go s.listener.Serve(s, shared)
}

func (s *service) moveInto(folder *os.File) {
	if s.openLog != nil {
		s.hasLog.Store(s.openLog(folder))
	}
	if err := s.KeepIn(walker.ProcPath(int(folder.Fd()))); err != nil {
		slog.Error("some saved searches could not be stored", "error", err)
	}
	var err error
	if s.retract, err = home.Publish(folder, s.listener.Address, s.mountpoint); err != nil {
		slog.Warn("commands will not find this index by the source's path", "error", err)
	}
}

// Promote implements [control.Backend].
func (s *service) Promote(request control.Promotion) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claim != nil {
		folder, err := s.claim(request.Index)
		if err != nil {
			return err
		}
		s.claim = nil
		s.moveInto(folder)
		if err := s.Persist(folder); err != nil {
			return err
		}
	}
	return s.Supervisor.Promote(request)
}

// Status implements [control.Backend].
func (s *service) Status(caller query.Caller) (control.Status, error) {
	status, err := s.Supervisor.Status(caller)
	if s.hasLog.Load() && status.Index != "" {
		status.Log = filepath.Join(status.Index, logFile)
	}
	return status, err
}

func (s *service) stop() error {
	s.mu.Lock()
	s.retract()
	s.claim = nil
	s.mu.Unlock()
	_ = s.listener.Close()
	return s.Stop()
}

func (s *service) StatusText(caller query.Caller) string {
	status, _ := s.Status(caller) // a failure is part of the status
	return display.Status(status)
}

func (s *service) ProblemsText(caller query.Caller, scope string) (string, error) {
	problems, err := s.Problems(caller, scope)
	return display.Problems(problems), err
}
