package index

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// again is the cause for a file that would not hold still.
var again = cause{lane: restless, delay: time.Second}

// settle records a reading. It returns false if the file has to be read again.
func (ix *Index) settle(j *job, r *reading) (settled bool) {
	p := &pass{Index: ix, cause: cause{lane: bulk}, reading: j.id}
	if j.lane != bulk && !j.heavy {
		// The reader may be the first to see what was done through the mount.
		ticket, done := ix.work.takeTicket()
		defer done()
		p.cause = cause{lane: urgent, ticket: cmp.Or(j.ticket, ticket), spare: newSpare()}
	}
	settled = true
	p.locked(func() {
		isFile := func() bool { return p.tree.Live(j.id) && p.tree.Kind(j.id) == query.File }
		if !isFile() {
			return
		}
		e := p.tree.Get(j.id)
		moved := walker.Gone(r.err) || r.before.IsFile() && !sameObject(e, r.before)
		if r.differed = r.err == nil && !unchanged(e, r.after); moved || r.differed {
			p.look(walker.Change{Path: r.path})
		}
		if folder, _ := walker.Split(r.path); r.err != nil && !moved {
			p.findsShareGone(folder)
		}
		// A share that has gone is no problem of this file, which stays unread.
		if isFile() && !p.isOffline(j.id) {
			settled = !moved && !errors.Is(r.err, errChanged) && p.record(j, r)
		}
	})
	if len(p.toScan) > 0 {
		ctx, cancel := context.WithTimeout(ix.ctx, scanPatience)
		defer cancel()
		p.scanNow(ctx)
	}
	return settled
}

func (p *pass) record(j *job, r *reading) bool {
	e := p.tree.Get(j.id)
	note := p.tree.Note(e.Note)
	if r.err != nil {
		note.Problem, e.Flags = readProblem(r.err), e.Flags|tree.Failed
		// A fault of the disk or the network proves nothing about the content.
		if errors.Is(r.err, fs.ErrPermission) {
			e.Doc = 0
		}
	} else if !r.unhashed || j.lane != recheck || j.stale || r.differed || e.Doc == 0 {
		content, ok := p.admit(r.content, j.lane != bulk)
		if !ok {
			return false
		}
		j.size, j.doc = r.after.Size, content.Doc
		e.Doc, note, e.Flags = content.Doc, content.Note, e.Flags&^tree.Failed
	}
	wait := unsettled(r.before, r.began)
	certain := r.err != nil || r.before == r.after && unchanged(e, r.after) && wait == 0
	if r.err == nil && p.isOutdated(p.tree.Path(tree.Root, j.id), note) {
		return false // it was renamed meanwhile
	}
	switch {
	case r.unhashed && r.err == nil:
		e.Flags, j.size = e.Flags|tree.Unread, 0
		p.work.queueRead(j.id, cause{lane: max(j.lane, recheck), heavy: true, confirms: e.Doc != 0, ticket: j.ticket, queued: j.queued, delay: wait})
	case p.work.isOvertaken(j):
	case certain:
		e.Flags &^= tree.Unread
	case j.lane < recheck, j.lane == recheck && j.delay == 0: // the watcher's come at once, and may be too soon
		e.Flags |= tree.Unread
		p.work.queueRead(j.id, cause{lane: recheck, delay: max(wait, fineTick)})
	default:
		e.Flags |= tree.Unread
		p.work.queueRead(j.id, again)
	}
	if note != p.tree.Note(e.Note) {
		p.mu.Lock()
		e.Note = p.tree.NoteID(note)
		p.mu.Unlock()
	}
	p.set(j.id, e)
	return true
}

// admit returns the catalog's record of a content, making it if it is new. It
// fails if a record that the reader relied on has been dropped since.
func (ix *Index) admit(content catalog.Content, isUrgent bool) (catalog.Content, bool) {
	if content.Hash == [32]byte{} {
		return content, true
	}
	if content.Doc == 0 {
		known, err := ix.catalog.Find(content.Hash, content.Note.Method)
		if ix.fault(err) != nil {
			return content, false
		}
		if known.Doc == 0 {
			return ix.addContent(content, isUrgent), true
		}
		content, ix.contents.untidy = known, true // another reader was faster
	}
	if isUrgent {
		ix.work.update(func() { ix.work.outbox.expedite(content.Doc) })
	}
	ix.contents.condemned.Remove(content.Doc)
	return content, ix.contents.known.Contains(content.Doc)
}

func (ix *Index) addContent(content catalog.Content, isUrgent bool) catalog.Content {
	content.Doc = uint32(ix.catalog.Docs.Next())
	ix.contents.known.Add(content.Doc)
	if content.TextSize == 0 {
		ix.catalog.PutContent(content)
		return content
	}
	row := catalog.Row{Sequence: ix.catalog.Sequences.Next(), Doc: content.Doc}
	ix.catalog.PutContent(content, row)
	ix.work.post(row, content.TextSize, isUrgent)
	return content
}

func readProblem(err error) string {
	if errors.Is(err, fs.ErrPermission) {
		return "dowsefs may not read it, so only its name is searched; give the user who runs dowsefs read access"
	}
	if errors.Is(err, extract.ErrNoParser) {
		return err.Error() + "; the next scan tries again"
	}
	return "reading it failed (" + plainly(err) + "); check the disk or share, and the next scan tries again"
}
