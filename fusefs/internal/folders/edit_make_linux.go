package folders

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// plan returns the made file that a name would stand for, without its node. Its hit is a guess if the
// name is built on none.
func (e edit) plan(name string) (made madeFile, k kin, isGuess bool, _ error) {
	made = madeFile{maker: e.process(), opened: e.used()}
	k, isKin := e.kin(name)
	if isKin {
		made.hit, made.path = k.hit, k.path
		return made, k, false, nil
	}
	made.hit = e.guess(made.opened...)
	if made.hit == "" || e.shown(name) == incompleteFile {
		return madeFile{}, kin{}, false, unix.EROFS
	}
	made.path = beside(made.hit, name)
	return made, kin{}, true, nil
}

// guess returns the first hit among some paths beside which the caller may make a file. Failing
// that it returns the first, whose folder will say why not, or "".
func (e edit) guess(paths ...string) string {
	hits := e.hitsAmong(paths...)
	if len(hits) < 2 {
		return cmp.Or(hits...)
	}
	return hits[max(0, slices.IndexFunc(hits, e.source.MayMakeBeside))]
}

// beside returns the path of a name in the folder of another path.
func beside(path, name string) string {
	folder, _ := walker.Split(path)
	return walker.Join(folder, name)
}

func (e edit) create(request fuse.CreateIn, name string, out *fuse.CreateOut) error {
	defer out.SetEntryTimeout(0)
	if b, isVacant := e.vacancy(name, e.used()); isVacant {
		if err := e.source.Create(request, b.path, out); err != nil {
			return err
		}
		e.filled(name, b)
		e.layer.noteUse(e.who, out.NodeId, request.Flags, out.Fh)
		return nil
	}
	made, k, isGuess, err := e.plan(name)
	if err != nil {
		return err
	}
	made.node, err = e.source.CreateMade(request, made.path, isGuess, out)
	if errors.Is(err, unix.EEXIST) && request.Flags&unix.O_EXCL == 0 && e.isReachable(k) {
		return unix.ESTALE // it has come since the lookup, which the kernel then repeats
	}
	if err != nil {
		return err
	}
	e.remember(e.shown(name), made)
	return nil
}

func (e edit) symlink(target, name string, out *fuse.EntryOut) error {
	defer out.SetEntryTimeout(0)
	made, _, _, err := e.plan(name)
	if err != nil {
		return err
	}
	made.node, err = e.source.Symlink(target, made.path, out)
	if err != nil {
		return err
	}
	e.remember(e.shown(name), made)
	return nil
}

// createNameless is for O_TMPFILE. Qt only looks at a document before it saves so, and the name that
// the file is given later tells where it belongs.
func (e edit) createNameless(request fuse.CreateIn, out *fuse.CreateOut) error {
	made := madeFile{maker: e.process(), opened: e.used()}
	made.hit = e.guess(append([]string{e.lookedUpBy(made.maker)}, made.opened...)...)
	if made.hit == "" {
		return unix.EROFS
	}
	var err error
	made.node, made.path, err = e.source.CreateNameless(request, made.hit, out)
	if err != nil {
		return err
	}
	e.layer.nameless.keep(namelessFile{made, e.folder, e.result, out.Fh})
	return nil
}

// link gives a nameless file its name. Any other link would bring a file into the result.
func (e edit) link(id uint64, name string, out *fuse.EntryOut) error {
	defer out.SetEntryTimeout(0)
	file, isNameless := e.layer.nameless.get(id)
	if !isNameless || file.folder != e.folder || file.result != e.result {
		return unix.EROFS
	}
	made := file.madeFile
	to, err := e.destination(made, name)
	switch {
	case err != nil:
		return err
	case !to.isSure && len(e.hitsAmong(made.opened...)) == 0:
		return unix.EROFS
	}
	if err := e.source.Link(made.node, made.path, out); err != nil {
		return err
	}
	to.replaces = false
	made, err = e.deliver(made, to)
	if err != nil {
		e.layer.mirror.Forget(out.NodeId, 1)
		return errors.Join(err, e.source.Remove(made.path))
	}
	out.SetAttrTimeout(0) // its mode may have changed since
	e.layer.nameless.drop(id, file.handle)
	e.delivered(made, name, to)
	return nil
}
