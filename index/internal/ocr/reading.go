package ocr

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/schedule"
)

// reading is that of some pages of one PDF or picture.
type reading struct {
	*Recognizer
	job       schedule.Job
	languages string
	pages     []outline.ScannedPage
	// taken counts the pages that have been begun.
	taken atomic.Int64
}

func (r *reading) run() error {
	release, err := r.originals.take(r.Life, r.pages[0].Digest)
	if err != nil {
		return err
	}
	defer release()
	if err := r.dropRead(); err != nil || len(r.pages) == 0 {
		return err
	}
	if _, err := r.awaitProgram(r.Life, r.job, r.languages); err != nil {
		return err
	}
	original, err := r.copyOriginal(r.pages[0])
	if err != nil {
		return err
	}
	defer original.Close()
	group, ctx := errgroup.WithContext(r.Life)
	for range min(cap(r.cores), len(r.pages)) {
		group.Go(func() error { return r.readSome(ctx, original) })
	}
	return group.Wait()
}

// dropRead drops the pages that were read meanwhile, for another copy of the original.
func (r *reading) dropRead() error {
	var unread []outline.ScannedPage
	for _, page := range r.pages {
		isRead, err := r.Contents.HasPage(page, r.languages)
		if err != nil {
			return err
		}
		if isRead {
			r.job.Recognized(0)
		} else {
			unread = append(unread, page)
		}
	}
	r.pages = unread
	return nil
}

func (r *reading) readSome(ctx context.Context, original *os.File) error {
	canvas, err := r.Folder.Scratch()
	if err != nil {
		return err
	}
	defer canvas.Close()
	reader := &extract.ScanReader{Parsers: r.Parsers, Original: original, Canvas: canvas}
	for next := r.taken.Add(1); next <= int64(len(r.pages)); next = r.taken.Add(1) {
		if err := r.readPage(ctx, reader, r.pages[next-1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) readPage(ctx context.Context, reader *extract.ScanReader, page outline.ScannedPage) (err error) {
	select {
	case r.cores <- struct{}{}:
		defer func() { <-r.cores }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		reader.Program, err = r.awaitProgram(ctx, r.job, r.languages)
		if err != nil {
			return err
		}
		if !r.isWanted() {
			return schedule.ErrSuperseded
		}
		began := time.Now()
		text, problem, err := reader.Read(ctx, page)
		if !reader.Program.IsThere() {
			continue // it was removed meanwhile, and the outcome proves nothing
		}
		if err != nil {
			return err
		}
		r.Contents.PutPage(page, catalog.Page{Languages: r.languages, Text: text, Problem: problem})
		r.job.Recognized(time.Since(began))
		return nil
	}
}

// isWanted reports whether a file still has the content, and the languages are still the same.
func (r *reading) isWanted() bool {
	v := r.Model.View()
	defer v.Close()
	return v.OCRLanguages() == r.languages && len(v.ScansOf(r.job.Docs[0])) > 0
}
