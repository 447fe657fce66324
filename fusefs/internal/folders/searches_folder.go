package folders

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/page"
	"dowsefs/query"
)

// searchesKeeper is an [Index] that keeps a second list of searches, as it does the saved ones.
type searchesKeeper interface {
	FolderSearches(uid uint32) ([]string, error)
	ReplaceFolderSearch(uid uint32, from, to string) error
}

const forgetFolder = "@forget"

// searchesFolder is the one that [Options].SearchesFolder names. It is made for file managers, which
// show no error's cause, and delete a folder only by deleting what it holds.
type searchesFolder struct{ plainFolder }

func (l *searchLayer) keeper() searchesKeeper {
	return l.index.(searchesKeeper) // which New has checked
}

func (searchesFolder) searches(l *searchLayer, who fuse.Caller) ([]string, error) {
	return l.keeper().FolderSearches(who.Uid)
}

func (f searchesFolder) list(l *searchLayer, _ *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	files := entriesOf(syscall.S_IFREG, helpFile, page.Start)
	searches, err := l.listSearches(f, who)
	return slices.Concat(files, entriesOf(syscall.S_IFDIR, forgetFolder), searches), err
}

func (f searchesFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	switch name {
	case helpFile:
		return l.offerText(v, name, l.options.SearchesHelp, who, out)
	case page.Start:
		return l.offerStartPage(v, who, out)
	case page.Folder:
		return l.offer(v, name, pagesFolder{}, who, out)
	case forgetFolder:
		return l.offer(v, name, forgetter{}, who, out)
	}
	if err := l.checkListed(f, who, name); err != nil {
		return err
	}
	folder := resultFolder{text: name, explains: true, isLoose: true}
	if q, err := query.Parse(name, time.Now()); err == nil {
		folder.view, folder.timely = q.View, q.Timely
	}
	return l.offer(v, name, folder.shape(), who, out)
}

func (searchesFolder) resave(l *searchLayer, who fuse.Caller, from, to string) error {
	isFixed := func(name string) bool {
		return slices.Contains([]string{helpFile, page.Start, page.Folder, forgetFolder}, name)
	}
	switch {
	case isFixed(from) || isFixed(to):
		return syscall.EROFS
	case len(to) > longestName:
		return syscall.ENAMETOOLONG
	}
	return l.keeper().ReplaceFolderSearch(who.Uid, from, to)
}

// forgetter is @forget, into which a search is moved to forget it.
type forgetter struct{ emptyFolder }

// explanation returns the text of the one file in a search that was refused or has failed.
func explanation(text string, err error) (_ string, isRefusal bool) {
	r, isRefusal := errors.AsType[refusal](err)
	if !isRefusal {
		return "", false
	}
	mistake, isMistake := errors.AsType[*query.Error](r.reason)
	if !isMistake {
		return fmt.Sprintf("The search %q has failed:\n\n    %v.\n\nYour files are not affected. "+
			"Try again in a moment, and if it still fails, tell whoever looks after this share.\n", text, r.reason), true
	}
	place := ""
	if mistake.Column > 0 {
		place = fmt.Sprintf("At character %d, %q: ", mistake.Column, mistake.Term)
	}
	return fmt.Sprintf("The search %q cannot be run as it is written.\n\n    %s%s.\n\n"+
		"Rename this folder to mend the search, or move it into %s. The file %s beside it has examples.\n",
		text, place, mistake.Reason, forgetFolder, helpFile), true
}
