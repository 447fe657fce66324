package folders

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/sibling"
	"dowsefs/query"
	"dowsefs/walker"
)

func (e edit) rename(oldName, newName string, mayReplace bool) error {
	if e.shown(newName) == incompleteFile {
		return unix.EROFS
	}
	if made, isMade := e.madeFile(oldName); isMade {
		return e.renameMade(made, oldName, newName, mayReplace)
	}
	hit, isHit := e.listedHit(oldName)
	if !isHit {
		return unix.EROFS
	}
	return e.renameHit(hit, oldName, newName, mayReplace)
}

// destination is where a file goes that is given a name in a result.
type destination struct {
	// hit is the path of the hit that it is for, and isSure is set unless that is a guess.
	path, hit        string
	isSure, replaces bool
	// becomes is the hit whose place it takes, if it has a path.
	becomes binding
	// displaces is the made file that has the name so far, if it has a node.
	displaces madeFile
	// goesBack is set for a hit that takes the name which it was renamed from.
	goesBack bool
}

// destination returns where a made file goes under a new name.
func (e edit) destination(made madeFile, name string) (destination, error) {
	own := slices.Concat([]string{made.hit}, made.opened, e.used())
	b, isListed := e.listedHit(name)
	_, isVacant := e.vacancy(name, own)
	k, isKin := e.kin(name)
	isLock := isKin && k.role == sibling.Lock && (!isListed || b.path == k.path)
	if (isListed || isVacant) && !isLock {
		if made.node.Kind() != unix.S_IFREG || isListed && !slices.Contains(own, b.path) {
			return destination{}, unix.EROFS
		}
		to := destination{path: b.path, hit: b.path, isSure: true, replaces: isListed, becomes: b}
		if _, err := e.fileAt(b.path); isListed && err != nil {
			return destination{}, err
		}
		return to, nil
	}
	to := destination{path: beside(made.path, name), hit: made.hit}
	if isKin {
		isOwnSibling := slices.Contains(own, k.hit) && (isLock || e.isOldBackup(k))
		to = destination{path: k.path, hit: k.hit, isSure: true, replaces: isOwnSibling}
	}
	if other, isMade := e.madeFile(name); isMade {
		to.path, to.displaces = other.path, other
		to.replaces = to.replaces || other.maker == e.process()
	}
	return to, nil
}

func (e edit) renameMade(made madeFile, oldName, newName string, mayReplace bool) error {
	to, err := e.destination(made, newName)
	if err != nil {
		return err
	}
	to.replaces = to.replaces && mayReplace
	before := made
	made, err = e.deliver(made, to)
	e.dropMade(e.shown(oldName), before)
	if err != nil {
		e.remember(e.shown(oldName), made) // it may have come a part of the way
		return err
	}
	e.delivered(made, newName, to)
	return nil
}

// deliver returns the file as it is afterwards, also after an error.
func (e edit) deliver(made madeFile, to destination) (_ madeFile, err error) {
	target := mirror.Destination{Path: to.path, IsSure: to.isSure, Replaces: to.replaces}
	made.node, made.path, err = e.source.Deliver(made.node, made.path, target)
	return made, err
}

// delivered notes that a made file has arrived under a name.
func (e edit) delivered(made madeFile, name string, to destination) {
	if to.displaces.node != nil {
		e.layer.forgetMade(e.result, e.shown(name), to.displaces)
	}
	if to.becomes.path == "" {
		made.hit = to.hit
		e.remember(e.shown(name), made)
		return
	}
	e.layer.mirror.ReleaseMade(made.node)
	e.filled(name, to.becomes)
}

// filled notes that a new file is the hit of a name. If the caller has renamed the old one aside,
// that is now the caller's to remove or to put back.
func (e edit) filled(name string, b binding) {
	old := b.aside
	b.aside = nil
	e.bind(e.shown(name), b)
	if !old.isFresh() || old.by != e.process() {
		return
	}
	moved, isBound := e.bound(old.shown)
	if !isBound {
		return
	}
	// If it cannot be seen, it stays a hit, which nobody can remove.
	_ = e.source.LookAt(moved.path, func(entry *mirror.Entry) error {
		if entry.Key() == old.file {
			n := entry.Hold()
			e.remember(old.shown, madeFile{node: n, path: moved.path, hit: b.path, maker: old.by, wasHit: true})
		}
		return nil
	})
}

func (e edit) renameHit(hit binding, oldName, newName string, mayReplace bool) error {
	file, err := e.fileAt(hit.path)
	if err != nil {
		return err
	}
	to, err := e.hitDestination(hit, oldName, newName)
	if err != nil {
		return err
	}
	if err := e.source.Rename(hit.path, to.path, to.replaces && mayReplace); err != nil {
		return err
	}
	if to.displaces.node != nil {
		e.layer.forgetMade(e.result, e.shown(newName), to.displaces)
	}
	e.bind(e.shown(newName), binding{path: to.path, id: hit.id, kind: query.File, isGiven: true})
	if to.goesBack {
		hit.aside = nil // or the next file of the old name would pass for its heir, and it could be removed
	} else {
		hit.aside = &aside{shown: e.shown(newName), file: file, backup: e.backupOf(hit.path), by: e.process(), at: time.Now()}
	}
	e.bind(e.shown(oldName), hit)
	return nil
}

// hitDestination returns where a hit goes under a new name, which is always in its own folder.
func (e edit) hitDestination(hit binding, oldName, newName string) (destination, error) {
	b, isListed := e.listedHit(newName)
	if isListed {
		return destination{}, unix.EROFS
	}
	to := destination{path: beside(hit.path, newName)}
	k, isKin := kinOf(newName, namedHit{oldName, hit.path})
	to.goesBack = b.aside != nil && b.aside.shown == e.shown(oldName) && beside(b.path, "") == beside(hit.path, "")
	if to.goesBack {
		to.path = b.path
	} else if isKin {
		to.path = k.path
	}
	backup := e.backupOf(to.path)
	switch {
	case e.isOldBackup(k) && roleOf(hit.path) == sibling.Other:
		to.replaces = true
	case roleOf(to.path) != sibling.Other:
		return destination{}, unix.EROFS // as a lock or as another's backup, it could be removed or replaced
	case backup == mirror.InodeKey{} || to.path+"~" == hit.path || to.goesBack && backup == b.aside.backup:
	default:
		return destination{}, unix.EEXIST // a stranger would become its backup, and could be replaced
	}
	if other, isMade := e.madeFile(newName); isMade {
		isReplaceable := to.replaces || other.maker == e.process() || other.wasHit && other.hit == hit.path
		if !isReplaceable || other.path != to.path {
			return destination{}, unix.EEXIST
		}
		to.replaces, to.displaces = true, other
	}
	return to, nil
}

func roleOf(path string) sibling.Role {
	_, name := walker.Split(path)
	return sibling.RoleOf(name)
}

// backupOf returns the file that has the name of a path's backup, or the zero key.
func (e edit) backupOf(path string) mirror.InodeKey {
	file, _ := e.fileAt(path + "~")
	return file
}
