package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/saved"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// service is an indexer with the socket on which commands reach it, and is the index
// as a mount sees it. Its mutex guards claim and ephemeral, and is held through a promotion or a
// change of the settings.
type service struct {
	*supervisor.Supervisor
	saved.Searches
	// inFolder has those of the searches folder.
	inFolder   saved.Searches
	listener   *control.Listener
	mountpoint string
	// dataPaths is nil without a mount.
	dataPaths func() []fusefs.DataPath
	// hangUp ends the commands' connections, which tells dowsefs unmount that the index is free.
	hangUp func()
	// folder is the index folder, once there is one. If openLog is not nil, it is given that.
	folder  atomic.Pointer[os.File]
	openLog func(indexFolder *os.File) bool
	hasLog  atomic.Bool

	promoting sync.Mutex
	// claim makes the folder of an index that is still ephemeral.
	claim func(chosen string) (*os.File, error)
	// ephemeral has the settings until then.
	ephemeral *index.Settings
}

func newService() (*service, error) {
	listener, err := control.Listen()
	return &service{Supervisor: supervisor.New(), listener: listener}, err
}

func (s *service) start(config supervisor.Config, shared bool) {
	s.mountpoint, s.ephemeral = config.Mountpoint, config.Options.Ephemeral
	config.Options.Thumbnails = home.Thumbnails()
	config.Options.ShownAt = cmp.Or(config.Mountpoint, config.Source.Name())
	if config.Index != nil {
		s.moveInto(config.Index)
	}
	s.Start(config)
	s.hangUp = s.listener.Serve(control.Server{Handlers: append(s.Handlers(),
		control.Status.By(s.status),
		control.Promote.By(s.promote),
		control.Set.By(s.set),
		control.Greet.By(func(_ context.Context, nothing control.Nothing) (control.Nothing, error) { return nothing, nil }),
	)}, shared)
}

func (s *service) moveInto(folder *os.File) {
	s.folder.Store(folder)
	if s.openLog != nil {
		s.hasLog.Store(s.openLog(folder))
	}
	dir := walker.ProcPath(int(folder.Fd()))
	if err := errors.Join(s.KeepIn(dir+"/saved"), s.inFolder.KeepIn(dir+"/searches")); err != nil {
		slog.Error("some saved searches could not be stored", "error", err)
	}
	if err := home.Publish(folder, s.listener.Address, s.mountpoint); err != nil {
		slog.Warn("commands will not find this index by the source's path", "error", err)
	}
}

func (s *service) promote(ctx context.Context, request control.Promotion) (none control.Nothing, _ error) {
	s.promoting.Lock()
	defer s.promoting.Unlock()
	if s.claim != nil {
		folder, err := s.claim(request.Index)
		if err != nil {
			return none, err
		}
		s.claim = nil
		s.moveInto(folder)
		if err := s.Persist(folder); err != nil {
			return none, err
		}
	}
	return supervisor.Forward(ctx, s.Supervisor, control.Promote, request)
}

func (s *service) status(ctx context.Context, caller query.Caller) (control.Health, error) {
	status := s.Status(ctx, caller)
	if s.hasLog.Load() && status.Index != "" {
		status.Log = filepath.Join(status.Index, logFile)
	}
	if s.dataPaths != nil {
		status.Data = dataOf(s.dataPaths(), status.Volumes)
	}
	return status, nil
}

// dataOf leaves out the volumes of which the status does not tell.
func dataOf(paths []fusefs.DataPath, told []index.Volume) (data []control.Data) {
	for _, p := range paths {
		if p.Path == "" || slices.ContainsFunc(told, func(v index.Volume) bool { return v.Path == p.Path }) {
			data = append(data, control.Data{Path: cmp.Or(p.Path, "."), Passthrough: p.Reason == "", Reason: p.Reason})
		}
	}
	return data
}

// stop closes the index and gives it up. Commands that come meanwhile wait for its lock.
func (s *service) stop() error {
	defer s.hangUp()
	if folder := s.folder.Load(); folder != nil {
		home.Retract(folder)
		defer home.Release(folder)
	}
	return s.Stop()
}

// SearchContext ends the search in the indexer when ctx ends.
func (s *service) SearchContext(ctx context.Context, request query.Request) (query.Result, error) {
	return control.ResultOf(supervisor.Forward(ctx, s.Supervisor, control.Search, request))
}

func (s *service) Search(request query.Request) (query.Result, error) {
	return s.SearchContext(context.Background(), request)
}

// OpenPart asks again for a part that has made way for others before it could be opened.
func (s *service) OpenPart(ctx context.Context, caller query.Caller, path string, part query.Part) (*os.File, error) {
	for {
		request := control.PartRequest{Caller: caller, Path: path, Part: part}
		unpacked, err := supervisor.Forward(ctx, s.Supervisor, control.Unpack, request)
		switch {
		case err != nil:
			return nil, err
		case unpacked.Errno != 0:
			return nil, fmt.Errorf("%s (%w)", unpacked.Reason, unpacked.Errno)
		}
		file, err := os.Open(filepath.Join(walker.ProcPath(int(s.folder.Load().Fd())), unpacked.Path))
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
}

func (s *service) StatusText(caller query.Caller) string {
	status, _ := s.status(context.Background(), caller) // a failure is part of the status
	return display.Status(status)
}

func (s *service) ProblemsText(caller query.Caller, scope string) (string, error) {
	request := query.Request{Caller: caller, Scope: scope}
	problems, err := supervisor.Forward(context.Background(), s.Supervisor, control.Problems, request)
	return display.Problems(problems, []string{s.mountpoint}, scope), err
}

func (s *service) FolderSearches(uid uint32) ([]string, error) { return s.inFolder.Saved(uid) }

func (s *service) ReplaceFolderSearch(uid uint32, from, to string) error {
	return s.inFolder.Resave(uid, from, to)
}
