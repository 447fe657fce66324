// Package fusefs serves a source as a FUSE mount in which every folder answers to
// .search.
//
// It speaks go-fuse's raw protocol interface in two layers, each a package below this one. The mirror
// passes each operation to the source, and tells the index which path to look at. Above it, the search
// folders serve the nodes that exist only in the mount, and hand out the mirror's own nodes as hits.
package fusefs

import (
	"dowsefs/query"
	"dowsefs/walker"
)

// Index is what a mount needs of an index. The parts in a result can be opened if it also has
//
//	OpenPart(ctx context.Context, caller query.Caller, path string, part query.Part) (*os.File, error)
type Index interface {
	// Changed takes note of a change, and must not block.
	Changed(walker.Change)
	// Generation grows whenever a search may give another result, and must not
	// block.
	Generation() uint64
	// Search gives a [*query.Error] for a query that it refuses.
	Search(query.Request) (query.Result, error)
	// StatusText is the content of @status.txt.
	StatusText(query.Caller) string
	// ProblemsText is the content of @problems.txt in a folder.
	ProblemsText(caller query.Caller, scope string) (string, error)
	// Saved returns a user's saved searches.
	Saved(uid uint32) ([]string, error)
	// Resave replaces a saved search by another; "" stands for none.
	Resave(uid uint32, from, to string) error
}

// Options say how to mount.
type Options struct {
	// Name is the source as the mount table shows it.
	Name string
	// Address is passed on to whoever calls [Locate].
	Address string
	// SearchDir is the name of the search folder.
	SearchDir string
	// ShowSearch lists the search folder at the top of the mount.
	ShowSearch bool
	// SearchesFolder, unless it is empty, is the name of a folder at the top of the mount in which each
	// user makes searches. The [Index] must then have the methods FolderSearches and
	// ReplaceFolderSearch, which are like Saved and Resave.
	SearchesFolder string
	ReadOnly       bool
	// AllowOther lets other users in, each with their own rights.
	AllowOther bool
	// NoPassthrough has every read and write go through this process.
	NoPassthrough bool
	// Generic may have noexec, noatime, sync and dirsync, as mount(8) means them.
	Generic []string
	// NoWatch keeps the kernel's caches short everywhere.
	NoWatch bool
}
