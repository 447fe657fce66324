package fusefs

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
)

// savedFolder is @saved, the one virtual folder that can be changed. What it holds
// depends on who asks.
type savedFolder struct{ plainFolder }

func (savedFolder) list(l *searchLayer, _ *virtual, who fuse.Caller) (entries []fuse.DirEntry, _ error) {
	saved, err := l.index.Saved(who.Uid)
	for _, text := range saved {
		entries = append(entries, fuse.DirEntry{Name: text, Mode: syscall.S_IFDIR})
	}
	return entries, err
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

func (l *searchLayer) isSaved(folder uint64) bool {
	return isVirtual(folder) && l.virtual(folder).shape == savedFolder{}
}

// resave takes only what could be searched for under that name.
func (l *searchLayer) resave(who fuse.Caller, from, to string) fuse.Status {
	if strings.HasPrefix(to, "@") || isProbe(to) {
		return fuse.EINVAL
	}
	if _, err := query.Parse(to, time.Now()); to != "" && err != nil {
		return status(l.refuse(who, to, err))
	}
	err := l.index.Resave(who.Uid, from, to)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advanceStamp()
	return status(err)
}
