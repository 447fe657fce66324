package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/index"
	"dowsefs/walker"
)

// prepareEphemeral opens the source, and makes nothing.
func (o *mountOptions) prepareEphemeral(source string) (config supervisor.Config, err error) {
	settings := index.DefaultSettings()
	settings.Mode = index.Shallow
	err = o.settings.apply(&settings)
	switch {
	case err != nil:
	case settings.Mode != index.Shallow:
		err = errors.New("--ephemeral keeps names alone; leave it out, " +
			"or mount without --mode and then run dowsefs promote")
	case settings.Engine.URL != "":
		err = errors.New("--ephemeral keeps names in memory alone; leave out it or --engine")
	case o.settings.movedFrom != "":
		err = errors.New("--ephemeral takes over no index; leave out it or --moved-from")
	case o.settings.chosenIndex != "":
		o.settings.chosenIndex, err = home.Real(o.settings.chosenIndex) // the working directory will change
	}
	if err == nil {
		o.index.Ephemeral = &settings
		config.Source, err = openSource(source)
	}
	return config, err
}

// claimLater makes the index folder of a mount that began without one.
func (o *mountOptions) claimLater(chosen string, config supervisor.Config) (*os.File, error) {
	source := config.Source.Name()
	dir, err := indexFolder(cmp.Or(chosen, o.settings.chosenIndex), source, config.Mountpoint)
	if err != nil {
		return nil, err
	}
	path := dir
	if rest, covered := strings.CutPrefix(dir, config.Mountpoint+"/"); covered {
		path = walker.ProcPath(int(config.Source.Fd())) + "/" + rest // not through our own mount
	}
	folder, err := home.Claim(path, source)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := index.CheckNew(path); err != nil {
		return nil, fmt.Errorf("the index cannot go to %s: %w; give promote another folder with --index", dir, err)
	}
	if err := o.index.Ephemeral.Save(path); err != nil {
		return nil, fmt.Errorf("storing the settings: %w", err)
	}
	home.Register(dir)
	fd, err := unix.FcntlInt(folder.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	return os.NewFile(uintptr(fd), dir), err
}
