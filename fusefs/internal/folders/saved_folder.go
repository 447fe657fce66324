package folders

import (
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
)

// listShape is a folder that holds a list of searches. Each user has their own, and changes it by
// making, renaming and removing folders.
type listShape interface {
	folderShape
	// resave replaces a search by another; "" stands for none.
	resave(l *searchLayer, who fuse.Caller, from, to string) error
}

// savedFolder is @saved.
type savedFolder struct{ plainFolder }

func (savedFolder) list(l *searchLayer, _ *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	saved, err := l.index.Saved(who.Uid)
	return entriesOf(syscall.S_IFDIR, saved...), err
}

func (savedFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	saved, err := l.index.Saved(who.Uid)
	switch {
	case err != nil:
		return err
	case !slices.Contains(saved, name):
		return syscall.ENOENT
	}
	return l.offerSearch(v, name, who, out)
}

// resave takes only what could be searched for under that name.
func (savedFolder) resave(l *searchLayer, who fuse.Caller, from, to string) error {
	if isReserved(to) {
		return syscall.EINVAL
	}
	if _, err := query.Parse(to, time.Now()); to != "" && err != nil {
		return l.refuse(who, to, err)
	}
	return l.index.Resave(who.Uid, from, to)
}
