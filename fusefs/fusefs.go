// Package fusefs serves a source as a FUSE mount in which every folder answers to
// .search.
package fusefs

import (
	_ "embed"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/walker"
)

// The types of a mount.
type (
	Index    = mirror.Index
	Options  = mirror.Options
	Server   = mirror.Server
	DataPath = mirror.DataPath
)

// Type is the type of a mount in the mount table.
const Type = mirror.Type

var (
	//go:embed help.txt
	help string
	//go:embed searches_help.txt
	searchesHelp string
)

func init() { mirror.Help, mirror.SearchesHelp = help, searchesHelp }

// Available returns nil if this user can mount on this machine, or else what is missing.
func Available() error { return mirror.Available() }

// Mount serves source at mountpoint, an absolute path.
func Mount(source *walker.Source, mountpoint string, index Index, options Options) (*Server, error) {
	return mirror.Mount(source, mountpoint, index, options)
}

// Unmount ends the mount at a path, whichever process serves it.
func Unmount(mountpoint string, lazy bool) error { return mirror.Unmount(mountpoint, lazy) }

// Locate returns the address of the mount that path lies in, and the path in its source.
func Locate(path string) (address, inSource string, err error) { return mirror.Locate(path) }
