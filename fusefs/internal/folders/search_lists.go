package folders

import (
	"slices"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// listShape is a folder that holds a list of searches. Each user has their own, and changes it by
// making, renaming and removing folders.
type listShape interface {
	folderShape
	// searches returns a user's.
	searches(l *searchLayer, who fuse.Caller) ([]string, error)
	// resave replaces a search by another; "" stands for none.
	resave(l *searchLayer, who fuse.Caller, from, to string) error
}

// listSearches returns a folder for each of the caller's searches in a list.
func (l *searchLayer) listSearches(list listShape, who fuse.Caller) ([]fuse.DirEntry, error) {
	searches, err := list.searches(l, who)
	return entriesOf(syscall.S_IFDIR, searches...), err
}

// checkListed gives ENOENT unless the caller has a search in a list.
func (l *searchLayer) checkListed(list listShape, who fuse.Caller, text string) error {
	searches, err := list.searches(l, who)
	if err == nil && !slices.Contains(searches, text) {
		return syscall.ENOENT
	}
	return err
}
