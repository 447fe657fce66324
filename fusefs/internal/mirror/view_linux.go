package mirror

import (
	"errors"
	"os"
	"path"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// chooser returns the shape in which a hit is shown, or nil for the real file.
type chooser func(st *stat, folderFD int) shape

// offerHit answers a lookup with the entry at a path below the scope.
func (l *searchLayer) offerHit(
	v *virtual, name, hit string, who fuse.Caller, out *fuse.EntryOut, choose chooser,
) error {
	return l.withHit(v, hit, who, func(at place, folderFD int, st *stat) error {
		if s := choose(st, folderFD); s != nil {
			return l.offer(v, name, s, who, out)
		}
		l.enterHit(v, name, at, folderFD, st, out)
		return nil
	})
}

func (l *searchLayer) enterHit(v *virtual, name string, at place, folderFD int, st *stat, out *fuse.EntryOut) {
	n := l.entered(at, folderFD, st, out)
	if l.options.AllowOther {
		out.SetEntryTimeout(0)
	} else {
		l.noteHit(n, hitName{v.id, name})
	}
}

// lookAt visits the entry at a path below the scope, without a check that the caller may open it.
func (l *searchLayer) lookAt(v *virtual, hit string, who fuse.Caller, use entryUser) error {
	return l.goTo(v, hit, who, func(at place, folderFD int) error {
		st, err := statAt(folderFD, at.name)
		if err != nil {
			return err
		}
		return use(at, folderFD, &st)
	})
}

// goTo visits the place of a path below the scope, whether or not anything is there.
func (l *searchLayer) goTo(v *virtual, path string, who fuse.Caller, visit func(at place, folderFD int) error) error {
	scope, err := l.pathOf(v.scope)
	if err != nil {
		return err
	}
	if err := l.shares.await(who, walker.Join(scope, path)); err != nil {
		return err
	}
	descend := func() error { return l.descend(v.scope, path, visit) }
	if l.source.MountAt(walker.Join(scope, path)).Rights == walker.ByServer {
		return l.withRightsOf(who, descend) // see onBehalf
	}
	return descend()
}

// entryUser is given an entry, the open folder that holds it, and its attributes.
type entryUser func(at place, folderFD int, st *stat) error

// withHit visits the entry at a path below the scope, if the caller may open it.
func (l *searchLayer) withHit(v *virtual, hit string, who fuse.Caller, use entryUser) error {
	scope, err := l.pathOf(v.scope)
	if err != nil {
		return err
	}
	err = l.lookAt(v, hit, who, func(at place, folderFD int, st *stat) error {
		entry := entryKind{walker.Join(scope, hit), st.kind() == unix.S_IFDIR}
		if st.key().device == l.device {
			return unix.EACCES
		}
		if err := l.verdict(who, scope, entry); err != nil {
			return err
		}
		return use(at, folderFD, st)
	})
	switch v.shape.(type) {
	case resultFolder, partsResult:
		if walker.Gone(err) {
			l.index.Changed(walker.Change{Path: walker.Join(scope, hit)})
		}
	}
	if walker.Gone(err) || errors.Is(err, unix.EACCES) {
		return unix.ENOENT
	}
	return err
}

// isOwner reports whether the source's own refusals are enough for a caller.
func (l *searchLayer) isOwner(who fuse.Caller) bool { return who.Uid == 0 || who.Uid == l.self.UID }

// symlink is a link in a virtual folder.
type symlink struct {
	target   string
	modified unix.StatxTimestamp
}

// linkTo returns a link from inside folder to a hit's place in the mount.
func linkTo(folder *virtual, hit string, st *stat) symlink {
	return symlink{target: strings.Repeat("../", folder.depth) + hit, modified: st.Mtime}
}

func (s symlink) attr(_ *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(unix.S_IFLNK|0o777, len(s.target), time.Unix(s.modified.Sec, int64(s.modified.Nsec)), who), nil
}

// hitFolder is a folder that matched, or one below it, with all that it holds.
// Through a symlink instead, rm -r result/*/ would empty the real one.
type hitFolder struct{ top, path string }

func (f hitFolder) attr(l *searchLayer, v *virtual, who fuse.Caller) (attr fuse.Attr, err error) {
	err = l.lookAt(v, f.path, who, func(_ place, _ int, st *stat) error {
		if st.kind() != unix.S_IFDIR {
			return unix.ESTALE
		}
		attr = st.attr(v.scope.volume)
		return nil
	})
	attr.Nlink = 1
	if who.Uid != 0 && l.options.AllowOther {
		attr.Uid, attr.Mode = who.Uid, attr.Mode|unix.S_IRWXU // see madeUpAttr
	}
	return attr, err
}

func (f hitFolder) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	scope, err := l.pathOf(v.scope)
	if err != nil {
		return nil, err
	}
	path := walker.Join(scope, f.path)
	if err := l.shares.await(who, path); err != nil {
		return nil, err
	}
	if err := l.verdict(who, scope, entryKind{path, true}); err != nil {
		return nil, err
	}
	var all []fuse.DirEntry
	err = l.as(who, func() (err error) {
		all, err = l.realEntries(v, path)
		return err
	})
	children := make([]entryKind, len(all))
	for i, e := range all {
		children[i] = entryKind{walker.Join(path, e.Name), e.Mode == unix.S_IFDIR}
	}
	var entries []fuse.DirEntry
	for i, verdict := range l.verdicts(who, scope, children...) {
		if verdict == nil {
			entries = append(entries, all[i])
		} else if !errors.Is(verdict, unix.EACCES) {
			return nil, verdict
		}
	}
	return entries, err
}

// realEntries lists a folder of the source for a folder hit.
func (l *searchLayer) realEntries(v *virtual, path string) (entries []fuse.DirEntry, _ error) {
	fd, err := l.source.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	for _, name := range names {
		st, err := l.shares.statEntry(fd, name)
		if walker.Gone(err) || st.key().device == l.device {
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

func (f hitFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	child := walker.Join(f.path, name)
	return l.offerHit(v, name, child, who, out, func(st *stat, folderFD int) shape {
		switch st.kind() {
		case unix.S_IFDIR:
			return hitFolder{top: f.top, path: child}
		case unix.S_IFLNK:
			// A link that means the same from here keeps its text, so that a copy of
			// the folder is a true one.
			target, err := readlinkAt(folderFD, name)
			_, inside := walker.Below(f.top, path.Join(f.path, string(target)))
			if err == nil && (inside || path.IsAbs(string(target))) {
				return symlink{target: string(target), modified: st.Mtime}
			}
			return linkTo(v, child, st)
		}
		return nil
	})
}
