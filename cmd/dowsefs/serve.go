package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
	"dowsefs/walker"
)

// serve is the life of a mount. If openLog is not nil, it is given the index folder
// before the first message is logged.
func (o *mountOptions) serve(openLog func(indexFolder *os.File) bool, ready func(address string)) error {
	signals := stopSignals()
	config, err := o.prepare()
	if err != nil {
		return err
	}
	defer config.Source.Close()
	s, err := newService()
	if err != nil {
		return err
	}
	options := o.fs
	options.Name, options.Address = config.Source.Name(), s.listener.Address
	server, err := fusefs.Mount(walker.NewSource(config.Source, walker.Own{}), config.Mountpoint, s, options)
	if err != nil {
		return err
	}
	s.openLog, s.dataPaths = openLog, server.DataPaths
	if o.ephemeral {
		s.claim = func(chosen string) (*os.File, error) { return o.claimLater(chosen, config) }
		if openLog != nil {
			openLog(nil)
		}
	}
	config.MountDevice, config.Options, config.Behind = server.Device(), o.index, server.ChangedBehind
	s.start(config, options.AllowOther)
	if err := s.Opened(); err != nil {
		slog.Error("the index does not open", "error", err)
	}
	go followSource(config.Source, s.Supervisor, server)
	ready(options.Address)
	select {
	case <-server.Done():
	case <-signals:
		leave(server, config.Mountpoint, options.Address, signals)
	}
	return s.stop()
}

// prepare checks all that it can before it makes anything.
func (o *mountOptions) prepare() (config supervisor.Config, err error) {
	source, err := home.Real(o.source)
	if err != nil {
		return config, fmt.Errorf("the source %s cannot be used: %w", o.source, err)
	}
	mountpoint, err := home.Real(o.mountpoint)
	if err != nil {
		return config, fmt.Errorf("the mountpoint %s cannot be used: %w", o.mountpoint, err)
	}
	if err := cmp.Or(fusefs.Available(), checkMountpoint(mountpoint, source)); err != nil {
		return config, err
	}
	if o.ephemeral {
		config, err = o.prepareEphemeral(source)
	} else if _, err = indexFolder(o.settings.chosenIndex, source, mountpoint); err == nil {
		config, err = o.settings.claim(source)
	}
	if err != nil {
		return config, err
	}
	config.Mountpoint = mountpoint
	if err = os.MkdirAll(mountpoint, 0o777); err == nil {
		err = os.Chdir("/") // or this process would keep its first folder busy
	}
	if err != nil {
		return config, fmt.Errorf("making the mountpoint: %w", err)
	}
	return config, nil
}

func indexFolder(chosen, source, mountpoint string) (string, error) {
	dir, err := home.Folder(chosen, source)
	nested := strings.HasPrefix(dir+"/", mountpoint+"/") || strings.HasPrefix(mountpoint, dir+"/")
	switch {
	case err != nil:
		return "", err
	case dir == source:
		return "", errors.New("the index needs a folder of its own; give --index another than the source")
	case mountpoint != "" && mountpoint != source && nested:
		return "", fmt.Errorf("the index %s and the mountpoint %s lie inside one another; "+
			"choose another folder with --index", dir, mountpoint)
	}
	return dir, nil
}

// leave ends the mount on a signal. Files that are open for writing are served
// until they are closed, or a second signal comes.
func leave(server *fusefs.Server, mountpoint, address string, signals <-chan os.Signal) {
	if mounted, _, _ := fusefs.Locate(mountpoint); mounted == address {
		if err := fusefs.Unmount(mountpoint, true); err != nil {
			slog.Error("unmounting failed", "error", err)
		}
	}
	for told := false; ; told = true {
		select {
		case <-server.Done():
			return
		case <-signals:
			return
		case <-time.After(100 * time.Millisecond):
		}
		if !server.Writing() {
			return
		}
		if !told {
			slog.Info("waiting for the files that are open for writing; signal again to stop now")
		}
	}
}
