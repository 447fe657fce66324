// Package folders serves the nodes that exist only in the mount: the search folder, results, pages and
// parts. It hands out the mirror's own nodes as hits, and decides what a change in a result means. It
// never calls the source; package mirror lists what it may ask for instead.
//
// The kernel's caches are shared between users, so on a shared mount nothing below a
// query's name is cached, and each lookup there is answered for its caller.
package folders

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
	"dowsefs/walker"
)

// Index is what the folders need of an index. Package fusefs explains each method. It may also be a
// [contextSearcher], a [partOpener] and a [searchesKeeper].
type Index interface {
	Changed(walker.Change)
	Generation() uint64
	Search(query.Request) (query.Result, error)
	StatusText(query.Caller) string
	ProblemsText(caller query.Caller, scope string) (string, error)
	Saved(uid uint32) ([]string, error)
	Resave(uid uint32, from, to string) error
}

// Options are those of package fusefs, and the texts of @help.txt.
type Options struct {
	SearchDir, SearchesFolder string
	AllowOther                bool
	// Help is for the search folder, and SearchesHelp for the searches folder.
	Help, SearchesHelp string
}

// searchLayer serves the virtual nodes, and leaves all others to the mirror.
type searchLayer struct {
	// RawFileSystem is the mirror, for the requests that need no look from this layer.
	fuse.RawFileSystem
	mirror  *mirror.Mirror
	index   Index
	options Options
	server  *fuse.Server

	results   results
	drafts    drafts
	openFiles fileUses
	nameless  namelessFiles
	mounted   time.Time

	mu         sync.Mutex
	virtuals   map[uint64]*virtual
	byKey      map[virtualKey]*virtual
	opened     map[uint64]*virtualHandle
	lastID     uint64
	made, uses uint64            // count new nodes, and operations on nodes
	refusals   map[uint32]string // each user's last bad query
	generation uint64
	stamp      time.Time // when that generation was first seen
}

// New returns the whole file system of a mount: a mirror, with the search folders above it.
func New(m *mirror.Mirror, index Index, options Options) (fuse.RawFileSystem, error) {
	_, isKeeper := index.(searchesKeeper)
	if options.SearchesFolder != "" && !isKeeper {
		return nil, errors.New("this index cannot keep the searches of a searches folder")
	}
	return newSearchLayer(m, index, options), nil
}

func newSearchLayer(m *mirror.Mirror, index Index, options Options) *searchLayer {
	l := &searchLayer{
		RawFileSystem: m, mirror: m, index: index, options: options, mounted: time.Now(), lastID: mirror.VirtualBit,
		virtuals: map[uint64]*virtual{}, byKey: map[virtualKey]*virtual{},
		opened: map[uint64]*virtualHandle{}, refusals: map[uint32]string{},
	}
	l.results.work = l
	return l
}

func (l *searchLayer) Init(server *fuse.Server) {
	l.server = server
	l.mirror.Init(server)
}

// OnUnmount closes what the kernel had no chance to release.
func (l *searchLayer) OnUnmount() {
	l.mu.Lock()
	handles := slices.Collect(maps.Keys(l.opened))
	l.mu.Unlock()
	for _, id := range handles {
		l.closeVirtual(id)
	}
	l.mirror.OnUnmount()
}
