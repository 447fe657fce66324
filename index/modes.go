package index

import (
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// Mode says how much is indexed of each file.
type Mode string

// The modes, each with all of the one before.
const (
	Shallow Mode = "shallow" // names and metadata
	Content Mode = "content" // hash, type and text
	Deep    Mode = "deep"    // the tags of pictures and sound
)

var modes = []Mode{Shallow, Content, Deep}

// modeAt needs the writer lock or the tree shared, like all here.
func (ix *Index) modeAt(string) Mode { return ix.settings.Mode }

func (ix *Index) isShallow(tree.ID) bool { return ix.settings.Mode == Shallow }

func (ix *Index) optionsAt(path string) extract.Options {
	return extract.Options{Deep: ix.modeAt(path) == Deep, Encodings: ix.encodings}
}

// readsByPlace reports whether the folder that a file is in may decide how it is read.
func (ix *Index) readsByPlace() bool { return !ix.encodings.IsEmpty() }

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
		if e := *p.tree.Get(id); e.Kind == query.File && p.revise(p.tree.Path(tree.Root, id), &e) {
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
	if s.modeAt(s.request.Scope) == Shallow && s.query.NeedsContent != nil {
		return s.query.NeedsContent
	}
	return nil
}
