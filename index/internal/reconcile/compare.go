package reconcile

import (
	"cmp"
	"errors"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// facts are what the source has said about one path.
type facts struct {
	walker.Change
	walker.Sighting
	// elsewhere has sightings of the paths from which its object may have come.
	elsewhere map[string]walker.Sighting
	// strangeness says why a share that is in doubt is not the known one, once isExamined is set.
	strangeness error
	isExamined  bool
	// isTold is set if the mount or the watcher has named the path.
	isTold bool
}

// question is what a comparison needs before it can give a finding.
type question struct {
	topic topic
	path  string
	// top is how the share at path was seen.
	top walker.Stat
	err error
}

type topic uint8

const (
	answered topic = iota
	// askFolder: the path was not seen in the folder that the tree has, so nothing is proved.
	askFolder
	// askShare: the folder gave an error for the path.
	askShare
	askElsewhere
	// askIfFamiliar: only its entries can tell whether the top of a share is the known one. That is the
	// path itself, or the folder from which it is gone.
	askIfFamiliar
)

// isForTheSource reports whether the comparison can go on once the source has answered.
func (q question) isForTheSource() bool {
	return q.topic == askElsewhere || q.topic == askIfFamiliar
}

// compare sets the facts about a path against the tree. It changes nothing and asks nobody. The
// folder is the tree's entry for that of the path, and 0 for the top.
func compare(v *model.View, folder tree.ID, f facts) (model.Finding, question) {
	finding := model.Finding{Change: f.Change, Seen: f.Entry, Folder: folder, Entry: tree.Root}
	if f.Path != "" {
		if !wasMadeIn(v, folder, f.Sighting) {
			return finding, question{topic: askFolder, err: f.FolderErr}
		}
		finding.Entry = v.Child(folder, f.Name)
	}
	switch {
	// A drive's mountpoint is often removed with it.
	case f.Skipped == "" && f.Err != nil && (f.Path == "" || v.IsShare(finding.Entry)):
		finding.Verdict, finding.Absence = model.Absent, f.Err
	case f.strangeness != nil && f.Err != nil:
		return finding, question{topic: askShare, err: f.strangeness}
	case walker.Gone(f.Err) && !f.isTold && !f.isExamined && looksAlikeWhenEmpty(v, folder):
		share, _ := walker.Split(f.Path)
		return finding, question{topic: askIfFamiliar, path: share, top: f.Folder}
	case f.Skipped != "" || walker.Gone(f.Err):
		finding.Verdict = model.Removed
	case f.Err != nil:
		return finding, question{topic: askShare, err: f.Err}
	default:
		return compareObject(v, finding, f)
	}
	return finding, question{}
}

// looksAlikeWhenEmpty reports whether a folder is the top of a share that is known only by its address.
// A server that has not mounted its disk serves an empty folder there, and nothing else tells that
// from the removal of all files. For a share of a few files, the removal is the likelier.
func looksAlikeWhenEmpty(v *model.View, folder tree.ID) bool {
	const topOfFUSE, few = 1, 10
	return v.IsShare(folder) && v.Get(folder).Inode <= topOfFUSE && v.Totals(folder).Files > few
}

// wasMadeIn reports whether a sighting was made in the folder that the tree has. Only then does it
// prove that a name is there, or is not.
func wasMadeIn(v *model.View, folder tree.ID, seen walker.Sighting) bool {
	return folder != 0 && seen.FolderErr == nil && model.SameObject(v.Get(folder), seen.Folder)
}

func compareObject(v *model.View, finding model.Finding, f facts) (model.Finding, question) {
	id := finding.Entry
	absence := absence(v, id, f.Stat, f.isTold)
	if errors.Is(absence, errInDoubt) && f.isExamined {
		absence = f.strangeness
	}
	switch {
	case errors.Is(absence, errInDoubt):
		return finding, question{topic: askIfFamiliar, path: f.Path, top: f.Stat}
	case absence != nil:
		finding.Verdict, finding.Absence = model.Absent, absence
		return finding, question{}
	case id == tree.Root || id != 0 && model.SameObject(v.Get(id), f.Stat):
		finding.Verdict = model.Same
		return finding, question{}
	}
	origin, open := findOrigin(v, finding.Folder, f)
	switch {
	case origin != 0:
		finding.Verdict, finding.Origin = model.Moved, origin
	case f.Stat.IsFolder() && v.Kind(id) == query.Folder:
		// Some file systems make up new inode numbers at each mount. A scan sorts the entries out.
		finding.Verdict = model.Same
	default:
		finding.Verdict = model.Added
	}
	return finding, open
}

var (
	errUnmounted = errors.New("its file system is not mounted")
	errReplaced  = errors.New("another file system is mounted there")
	errEmptied   = errors.New("an empty folder is in its place")
	errStrange   = errors.New("what is in its place has none of its files")
	errInDoubt   = errors.New("only its entries can tell")
)

// absence tells whether what is at the path of a share is something else. A share that the mount or
// the watcher has told of may be empty, since its files are being removed on this machine.
func absence(v *model.View, id tree.ID, st walker.Stat, isTold bool) error {
	if !v.IsShare(id) {
		return nil
	}
	e := v.Get(id)
	isSame := isSameTop(e, st)
	switch {
	case isSame && !isTold && looksAlikeWhenEmpty(v, id):
		return errInDoubt
	case isSame:
		return nil
	case e.Flags&tree.MountRoot != 0 && !st.MountRoot:
		return errUnmounted
	case st.IsOtherVolume(e.Changed):
		return errReplaced
	}
	return errInDoubt
}

// isSameTop reports whether nothing but its entries could tell the top of a share from the known one.
func isSameTop(known tree.Entry, st walker.Stat) bool {
	return model.IsUnseen(known) || model.SameObject(known, st) && !st.IsOtherVolume(known.Changed)
}

// findOrigin returns the entry that has become a path: the same object, with its old name gone.
// Without the mount's word for it, a file must be unchanged too, or a reused inode number would
// pass for a move. Without inode numbers, only that word tells of a move.
func findOrigin(v *model.View, folder tree.ID, f facts) (tree.ID, question) {
	const mostLinks = 16
	isVouchedFor := f.From != "" && f.Inode == f.Stat.Inode
	var candidates []tree.ID
	if isVouchedFor {
		candidates = append(candidates, v.FindLast(f.From))
	}
	for id := range v.WithInode(f.Stat.Inode) {
		candidates = append(candidates, id)
		if len(candidates) > mostLinks {
			break
		}
	}
	for _, id := range candidates {
		e := v.Get(id)
		isAlike := model.SameObject(e, f.Stat) && (isVouchedFor || f.Stat.IsFolder() || model.SameContent(e, f.Stat))
		if id == 0 || !isAlike || v.Holds(id, folder) || v.IsOffline(id) {
			continue
		}
		if !v.Live(id) {
			return id, question{}
		}
		path := v.PathOf(id)
		there, isKnown := f.elsewhere[path]
		if !isKnown {
			return 0, question{topic: askElsewhere, path: path}
		}
		err := cmp.Or(there.FolderErr, there.Err)
		if walker.Gone(err) || err == nil && hasLeft(e, there.Stat) {
			return id, question{}
		}
	}
	return 0, question{}
}

// hasLeft reports whether something else is at the path of an entry that is said to have moved.
func hasLeft(e tree.Entry, there walker.Stat) bool {
	isOtherFile := there.Inode == 0 && there.IsFile() && !model.SameContent(e, there)
	return isOtherFile || !model.SameObject(e, there)
}
