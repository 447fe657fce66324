package ocr

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// These put a content off until its file has been read again, its share is back, or there is room.
var (
	errOutOfReach = errors.New("the file has changed or is not at hand")
	errNoRoom     = errors.New("the disk of the index has no room for a copy of it")
)

// source is a file that has the content.
type source struct {
	path  string
	entry tree.Entry
	plan  extract.Plan
}

// copyOriginal puts the PDF or picture of a page into a file without a name. So nothing of the source
// stays open for the minutes that OCR takes, and a part is unpacked only once.
func (r *reading) copyOriginal(page outline.ScannedPage) (*os.File, error) {
	const mostTried = 8
	r.copied.Add(page.Size)
	defer r.copied.Add(-page.Size)
	err, sources := errOutOfReach, r.sourcesOf(r.job.Docs[0])
	if !r.Folder.HasRoomFor(r.copied.Load()) {
		return nil, errNoRoom
	}
	for _, from := range sources[:min(len(sources), mostTried)] {
		var scratch *os.File
		if scratch, err = r.Folder.Scratch(); err != nil {
			return nil, err
		}
		if err = r.copyFrom(from, page, scratch); err == nil {
			return scratch, nil
		}
		scratch.Close()
	}
	return nil, err
}

func (r *Recognizer) sourcesOf(doc uint32) (sources []source) {
	v := r.Model.View()
	defer v.Close()
	for _, id := range v.ScansOf(doc) {
		if v.Live(id) && !v.IsOffline(id) && v.Flags(id)&(tree.Unread|tree.Failed) == 0 {
			path := v.PathOf(id)
			sources = append(sources, source{path, v.Get(id), v.OptionsAt(path).Plan(path, v.Details(id).MIME)})
		}
	}
	return sources
}

// copyFrom fails with [extract.ErrOtherBytes] only for a file that has not changed.
func (r *reading) copyFrom(from source, page outline.ScannedPage, out io.Writer) error {
	file, stat, err := r.Volumes.Open(r.Life, from.path)
	if err != nil {
		return err
	}
	hasher := blake3.New()
	out = io.MultiWriter(out, hasher)
	if len(page.Locator) == 0 {
		_, err = io.CopyBuffer(out, file.Section(0, page.Size), make([]byte, 256<<10))
	} else {
		err = file.Lend(func(ctx context.Context, file *os.File) error {
			return r.Parsers.Open(ctx, file, stat.Size, from.plan, page.Locator, page.Size, out)
		})
	}
	after, closeErr := file.Close()
	switch {
	case err == nil && outline.Digest(hasher.Sum(nil)) == page.Digest:
		return nil
	case closeErr != nil || err != nil && !errors.Is(err, extract.ErrOtherBytes):
		return cmp.Or(closeErr, err)
	case !model.Unchanged(from.entry, after):
		r.Reconciler.Look(r.Life, walker.Change{Path: from.path}, r.job.Cause())
		return errOutOfReach
	}
	return extract.ErrOtherBytes
}
