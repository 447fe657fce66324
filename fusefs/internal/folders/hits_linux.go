package folders

import (
	"errors"
	"path"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/walker"
)

// chooser returns the shape in which a hit is shown, or nil for the real file.
type chooser func(*mirror.Entry) shape

// source returns a caller's view of the real folder that a node lies in.
func (l *searchLayer) source(v *virtual, who fuse.Caller) mirror.View {
	return l.mirror.View(who, v.scope)
}

// offerHit answers a lookup with the entry at a path below the scope.
func (l *searchLayer) offerHit(
	v *virtual, name, hit string, who fuse.Caller, out *fuse.EntryOut, choose chooser,
) error {
	return l.withHit(v, hit, who, func(entry *mirror.Entry) error {
		if s := choose(entry); s != nil {
			return l.offer(v, name, s, who, out)
		}
		entry.OfferAs(v.id, name, out)
		return nil
	})
}

// withHit visits the entry at a path below the scope, if the caller may open it.
func (l *searchLayer) withHit(v *virtual, hit string, who fuse.Caller, use func(*mirror.Entry) error) error {
	err := l.source(v, who).LookAtHit(hit, use)
	if walker.Gone(err) {
		l.reportMissing(v, hit)
	}
	return hideRefusal(err)
}

// reportMissing has the index look at a path, if a search has listed it.
func (l *searchLayer) reportMissing(v *virtual, hit string) {
	switch v.shape.(type) {
	case resultFolder, partsResult:
		if scope, err := l.mirror.PathOf(v.scope); err == nil {
			l.index.Changed(walker.Change{Path: walker.Join(scope, hit)})
		}
	}
}

// hideRefusal gives ENOENT alike for what is gone and for what the caller may not know of.
func hideRefusal(err error) error {
	if walker.Gone(err) || errors.Is(err, unix.EACCES) {
		return unix.ENOENT
	}
	return err
}

// symlink is a link in a virtual folder.
type symlink struct {
	target   string
	modified time.Time
}

// linkTo returns a link from inside folder to a hit's place in the mount.
func linkTo(folder *virtual, hit string, entry *mirror.Entry) symlink {
	return symlink{target: strings.Repeat("../", folder.depth) + hit, modified: entry.Modified()}
}

func (s symlink) attr(_ *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(unix.S_IFLNK|0o777, len(s.target), s.modified, who), nil
}

// hitFolder is a folder that matched, or one below it, with all that it holds.
// Through a symlink instead, rm -r result/*/ would empty the real one.
type hitFolder struct{ top, path string }

func (f hitFolder) attr(l *searchLayer, v *virtual, who fuse.Caller) (attr fuse.Attr, err error) {
	err = l.source(v, who).LookAt(f.path, func(entry *mirror.Entry) error {
		if entry.Kind() != unix.S_IFDIR {
			return unix.ESTALE
		}
		attr = entry.Attr()
		return nil
	})
	attr.Nlink = 1
	if who.Uid != 0 && l.options.AllowOther {
		attr.Uid, attr.Mode = who.Uid, attr.Mode|unix.S_IRWXU // see madeUpAttr
	}
	return attr, err
}

func (f hitFolder) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	return l.source(v, who).List(f.path)
}

func (f hitFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	child := walker.Join(f.path, name)
	return l.offerHit(v, name, child, who, out, func(entry *mirror.Entry) shape {
		switch entry.Kind() {
		case unix.S_IFDIR:
			return hitFolder{top: f.top, path: child}
		case unix.S_IFLNK:
			// A link that means the same from here keeps its text, so that a copy of
			// the folder is a true one.
			target, err := entry.Readlink()
			_, inside := walker.Below(f.top, path.Join(f.path, target))
			if err == nil && (inside || path.IsAbs(target)) {
				return symlink{target: target, modified: entry.Modified()}
			}
			return linkTo(v, child, entry)
		}
		return nil
	})
}
