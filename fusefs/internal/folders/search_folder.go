package folders

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/page"
	"dowsefs/query"
)

const (
	helpFile       = "@help.txt"
	statusFile     = "@status.txt"
	errorFile      = "@error.txt"
	problemsFile   = "@problems.txt"
	incompleteFile = "@incomplete.txt"
)

var searchFolderFolders = map[string]shape{
	"@duplicates": groupFolder{}, page.Folder: pagesFolder{}, "@saved": savedFolder{}, "@tags": groupFolder{ofTags: true},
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
func (searchFolder) list(*searchLayer, *virtual, fuse.Caller) ([]fuse.DirEntry, error) {
	files := entriesOf(syscall.S_IFREG, errorFile, helpFile, problemsFile, page.Start, statusFile)
	return append(files, entriesOf(syscall.S_IFDIR, slices.Sorted(maps.Keys(searchFolderFolders))...)...), nil
}

func entriesOf(kind uint32, names ...string) (entries []fuse.DirEntry) {
	for _, name := range names {
		entries = append(entries, fuse.DirEntry{Name: name, Mode: kind})
	}
	return entries
}

func (searchFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	switch name {
	case helpFile:
		return l.offerText(v, name, l.options.Help, who, out)
	case errorFile:
		return l.offerText(v, name, l.lastRefusal(who), who, out)
	case statusFile:
		write := func() (string, error) { return l.index.StatusText(l.mirror.Searcher(who)), nil }
		return l.offerDraft(v, name, who, out, write)
	case problemsFile:
		return l.offerDraft(v, name, who, out, func() (string, error) { return l.problemsText(v, who) })
	case page.Start:
		return l.offerStartPage(v, who, out)
	case page.Parts:
		return l.offer(v, name, partLinks{}, who, out)
	}
	if folder := searchFolderFolders[name]; folder != nil {
		return l.offer(v, name, folder, who, out)
	}
	if isReserved(name) {
		return syscall.ENOENT
	}
	out.SetEntryTimeout(mirror.CacheTime)
	return l.offerSearch(v, name, who, out)
}

func (l *searchLayer) problemsText(v *virtual, who fuse.Caller) (string, error) {
	scope, err := l.mirror.PathOf(v.scope)
	if err != nil {
		return "", err
	}
	text, err := l.index.ProblemsText(l.mirror.Searcher(who), scope)
	if err != nil {
		return "", syscall.EIO
	}
	return text, nil
}

func (l *searchLayer) offerSearch(v *virtual, text string, who fuse.Caller, out *fuse.EntryOut) error {
	q, err := query.Parse(text, time.Now())
	if err != nil {
		return l.refuse(who, text, err)
	}
	return l.offer(v, text, resultFolder{text: text, view: q.View, timely: q.Timely}.shape(), who, out)
}

// isReserved knows the names in the search folder that are no searches.
func isReserved(name string) bool {
	return strings.HasPrefix(name, "@") && !isDomain(name) || isProbe(name)
}

// domain starts a query such as @example.org, and ownFile the name of one of ours or of its backup.
var (
	domain  = regexp.MustCompile(`^@[\pL\pN-]+(\.[\pL\pN-]+)+( |$)`)
	ownFile = regexp.MustCompile(`(?i)^@\w+\.(txt|html|csv)\b`)
)

func isDomain(name string) bool { return domain.MatchString(name) && !ownFile.MatchString(name) }

// isProbe knows the names that programs try in every folder that they come upon.
func isProbe(name string) bool {
	return strings.HasPrefix(name, ".") || slices.ContainsFunc([]string{"desktop.ini", "Thumbs.db", "autorun.inf"},
		func(probe string) bool { return strings.EqualFold(name, probe) })
}

// refusal is the error of a search that was refused or has failed.
type refusal struct{ reason error }

func (r refusal) Error() string { return r.reason.Error() }

// Unwrap returns the error number that a program gets.
func (r refusal) Unwrap() error {
	if _, isMistake := errors.AsType[*query.Error](r.reason); isMistake {
		return syscall.EINVAL
	}
	return syscall.EIO
}

// refuse keeps the reason why a search failed, for which an error number has no room.
func (l *searchLayer) refuse(who fuse.Caller, text string, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals[who.Uid] = fmt.Sprintf("%q\n%v\n", text, err)
	return refusal{err}
}

func (l *searchLayer) lastRefusal(who fuse.Caller) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refusals[who.Uid]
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
