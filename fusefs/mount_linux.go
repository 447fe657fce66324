package fusefs

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/folders"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/mounting"
	"dowsefs/walker"
)

// Type is the type of a mount in the mount table.
const Type = mounting.Type

// Available returns nil if this user can mount on this machine, or else what is missing.
func Available() error { return mounting.Available() }

// Unmount ends the mount at a path, whichever process serves it. A busy mount
// gives EBUSY; if lazy, it leaves the path at once and ends with its last user.
func Unmount(mountpoint string, lazy bool) error { return mounting.Unmount(mountpoint, lazy) }

var (
	//go:embed help.txt
	help string
	//go:embed searches_help.txt
	searchesHelp string
)

// Mount serves source at mountpoint, an absolute path. It sets the umask of the
// process to 0, since each caller's own is applied instead.
func Mount(source *walker.Source, mountpoint string, index Index, options Options) (*Server, error) {
	syncsAll := slices.Contains(options.Generic, "sync")
	m, err := mirror.New(source, index, mirror.Options{
		Address: options.Address, AllowOther: options.AllowOther,
		SearchDir: options.SearchDir, ShowSearch: options.ShowSearch, SearchesFolder: options.SearchesFolder,
		NoPassthrough: options.NoPassthrough, NoWatch: options.NoWatch,
		SyncsData: syncsAll, SyncsNames: syncsAll || slices.Contains(options.Generic, "dirsync"),
	})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w; dowsefs needs Linux 5.8 or later", options.Name, err)
	}
	fs, err := folders.New(m, index, folders.Options{
		SearchDir: options.SearchDir, SearchesFolder: options.SearchesFolder, AllowOther: options.AllowOther,
		Help: help, SearchesHelp: searchesHelp,
	})
	if err != nil {
		return nil, err
	}
	unix.Umask(0)
	server, err := mounting.Attach(fs, mountpoint, mounting.Options{
		Name: options.Name, ReadOnly: options.ReadOnly, AllowOther: options.AllowOther,
		NoPassthrough: options.NoPassthrough, Generic: options.Generic,
	})
	if err != nil {
		return nil, fmt.Errorf("mounting on %s: %w", mountpoint, err)
	}
	done, err := m.Start(mountpoint, server.Serve)
	if err != nil {
		return nil, errors.Join(err, Unmount(mountpoint, true))
	}
	return &Server{mirror: m, done: done}, nil
}
