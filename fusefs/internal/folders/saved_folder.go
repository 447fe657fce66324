package folders

import (
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
)

// savedFolder is @saved.
type savedFolder struct{ plainFolder }

func (savedFolder) searches(l *searchLayer, who fuse.Caller) ([]string, error) {
	return l.index.Saved(who.Uid)
}

func (f savedFolder) list(l *searchLayer, _ *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	return l.listSearches(f, who)
}

func (f savedFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	if err := l.checkListed(f, who, name); err != nil {
		return err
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
