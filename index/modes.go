package index

import (
	"errors"
	"fmt"
	"slices"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Mode says how much is indexed of each file.
type Mode string

// The modes, each with all of the one before.
const (
	Shallow Mode = "shallow" // names and metadata
	Content Mode = "content" // hash, type and text
	Deep    Mode = "deep"    // media tags and thumbnails
)

var modes = []Mode{Shallow, Content, Deep}

// Check refuses what is no mode.
func (m Mode) Check() error {
	if !slices.Contains(modes, m) {
		return errors.New("--mode takes shallow, content or deep")
	}
	return nil
}

// Includes reports whether m indexes all that another mode does.
func (m Mode) Includes(other Mode) bool { return slices.Index(modes, m) >= slices.Index(modes, other) }

// modeAt needs the writer lock or the tree shared, like all here but Deepen.
func (ix *Index) modeAt(path string) Mode {
	mode := ix.settings.Mode
	for _, d := range ix.settings.Deepened {
		if _, inside := walker.Below(string(d.Path), path); inside && d.Mode.Includes(mode) {
			mode = d.Mode
		}
	}
	return mode
}

func (ix *Index) isShallow(id tree.ID) bool {
	return ix.settings.Mode == Shallow && (len(ix.settings.Deepened) == 0 || ix.modeAt(ix.tree.Path(tree.Root, id)) == Shallow)
}

// Deepen raises the mode of a folder, or of the whole source, and queues the work that
// is missing. It never lowers one. The index must be durable.
func (ix *Index) Deepen(path string, mode Mode) error {
	if err := mode.Check(); err != nil {
		return err
	}
	p := &pass{Index: ix, cause: cause{lane: bulk}}
	err := errors.New("the index is in memory alone, or its disk is full; see dowsefs status")
	p.locked(func() {
		switch folder := p.look(walker.Change{Path: path}); {
		case p.tree.Kind(folder) != query.Folder:
			err = errors.New("it is no folder of the index; dowsefs why tells the reason")
		case !p.durable.Load():
		case p.modeAt(path).Includes(mode):
			err = nil
		default:
			if err = p.changeSettings(p.settings.deepened(path, mode)); err == nil {
				p.reviseBelow(folder)
			}
		}
	})
	for _, folder := range p.toScan {
		ix.work.oweScan(folder)
	}
	return err
}

func (ix *Index) changeSettings(settings Settings) error {
	if err := settings.Save(ix.dir); err != nil {
		return fmt.Errorf("storing the settings: %w", err)
	}
	ix.change(func() { ix.settings = settings })
	return nil
}

// moveModes has a deepened folder keep its mode when it, or one above it, moves.
func (ix *Index) moveModes(from, to string) {
	settings := ix.settings
	settings.Deepened = slices.Clone(settings.Deepened)
	for i, d := range settings.Deepened {
		if rest, inside := walker.Below(from, string(d.Path)); inside && from != "" {
			settings.Deepened[i].Path = storedPath(walker.Join(to, rest))
		}
	}
	if !slices.Equal(settings.Deepened, ix.settings.Deepened) {
		_ = ix.fault(ix.changeSettings(settings))
	}
}

func (ix *Index) optionsAt(path string) extract.Options {
	return extract.Options{Deep: ix.modeAt(path) == Deep, Encodings: ix.encodings}
}

// readsByPlace reports whether the folder that a file is in may decide how it is read.
func (ix *Index) readsByPlace() bool { return !ix.encodings.IsEmpty() || len(ix.settings.Deepened) > 0 }

// isOutdated reports whether a file would now be read in another way than it was:
// its name, the settings or its parser have changed.
func (ix *Index) isOutdated(path string, note tree.Note) bool {
	if ix.modeAt(path) == Shallow {
		return note != tree.Note{}
	}
	return note.Method != ix.optionsAt(path).Plan(path, note.MIME).Method
}

// revise marks a file as unread if it is outdated, and reports whether it changed
// the entry. Until then its old text is a better answer than none.
func (ix *Index) revise(path string, e *tree.Entry) bool {
	before := *e
	if ix.modeAt(path) == Shallow {
		e.Doc, e.Note, e.Flags = 0, 0, e.Flags&^(tree.Unread|tree.Failed)
	} else if e.Flags&tree.Failed == 0 && ix.isOutdated(path, ix.tree.Note(e.Note)) {
		e.Flags |= tree.Unread
	}
	return *e != before
}

// reviseBelow revises the files in a folder, and queues those that need it.
func (p *pass) reviseBelow(folder tree.ID) {
	for id := range p.tree.Walk(folder) {
		if e := p.tree.Get(id); e.Kind == query.File && p.revise(p.tree.Path(tree.Root, id), &e) {
			if p.set(id, e); e.Flags&tree.Unread != 0 {
				p.work.queueRead(id, p.cause.incidental(true))
			}
		}
	}
}

// checkMode refuses a query that only content could answer, where there is none.
func (s *search) checkMode() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	deeperBelow := slices.ContainsFunc(s.settings.Deepened, func(d Deepened) bool {
		_, inside := walker.Below(s.request.Scope, string(d.Path))
		return inside && s.tree.Find(string(d.Path)) != 0
	})
	switch {
	case s.modeAt(s.request.Scope) != Shallow || s.query.NeedsContent == nil:
	case !deeperBelow:
		return s.query.NeedsContent
	default:
		s.gap("Content is indexed in only some of the folders here; dowsefs promote adds the rest.")
	}
	return nil
}
