package ocr

import (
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

// errOutOfReach puts a content off until its file has been read again, its share is back, or there is room.
var errOutOfReach = errors.New("no file with the scanned pages is at hand")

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
	err, sources := errOutOfReach, r.sources()
	if !r.Folder.HasRoomFor(page.Size) {
		return nil, err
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

func (r *reading) sources() (sources []source) {
	v := r.Model.View()
	defer v.Close()
	for _, id := range v.ScansOf(r.job.Docs[0]) {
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
		return errors.Join(errOutOfReach, closeErr)
	case !model.Unchanged(from.entry, after):
		r.Reconciler.Look(r.Life, walker.Change{Path: from.path}, r.job.Cause())
		return errOutOfReach
	}
	return extract.ErrOtherBytes
}
