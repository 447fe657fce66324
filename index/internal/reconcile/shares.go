package reconcile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// noteHealth takes a volume that does not answer for offline, and catches up once it does.
func (r *Reconciler) noteHealth(top string, silent bool) {
	if silent {
		_ = r.model.Update(func(tx *model.Tx) { tx.SetSilent(top) })
		return
	}
	cause := r.schedule.Cause(schedule.Backlog)
	_ = r.model.Update(func(tx *model.Tx) { tx.QueueUnread(tx.Find(top), cause) })
	// Even during a pause, since writes are not read until a listing has shown the share to be back.
	r.schedule.Scan(top, r.schedule.Cause(schedule.Urgent))
}

// keepUnproven keeps the entries of a folder that could not be asked about one of them.
func (p *pass) keepUnproven(folder string, err error) {
	isAtHand := model.Read(p.model, func(v *model.View) bool {
		id := v.Find(folder)
		return v.Kind(id) == query.Folder && !v.IsOffline(id)
	})
	switch {
	case !isAtHand:
	case err == nil || walker.Gone(err):
		p.queueScan(folder) // it changed between two looks
	case !p.IsShareGone(p.ctx, folder):
		p.setUnlisted(folder, err)
	}
}

func (r *Reconciler) setUnlisted(folder string, err error) {
	err = r.volumes.Attribute(folder, err)
	_ = r.model.Update(func(tx *model.Tx) {
		if id := tx.Find(folder); tx.Kind(id) == query.Folder {
			tx.SetUnlisted(id, err)
		}
	})
}

// IsShareGone asks the share that a folder is in whether it still answers, so that a lost one is a
// single problem, not one in each of its folders.
func (r *Reconciler) IsShareGone(ctx context.Context, folder string) bool {
	v := r.model.View()
	id := v.Find(folder)
	for id > tree.Root && !v.IsShare(id) {
		id = v.Parent(id)
	}
	share, isOffline := v.PathOf(id), v.IsOffline(id)
	v.Close()
	if id == 0 || isOffline {
		return isOffline
	}
	err := r.volumes.Ping(ctx, share)
	if errors.Is(err, volumes.ErrSilent) || ctx.Err() != nil {
		return true
	}
	if err != nil && !walker.Gone(err) {
		r.setUnlisted(share, err)
	}
	return model.Read(r.model, func(v *model.View) bool { return v.IsOffline(v.Find(share)) })
}

// Absence returns why what was seen at a path is not the share that the model has there, if so.
func (r *Reconciler) Absence(ctx context.Context, path string, st walker.Stat) error {
	reason := model.Read(r.model, func(v *model.View) error { return absence(v, v.Find(path), st, false) })
	if !errors.Is(reason, errInDoubt) {
		return reason
	}
	strangeness, err := r.examine(ctx, path, st)
	return cmp.Or(strangeness, err)
}

// examine says why a folder in the place of a share is not that share, if so. The known top only has
// to hold something, and so has a plain folder, which may be a copy. Another share or disk needs a
// known file.
func (r *Reconciler) examine(ctx context.Context, path string, st walker.Stat) (strangeness, _ error) {
	peek, err := r.volumes.Peek(ctx, path)
	on := r.volumes.At(path)
	isPlain := !st.MountRoot && !on.HasServer && on.StableInodes
	isSame := model.Read(r.model, func(v *model.View) bool { return isSameTop(v.Get(v.Find(path)), st) })
	switch {
	case err != nil:
		return nil, err
	case errors.Is(peek, io.EOF):
		return errEmptied, nil
	case peek != nil:
		return r.volumes.Attribute(path, peek), nil // it may be empty as well
	case isSame || isPlain:
		return nil, nil
	}
	for path, known := range model.Read(r.model, func(v *model.View) map[string]tree.Entry { return sample(v, path) }) {
		seen, err := r.volumes.Look(ctx, path)
		if err != nil || seen.Stat.IsFile() && model.SameContent(known, seen.Stat) {
			return nil, err
		}
		strangeness = errStrange
	}
	return strangeness, nil
}

// sample returns files from all over a share, by their paths.
func sample(v *model.View, share string) map[string]tree.Entry {
	const size = 32
	files, top := map[string]tree.Entry{}, v.Find(share)
	if top == 0 {
		return nil
	}
	step, passed := 1+v.Totals(top).Files/size, 0
	for id := range v.Walk(top) {
		if v.Kind(id) != query.File {
			continue
		}
		if passed%step == 0 {
			files[v.PathOf(id)] = v.Get(id)
		}
		passed++
	}
	return files
}

// CheckShares tells a model that no scan will follow which shares are there now.
func (r *Reconciler) CheckShares() {
	v := r.model.View()
	var shares []string
	for id := range v.Walk(tree.Root) {
		if v.IsShare(id) {
			shares = append(shares, v.PathOf(id))
		}
	}
	v.Close()
	for _, path := range shares {
		err := r.checkShare(path)
		_ = r.model.Update(func(tx *model.Tx) {
			id := tx.Find(path)
			isGone := err != nil && !errors.Is(err, fs.ErrPermission)
			isBack := err == nil && tx.Flags(id)&tree.Offline != 0
			if (isGone || isBack) && !tx.IsOffline(tx.Parent(id)) {
				tx.SetUnlisted(id, err)
			}
		})
	}
}

func (r *Reconciler) checkShare(path string) error {
	ctx, cancel := r.volumes.WhileAnswering(r.life, path, volumes.Patience)
	defer cancel()
	seen, err := r.volumes.Look(ctx, path)
	if err := cmp.Or(err, seen.FolderErr, seen.Err); err != nil {
		return err
	}
	return r.Absence(ctx, path, seen.Stat)
}

// Forget drops the entries of the shares at or below a path that are offline. Whatever is there
// now takes their place.
func (r *Reconciler) Forget(ctx context.Context, path string) error {
	cause := r.schedule.Cause(schedule.Backlog)
	r.Look(ctx, walker.Change{Path: path}, cause)
	var forgotten []string
	err := r.model.Update(func(tx *model.Tx) {
		top := tx.Find(path)
		for _, id := range tx.Unlisted() {
			if top != 0 && tx.Live(id) && tx.Flags(id)&tree.Offline != 0 && tx.Holds(top, id) {
				forgotten = append(forgotten, tx.PathOf(id))
				tx.Forget(id)
			}
		}
	})
	if err == nil && len(forgotten) == 0 {
		return errors.New("nothing is offline there; dowsefs status names what is")
	}
	for _, share := range forgotten {
		r.Look(ctx, walker.Change{Path: share}, cause)
		r.schedule.Scan(share, cause)
	}
	return err
}
