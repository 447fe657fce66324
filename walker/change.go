// Package walker knows what is on disk: it reaches into a source through a held
// descriptor, scans it, and tells what a user may open. It reports what it could
// not read, and never follows a symlink.
//
// Every path is relative to the source, with / between names and no . or .. in
// it. The empty path is the top of the source.
package walker

import "strings"

// Change says "look at this path". The other fields are hints: whoever acts on a
// Change compares with the disk, so one may come twice, late or out of order.
type Change struct {
	Path string
	// From is the path before a rename.
	From string
	// Inode, if not 0, is that of the entry, which may have other names.
	Inode uint64
	// Written says that the content may differ even if size and times do not.
	Written bool
	// Subtree says that anything below Path may have changed too.
	Subtree bool
}

// Join returns the path of a name, or of a path, below folder.
func Join(folder, name string) string {
	if folder == "" || name == "" {
		return folder + name
	}
	return folder + "/" + name
}

// Split returns the folder and the name of a path.
func Split(path string) (folder, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Below returns path relative to folder, if it is that folder or lies under it.
func Below(folder, path string) (string, bool) {
	if folder == "" {
		return path, true
	}
	rest, ok := strings.CutPrefix(path, folder)
	if !ok || rest == "" {
		return "", ok
	}
	return strings.CutPrefix(rest, "/")
}
