package mirror

import (
	"cmp"
	"errors"
	"iter"
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// View is one caller's way to what lies below a real folder, its scope. All paths are relative to that.
// The kernel has checked no rights on this way, so each method says what it checks. All changes check
// the way to their folder, and that folder's modes.
type View struct {
	m     *Mirror
	who   fuse.Caller
	scope *Node
}

// View returns one that is good for the length of a request.
func (m *Mirror) View(who fuse.Caller, scope *Node) View { return View{m, who, scope} }

// Hit is a path in a view, and what it is taken for.
type Hit struct {
	Path     string
	IsFolder bool
}

func (h Hit) in(scope string) entryKind { return entryKind{walker.Join(scope, h.Path), h.IsFolder} }

// goTo visits the place of a path, whether or not anything is there.
func (v View) goTo(path string, visit func(at place, folderFD int) error) error {
	scope, err := v.m.PathOf(v.scope)
	if err != nil {
		return err
	}
	inSource := walker.Join(scope, path)
	if err := v.m.shares.await(v.who, inSource); err != nil {
		return err
	}
	descend := func() error { return v.m.descend(v.scope, path, visit) }
	if v.m.source.MountAt(inSource).Rights == walker.ByServer {
		return v.m.withRightsOf(v.who, descend) // see onBehalf
	}
	return descend()
}

// LookAt visits the entry at a path, without a check that the caller may open it.
func (v View) LookAt(path string, use func(*Entry) error) error {
	return v.goTo(path, func(at place, folderFD int) error {
		st, err := statAt(folderFD, at.name)
		if err != nil {
			return err
		}
		return use(&Entry{v.m, at, folderFD, st})
	})
}

// LookAtHit is LookAt, but gives EACCES unless the caller may open the entry.
func (v View) LookAtHit(path string, use func(*Entry) error) error {
	scope, err := v.m.PathOf(v.scope)
	if err != nil {
		return err
	}
	return v.LookAt(path, func(e *Entry) error {
		if e.Key().device == v.m.device {
			return unix.EACCES
		}
		hit := Hit{path, e.Kind() == unix.S_IFDIR}
		if err := v.m.verdict(v.who, scope, hit.in(scope)); err != nil {
			return err
		}
		return use(e)
	})
}

// LookUp answers a lookup with the very file or symlink at a path, also one that the caller may not
// read, if they may list its folder. The kernel does not keep the name.
func (v View) LookUp(path string, out *fuse.EntryOut) error {
	if err := v.checkWay(path); err != nil {
		return err
	}
	return v.LookAt(path, func(e *Entry) error {
		if e.Kind() != unix.S_IFREG && e.Kind() != unix.S_IFLNK {
			return unix.ENOENT
		}
		v.m.entered(e.at, e.folderFD, &e.st, out)
		out.SetEntryTimeout(0)
		return nil
	})
}

// IsPlanted reports whether an entry is another user's, in a sticky folder that anybody may write to. The
// kernel keeps a program from saving into such a file or through such a link, but only by its real path.
func (v View) IsPlanted(path string) (isPlanted bool) {
	const open = unix.S_ISVTX | unix.S_IWOTH
	_ = v.LookAt(path, func(e *Entry) error { // what cannot be looked at cannot be looked up
		folder, err := statAt(e.folderFD, "")
		isAnothers := e.st.Uid != v.who.Uid && e.st.Uid != folder.Uid
		isPlanted = err != nil || folder.Mode&open == open && isAnothers
		return err
	})
	return isPlanted
}

// OpenContent opens a regular file for reading, with the caller's rights.
func (v View) OpenContent(path string) (file *os.File, err error) {
	scope, err := v.m.PathOf(v.scope)
	if err != nil {
		return nil, err
	}
	err = v.m.as(v.who, func() (err error) {
		file, _, err = v.m.source.OpenContent(walker.Join(scope, path))
		return err
	})
	return file, err
}

// MayOpenAll reports whether the caller may open each of some hits. It is false also if a share that
// hangs cannot vouch for one.
func (v View) MayOpenAll(hits iter.Seq[Hit]) bool {
	scope, err := v.m.PathOf(v.scope)
	if err != nil || v.m.IsOwner(v.who) {
		return err == nil
	}
	var entries []entryKind
	for hit := range hits {
		entry := hit.in(scope)
		if !v.m.shares.answers(entry.path) {
			return false
		}
		entries = append(entries, entry)
	}
	return cmp.Or(v.m.verdicts(v.who, scope, entries...)...) == nil
}

// MayHang reports whether a path lies on a share, or the scope has lost its own.
func (v View) MayHang(path string) bool {
	scope, err := v.m.PathOf(v.scope)
	return err != nil || v.m.isOnShare(walker.Join(scope, path))
}

// Answers reports whether a path can be asked about. Of a share that has long hung, it says so at once.
func (v View) Answers(path string) bool {
	scope, _ := v.m.PathOf(v.scope) // without one, the next call fails at once
	return v.m.shares.answers(walker.Join(scope, path))
}

// List returns those entries of a folder that the caller may open.
func (v View) List(folder string) ([]fuse.DirEntry, error) {
	scope, err := v.m.PathOf(v.scope)
	if err != nil {
		return nil, err
	}
	path := walker.Join(scope, folder)
	if err := v.m.shares.await(v.who, path); err != nil {
		return nil, err
	}
	if err := v.m.verdict(v.who, scope, entryKind{path, true}); err != nil {
		return nil, err
	}
	var all []fuse.DirEntry
	err = v.m.as(v.who, func() (err error) {
		all, err = v.realEntries(path)
		return err
	})
	children := make([]entryKind, len(all))
	for i, e := range all {
		children[i] = entryKind{walker.Join(path, e.Name), e.Mode == unix.S_IFDIR}
	}
	var entries []fuse.DirEntry
	for i, verdict := range v.m.verdicts(v.who, scope, children...) {
		if verdict == nil {
			entries = append(entries, all[i])
		} else if !errors.Is(verdict, unix.EACCES) {
			return nil, verdict
		}
	}
	return entries, err
}

// realEntries lists a folder of the source.
func (v View) realEntries(path string) (entries []fuse.DirEntry, _ error) {
	fd, err := v.m.source.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	for _, name := range names {
		st, err := v.m.shares.statEntry(fd, name)
		if walker.Gone(err) || st.key().device == v.m.device {
			continue
		}
		entry := fuse.DirEntry{Name: name, Mode: st.kind()}
		if st.kind() != unix.S_IFDIR && st.kind() != unix.S_IFLNK {
			entry.Ino = v.scope.volume.number(st.Ino)
		}
		entries = append(entries, entry)
	}
	return entries, err
}
