package reconcile

import (
	"slices"
	"strings"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// Where case is ignored, many names lead to one file. The tree has the one that its folder lists.

func (r *Reconciler) has(path string) bool {
	return model.Read(r.model, func(v *model.View) bool { return v.Find(path) != 0 })
}

// spell returns a path as the tree has it, and its new names as their folders list them.
func (p *pass) spell(path string) string {
	if p.has(path) {
		return path
	}
	folder, name := walker.Split(path)
	folder = p.spell(folder)
	path = walker.Join(folder, name)
	if p.has(path) {
		return path
	}
	if listed := p.speller.Listed(p.ctx, path); listed != "" {
		return walker.Join(folder, listed)
	}
	if volumes.IsShortName(name) {
		p.queueScan(folder)
	}
	return path
}

// sight spares a folder its listing where a name is known, and nothing suggests another spelling.
func (p *pass) sight(path string) (walker.Sighting, error) {
	folder, _ := walker.Split(path)
	if p.scanning == nil && !p.speller.HasListed(folder) && p.has(path) {
		return p.volumes.Look(p.ctx, path)
	}
	return p.speller.Look(p.ctx, path)
}

// lookAtUnlisted looks at the entries that the speller's listings lack. They may have been removed
// or replaced under another spelling.
func (p *pass) lookAtUnlisted() {
	for _, folder := range slices.Collect(p.speller.Folders()) {
		unlisted := model.Read(p.model, func(v *model.View) (paths []string) {
			for id := range v.Children(v.Find(folder)) {
				if name := string(v.Name(id)); !p.speller.Lists(folder, name) {
					paths = append(paths, walker.Join(folder, name))
				}
			}
			return paths
		})
		for _, path := range unlisted {
			p.lookOnItsVolume(walker.Change{Path: path})
		}
	}
}

// AsIndexed returns a path as the tree spells it, as far as the tree has it. It asks nothing of the
// source.
func (r *Reconciler) AsIndexed(path string) string {
	if path == "" || r.has(path) {
		return path
	}
	spelled := ""
	for name := range strings.SplitSeq(path, "/") {
		if r.volumes.At(spelled).Case == walker.CaseIgnored {
			name = model.Read(r.model, func(v *model.View) string { return spellingIn(v, spelled, name) })
		}
		spelled = walker.Join(spelled, name)
	}
	return spelled
}

func spellingIn(v *model.View, folder, name string) string {
	parent, folded := v.Find(folder), volumes.Fold(name)
	if parent == 0 || v.Child(parent, name) != 0 {
		return name
	}
	for id := range v.Children(parent) {
		if known := string(v.Name(id)); volumes.Fold(known) == folded {
			return known
		}
	}
	return name
}
