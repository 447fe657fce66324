package ocr

import (
	"context"
	"errors"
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
	job   schedule.Job
	pages []outline.ScannedPage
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
	if _, err := r.awaitProgram(r.Life, r.job); err != nil {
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
	reader := &extract.ScanReader{Parsers: r.Parsers, Original: original}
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
	for kills := 0; ; {
		reader.Program, err = r.awaitProgram(ctx, r.job)
		if err != nil {
			return err
		}
		if !r.isWanted() {
			return schedule.ErrSuperseded
		}
		began := time.Now()
		outcome, err := r.recognize(ctx, reader, page)
		if errors.Is(err, extract.ErrKilled) {
			kills++
			if kills < mostKills {
				continue
			}
			outcome.Problem, err = alwaysKilled, nil
		}
		if err != nil {
			return err
		}
		if _, err := r.findProgram(outcome.Problem != ""); err != nil {
			continue // it is the program that has failed, and not the page
		}
		r.Contents.PutPage(page, outcome)
		r.job.Recognized(time.Since(began))
		return nil
	}
}

const mostKills = 3

const alwaysKilled = "it has a page for which OCR was killed three times, as for want of memory, and which is not searched; scan it again at 300 dpi"

func (r *reading) recognize(ctx context.Context, reader *extract.ScanReader, page outline.ScannedPage) (catalog.Page, error) {
	outcome := catalog.Page{Languages: r.languages}
	canvas, err := r.Folder.Scratch()
	if err != nil {
		return outcome, err
	}
	defer canvas.Close()
	outcome.Text, outcome.Problem, err = reader.Read(ctx, page, canvas)
	return outcome, err
}

// isWanted reports whether a file still has the content.
func (r *reading) isWanted() bool {
	v := r.Model.View()
	defer v.Close()
	return len(v.ScansOf(r.job.Docs[0])) > 0
}
