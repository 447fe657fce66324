package index

import (
	"context"
	"path/filepath"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// Persist makes an ephemeral index durable, in a new folder that [Claim] has locked.
// It writes down the tree as it is, and asks nothing of the source.
func (ix *Index) Persist(dir string) error {
	if err := ix.fault(ix.persist(dir)); err != nil {
		return err
	}
	if st, err := walker.StatAt(unix.AT_FDCWD, dir+"/."); err == nil {
		ix.source.LeaveOut(st)
		p := &pass{Index: ix, cause: cause{lane: bulk}}
		p.locked(func() { p.lookAtLinks(st.Inode, false) }) // the watcher may have found it already
	}
	return ix.catalog.Sync()
}

func (ix *Index) persist(dir string) error {
	const catalogSlack = 8192
	ix.stores.Lock()
	ix.writer.Lock()
	defer ix.writer.Unlock()
	opened, err := ix.attachStores(dir)
	if ix.stores.Unlock(); !opened {
		return err
	}
	// Until the last entry is stored, the root says that a scan is owed.
	root := ix.stored(tree.Root)
	root.Flags |= tree.Unread
	ix.catalog.Put("", root)
	for id := range ix.tree.Walk(tree.Root) {
		if id != tree.Root {
			ix.catalog.Put(ix.tree.Path(tree.Root, id), ix.stored(id))
		}
		if err := ix.catalog.Await(catalogSlack); err != nil {
			return err
		}
	}
	ix.catalog.Put("", ix.stored(tree.Root))
	ix.startReading()
	return nil
}

func (ix *Index) attachStores(dir string) (opened bool, err error) {
	if ix.durable.Load() || ix.ctx.Err() != nil {
		return false, context.Cause(ix.ctx)
	}
	if err := ix.moveInto(dir); err != nil {
		return false, err
	}
	if ix.texts, err = textstore.Open(filepath.Join(dir, textDir), 0); err == nil {
		ix.bleve, err = fulltext.Open(filepath.Join(dir, wordsDir), ix.wordsFailed)
	}
	if err == nil {
		ix.useBleve()
		err = ix.catalog.Attach(filepath.Join(dir, catalogDir))
	}
	ix.durable.Store(err == nil)
	return err == nil, err
}
