package fusefs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
)

var searchFolderFiles = []string{errorFile, helpFile, problemsFile, statusFile}

var searchFolderFolders = map[string]shape{
	"@duplicates": groupFolder{}, "@saved": savedFolder{}, "@tags": groupFolder{ofTags: true},
}

// searchFolder is .search.
type searchFolder struct{ plainFolder }

// plainFolder has the attributes of a folder that is no more than its listing.
type plainFolder struct{}

//nolint:unparam // shape asks for the error
func (plainFolder) attr(l *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(folderMode, 0, l.lastChange(), who), nil
}

//nolint:unparam // folderShape asks for the error
func (searchFolder) list(*searchLayer, *virtual, fuse.Caller) (entries []fuse.DirEntry, _ error) {
	for _, name := range searchFolderFiles {
		entries = append(entries, fuse.DirEntry{Name: name, Mode: syscall.S_IFREG})
	}
	for _, name := range slices.Sorted(maps.Keys(searchFolderFolders)) {
		entries = append(entries, fuse.DirEntry{Name: name, Mode: syscall.S_IFDIR})
	}
	return entries, nil
}

func (searchFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	if slices.Contains(searchFolderFiles, name) {
		return l.offer(v, name, textFile{uid: who.Uid}, who, out)
	}
	if folder := searchFolderFolders[name]; folder != nil {
		return l.offer(v, name, folder, who, out)
	}
	if strings.HasPrefix(name, "@") || isProbe(name) {
		return syscall.ENOENT
	}
	out.SetEntryTimeout(cacheTime)
	return l.offerSearch(v, name, who, out)
}

func (l *searchLayer) offerSearch(v *virtual, text string, who fuse.Caller, out *fuse.EntryOut) error {
	q, err := query.Parse(text, time.Now())
	if err != nil {
		return l.refuse(who, text, err)
	}
	return l.offer(v, text, resultFolder{text: text, view: q.View, timely: q.Timely}, who, out)
}

// isProbe knows the names that programs try in every folder that they come upon.
func isProbe(name string) bool {
	return strings.HasPrefix(name, ".") || slices.ContainsFunc([]string{"desktop.ini", "Thumbs.db", "autorun.inf"},
		func(probe string) bool { return strings.EqualFold(name, probe) })
}

// refuse keeps the reason why a search failed, for which an error number has no room.
func (l *searchLayer) refuse(who fuse.Caller, text string, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals[who.Uid] = fmt.Sprintf("%q\n%v\n", text, err)
	if _, ok := errors.AsType[*query.Error](err); !ok {
		return syscall.EIO
	}
	return syscall.EINVAL
}

// emptyFolder stands for the mountpoint where it lies inside the source.
type emptyFolder struct{}

func (emptyFolder) attr(l *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(folderMode, 0, l.mounted, who), nil
}

func (emptyFolder) list(*searchLayer, *virtual, fuse.Caller) ([]fuse.DirEntry, error) {
	return nil, nil
}

func (emptyFolder) lookup(*searchLayer, *virtual, fuse.Caller, string, *fuse.EntryOut) error {
	return syscall.ENOENT
}
