package mirror

import (
	"cmp"
	"crypto/rand"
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
	return hits[max(0, slices.IndexFunc(hits, e.mayMakeBeside))]
}

func (e edit) mayMakeBeside(hit string) bool {
	return e.change(spareBeside(hit), func(_ fuse.InHeader, _ place, folderFD int) error {
		return e.layer.as(e.who, func() error { return unix.Faccessat2(folderFD, ".", unix.W_OK, unix.AT_EACCESS) })
	}) == nil
}

// beside returns the path of a name in the folder of another path.
func beside(path, name string) string {
	folder, _ := walker.Split(path)
	return walker.Join(folder, name)
}

func (e edit) create(request fuse.CreateIn, name string, out *fuse.CreateOut) error {
	defer out.SetEntryTimeout(0)
	if b, isVacant := e.vacancy(name, e.used()); isVacant {
		if err := e.createReal(request, b.path, out); err != nil {
			return err
		}
		e.filled(name, b)
		e.layer.noteUse(e.who, out.Fh)
		return nil
	}
	made, k, isGuess, err := e.plan(name)
	if err != nil {
		return err
	}
	rights := newMadeRights(&request, made.maker, isGuess)
	err = e.createReal(request, made.path, out)
	if errors.Is(err, unix.EEXIST) && request.Flags&unix.O_EXCL == 0 && e.isReachable(k) {
		return unix.ESTALE // it has come since the lookup, which the kernel then repeats
	}
	if err != nil {
		return err
	}
	made.node = e.layer.holdMade(out.NodeId, rights)
	e.keepMade(e.shown(name), made)
	return nil
}

func (e edit) symlink(target, name string, out *fuse.EntryOut) error {
	defer out.SetEntryTimeout(0)
	made, _, _, err := e.plan(name)
	if err != nil {
		return err
	}
	err = e.change(made.path, func(in fuse.InHeader, at place, _ int) error {
		return failure(e.layer.mirror.Symlink(nil, &in, target, at.name, out))
	})
	if err != nil {
		return err
	}
	made.node = e.layer.holdMade(out.NodeId, nil)
	e.keepMade(e.shown(name), made)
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
	made.path = spareBeside(made.hit)
	rights := newMadeRights(&request, made.maker, true)
	err := e.change(made.path, func(in fuse.InHeader, _ place, _ int) error {
		request.InHeader = in
		return failure(e.layer.mirror.Tmpfile(nil, &request, out))
	})
	if err != nil {
		return err
	}
	made.node = e.layer.holdMade(out.NodeId, rights)
	e.layer.inMaking.keepNameless(namelessFile{made, e.folder, e.result, out.Fh})
	return nil
}

// spareBeside returns a path that nothing has, for a file on its way to another.
func spareBeside(path string) string { return beside(path, ".dowsefs-"+rand.Text()) }

// link gives a nameless file its name. Any other link would bring a file into the result.
func (e edit) link(id uint64, name string, out *fuse.EntryOut) error {
	defer out.SetEntryTimeout(0)
	file, isNameless := e.layer.inMaking.nameless(id)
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
	if err := e.linkReal(made.node, made.path, out); err != nil {
		return err
	}
	to.replaces = false
	made, err = e.deliver(made, to)
	if err != nil {
		e.layer.Forget(out.NodeId, 1)
		return errors.Join(err, e.removeReal(made.path))
	}
	out.SetAttrTimeout(0) // its mode may have changed since
	e.layer.inMaking.dropNameless(id, file.handle)
	e.delivered(made, name, to)
	return nil
}
