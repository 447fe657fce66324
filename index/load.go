package index

import (
	"fmt"
	"maps"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// load builds the tree from the catalog, and queues the work that was left.
func (ix *Index) load(textDir string) error {
	var lastPack uint32
	ends := map[uint32]int64{}
	err := ix.catalog.Contents(func(c catalog.Content) error {
		ix.contents.known.Add(c.Doc)
		ix.catalog.Docs.Pass(uint64(c.Doc))
		if c.TextSize > 0 { // an empty text keeps no pack from being removed
			ends[c.Text.Pack] = max(ends[c.Text.Pack], c.Text.Offset+c.Text.Length)
		}
		ix.work.outbox.lastDoc, lastPack = c.Doc, max(lastPack, c.Text.Pack)
		return nil
	})
	if err == nil {
		ix.texts, err = textstore.Open(textDir, lastPack)
	}
	if err == nil {
		err = ix.loadEntries()
	}
	if err == nil {
		err = ix.loadOutbox()
	}
	if err == nil && !ix.options.Passive {
		err = ix.rereadCutTexts(ends)
	}
	if err != nil {
		return fmt.Errorf("loading the index: %w", err)
	}
	ix.contents.orphans, ix.contents.untidy = true, true
	return nil
}

func (ix *Index) loadEntries() error {
	return ix.catalog.Entries(func(path string, stored catalog.Entry) {
		e := stored.Entry
		e.Note, e.Tags = ix.tree.NoteID(stored.Details), ix.tree.TagsID(stored.TagList)
		ix.catalog.Serials.Pass(e.Serial)
		ix.catalog.Docs.Pass(uint64(e.Doc))
		id := ix.loadEntry(path, e)
		switch {
		case id == 0:
			return
		case e.Kind == query.Folder && e.Note != 0:
			ix.unlisted[id] = true
		case e.Kind == query.File && ix.tree.Flags(id)&tree.Unread != 0:
			ix.work.queueRead(id, cause{lane: bulk})
		}
		if e.Skipped > 0 {
			ix.skipped[id] = nil
		}
	})
}

func (ix *Index) loadEntry(path string, e tree.Entry) tree.ID {
	if path == "" {
		ix.tree.Set(tree.Root, e)
		return tree.Root
	}
	folderPath, name := walker.Split(path)
	folder := ix.tree.Find(folderPath)
	if ix.tree.Kind(folder) != query.Folder {
		ix.catalog.Delete(path, false) // the deletion of its folder was cut short
		return 0
	}
	if e.Doc != 0 && !ix.contents.known.Contains(e.Doc) {
		e.Doc, e.Flags = 0, e.Flags|tree.Unread
	}
	revised := e.Kind == query.File && !ix.options.Passive && ix.revise(path, &e)
	id := ix.tree.Add(folder, name, e)
	if revised {
		ix.catalog.Put(path, ix.stored(id))
	}
	return id
}

func (ix *Index) loadOutbox() error {
	rows, err := ix.catalog.Outbox()
	if err != nil {
		return err
	}
	for _, row := range rows {
		content, err := ix.catalog.Content(row.Doc)
		if err != nil {
			return err
		}
		ix.catalog.Sequences.Pass(row.Sequence)
		if row.Rejection == "" {
			ix.work.post(row, content.TextSize, false)
		} else {
			ix.rejectedDocs[row.Doc], ix.work.outbox.rejected = row.Rejection, append(ix.work.outbox.rejected, row)
		}
	}
	return nil
}

// rereadCutTexts notices packs that end before their last text does.
func (ix *Index) rereadCutTexts(ends map[uint32]int64) error {
	sizes, err := ix.texts.Sizes()
	maps.DeleteFunc(ends, func(pack uint32, end int64) bool { return end <= sizes[pack] })
	if len(ends) == 0 || err != nil {
		return err
	}
	var lost []uint32
	err = ix.eachText(func(c catalog.Content) error {
		if c.Text.Offset+c.Text.Length > sizes[c.Text.Pack] {
			lost = append(lost, c.Doc)
		}
		return nil
	})
	ix.reread(lost)
	return err
}
