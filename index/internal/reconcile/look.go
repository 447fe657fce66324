package reconcile

import (
	"context"
	"maps"
	"slices"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// pass is a run of looks with one cause, on one volume and one goroutine.
type pass struct {
	*Reconciler
	ctx   context.Context
	top   string
	cause schedule.Cause
	// scanning is nil unless the pass lists a folder.
	scanning *scanning
	speller  *volumes.Speller
	// What the looks have changed on the side is looked at last: the other names of some inodes,
	// and the folders whose times have moved.
	inodes  map[uint64]linked
	folders map[string]bool
}

func (r *Reconciler) newPass(ctx context.Context, top string, cause schedule.Cause) *pass {
	p := &pass{Reconciler: r, ctx: ctx, top: top, cause: cause, speller: r.volumes.Speller()}
	p.inodes, p.folders = map[uint64]linked{}, map[string]bool{}
	return p
}

// openPass returns a pass for paths that are named to it. The caller closes it.
func (r *Reconciler) openPass(ctx context.Context, top string, cause schedule.Cause) *pass {
	r.passes.Add(1)
	return r.newPass(ctx, top, cause)
}

func (p *pass) close() {
	p.finish()
	p.passes.Add(-1)
}

func (p *pass) finish() {
	p.lookAtLinks()
	p.lookAtUnlisted()
	done := map[string]bool{}
	for len(p.folders) > len(done) {
		for _, path := range slices.Collect(maps.Keys(p.folders)) {
			if !done[path] {
				done[path] = true
				p.lookOnItsVolume(walker.Change{Path: path})
			}
		}
	}
}

// lookOnItsVolume leaves a path on another volume to that one's turn.
func (p *pass) lookOnItsVolume(c walker.Change) {
	top := p.volumes.Top(c.Path)
	if top == p.top {
		p.look(c)
		return
	}
	other := p.openPass(p.life, top, p.cause)
	other.inodes = nil
	p.schedule.Look(top, p.cause, func() {
		other.look(c)
		other.close()
	})
}

func (p *pass) applyChange(c walker.Change) {
	c = p.adapt(c)
	p.apply(c)
	if c.Subtree {
		p.queueScan(c.Path)
	}
	if c.Inode != 0 {
		p.noteInode(c.Inode, c.Path, c.Written)
	}
}

// apply looks at both ends of a change, and has what it means for the rules found out.
func (p *pass) apply(c walker.Change) outcome {
	affected := p.volumes.Affected(p.ctx, c.Path)
	if c.From != "" {
		affected = append(affected, p.volumes.Affected(p.ctx, c.From)...)
	}
	var result outcome
	if c.From == "" {
		result = p.look(c)
	} else {
		result = p.lookAtRename(c)
	}
	if c.Written && !p.has(c.Path) {
		p.distrust(c.Path) // it may yet turn up moved
	}
	for _, folder := range affected {
		p.queueScan(folder)
	}
	return result
}

// outcome is what a look has left at a path.
type outcome struct {
	// isFolder is unset for a share that is absent.
	isFolder bool
	// isSameFile is set for a regular file of which the model has learnt nothing.
	isSameFile bool
}

// look makes the tree agree with the disk about one path.
func (p *pass) look(c walker.Change) outcome {
	folder, _ := walker.Split(c.Path)
	result, open := p.attempt(c)
	if open.topic == askFolder {
		above := p.look(walker.Change{Path: folder})
		if !above.isFolder {
			return outcome{}
		}
		result, open = p.attempt(c)
	}
	if open.topic != answered {
		p.keepUnproven(folder, open.err)
	}
	return result
}

// attempt looks until its sight stands. It leaves open the questions about the folder. If the
// source or the model refuses, the scan that follows their recovery makes up for that.
func (p *pass) attempt(c walker.Change) (result outcome, open question) {
	for stood := false; !stood; {
		var err error
		result, open, stood, err = p.see(c)
		if err != nil {
			return outcome{}, question{}
		}
	}
	return result, open
}

func (p *pass) see(c walker.Change) (result outcome, open question, stood bool, err error) {
	sight := p.model.See(c.Path)
	defer sight.End()
	f := facts{Change: c, isTold: p.scanning == nil && p.cause.IsUrgent()}
	f.Sighting, err = p.sight(c.Path)
	for err == nil {
		err = p.model.Update(func(tx *model.Tx) {
			stood = tx.Stands(sight, "")
			if stood {
				result, open = p.decide(tx, sight, folderOf(tx.View, c.Path), f)
			}
		})
		if err != nil || !stood || !open.isForTheSource() {
			break
		}
		err = p.answer(open, sight, &f)
	}
	return result, open, stood, err
}

func folderOf(v *model.View, path string) tree.ID {
	if path == "" {
		return 0
	}
	folder, _ := walker.Split(path)
	return v.Find(folder)
}

func (p *pass) answer(q question, sight *model.Sight, f *facts) error {
	if q.topic == askIfFamiliar {
		var err error
		f.strangeness, err = p.examine(p.ctx, q.path, q.top)
		f.isExamined = true
		return err
	}
	sight.Also(q.path)
	if f.elsewhere == nil {
		f.elsewhere = map[string]walker.Sighting{}
	}
	ctx, cancel := p.ctx, func() {}
	if p.volumes.Top(q.path) != p.top {
		ctx, cancel = p.volumes.WhileAnswering(p.ctx, q.path, briefly)
	}
	defer cancel()
	there, err := p.speller.Look(ctx, q.path)
	if err != nil {
		there.Err = err // which proves no move
	}
	f.elsewhere[q.path] = there
	return nil
}

// decide applies the finding of some facts, if they suffice, and queues what that leads to.
func (p *pass) decide(tx *model.Tx, sight *model.Sight, folder tree.ID, f facts) (outcome, question) {
	finding, open := compare(tx.View, folder, f)
	if open.topic != answered {
		return outcome{}, open
	}
	left := tx.Parent(finding.Origin)
	if tx.Live(left) && !wasMadeIn(tx.View, left, f.elsewhere[tx.PathOf(finding.Origin)]) {
		p.queueScan(tx.PathOf(left)) // it may have moved itself, and kept another link to the file
	}
	before := tx.Get(finding.Entry)
	mayDiffer := p.noteFolderChange(tx.View, finding)
	id := tx.Apply(sight, finding, p.cause)
	p.noteLinks(tx.View, finding)
	if folder != 0 && p.scanning == nil && tx.Get(folder).Modified != f.Folder.Modified {
		path, _ := walker.Split(f.Path)
		p.folders[path] = true
	}
	result := outcome{
		isFolder:   tx.Kind(id) == query.Folder && finding.Verdict != model.Absent,
		isSameFile: id != 0 && before.Kind == query.File && tx.Get(id) == before,
	}
	if result.isFolder {
		p.enter(f.Path, mayDiffer)
	}
	return result, question{}
}

// noteFolderChange tells the rules and the mount of a folder that a finding moves or removes. It
// reports whether the entries of a folder that it leaves at its path may differ from the tree's.
func (p *pass) noteFolderChange(v *model.View, f model.Finding) (mayDiffer bool) {
	if v.Kind(f.Entry) == query.Folder && f.Verdict != model.Same && f.Verdict != model.Absent {
		p.volumes.Moved(f.Path, "")
	}
	if !f.Seen.Stat.IsFolder() {
		return false
	}
	switch f.Verdict {
	case model.Same:
		// If the tree never had it at its last name, it has missed what was done in there.
		wasRenamed := f.From != "" && !p.cause.IsWatched()
		isOffline := v.Flags(f.Entry)&tree.Offline != 0 // a listing will tell whether it is back
		return wasRenamed || isOffline || !model.SameObject(v.Get(f.Entry), f.Seen.Stat)
	case model.Moved:
		if f.From == "" {
			p.behind.add(f.Change) // no event names this place, and programs may be at work in there
		}
		from := v.LastPath(f.Origin)
		if !v.Live(f.Origin) || f.Entry != 0 && v.Holds(f.Entry, f.Origin) {
			return true
		}
		rulesDiffer := p.volumes.Moved(from, f.Path)
		// Another pass may be about to look at a path that leads nowhere now.
		return rulesDiffer || from != f.From || p.passes.Load() > 1
	}
	return true
}
