// Package ocr has the scanned pages of each content read, and then gives its files the content that
// has their text. The schedule says which content is next, and holds the work between two pages.
package ocr

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/tesseract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/volumes"
)

// Recognizer is safe for concurrent use.
type Recognizer struct {
	Life       *life.Life
	Folder     *folder.Folder
	Volumes    *volumes.Volumes
	Schedule   *schedule.Schedule
	Model      *model.Model
	Contents   *contents.Store
	Reconciler *reconcile.Reconciler
	Parsers    *extract.Parsers

	// languages is the set that is read. It stays the same while an index is open.
	languages string
	// cores has room for as many pages as may be read at once.
	cores chan struct{}
	// originals has those that are being read, so that two contents do not both read one.
	originals claims

	// copied is the size of the originals that are being copied to the disk of the index.
	copied atomic.Int64

	mu sync.Mutex
	// program is the last that was found.
	program tesseract.Program
}

// Start has scanned pages read from now on, if OCR is on.
func (r *Recognizer) Start() {
	r.cores = make(chan struct{}, life.Cores)
	r.languages = model.Read(r.Model, (*model.View).OCRLanguages)
	if r.languages == "" {
		return
	}
	r.Schedule.Attend(schedule.Recognize, r.run)
	r.TakeUp()
	r.Life.Go(r.keepTrying)
}

// TakeUp queues all that is still to be read.
func (r *Recognizer) TakeUp() {
	r.Schedule.TakeUpOCR()
	v := r.Model.View()
	defer v.Close()
	v.QueueScans()
}

// keepTrying looks out for a program that is missing, and takes up what a fault of a share or a disk has left.
func (r *Recognizer) keepTrying() {
	const lookInterval, retryInterval = 2 * time.Second, time.Minute
	for retried := time.Now(); r.Life.Sleep(lookInterval); {
		progress := r.Schedule.Progress().OCR
		switch {
		case progress.Fault != "":
			_, _ = r.findProgram(false)
		case !progress.IsBusy && time.Since(retried) >= retryInterval:
			retried = time.Now()
			r.TakeUp()
		}
	}
}

// findProgram tells the schedule whether it is missing. One that is in doubt is tried again.
func (r *Recognizer) findProgram(isInDoubt bool) (_ tesseract.Program, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.program.IsThere() && !isInDoubt {
		return r.program, nil
	}
	r.program = tesseract.Program{}
	scratch, err := r.Folder.Scratch()
	if err == nil {
		defer scratch.Close()
		r.program, err = r.Parsers.FindOCR(r.Life, r.languages, scratch)
	}
	if err != nil {
		r.Schedule.LackOCR(err.Error())
	} else {
		r.Schedule.LackOCR("")
	}
	return r.program, err
}

// awaitProgram returns when OCR may go on.
func (r *Recognizer) awaitProgram(ctx context.Context, job schedule.Job) (tesseract.Program, error) {
	for {
		if err := job.Proceed(ctx); err != nil {
			return tesseract.Program{}, err
		}
		program, err := r.findProgram(false)
		if err == nil {
			return program, nil
		}
	}
}

// unreachable is the problem of the pages that no file gives as it did when it was parsed.
const unreachable = "it has a scanned page that could not be unpacked for OCR; unpack it, or save it anew"

// run follows a file that moves under its hands a few times.
func (r *Recognizer) run(job schedule.Job) {
	const attempts, pause = 3, 100 * time.Millisecond
	var err error
	for range attempts {
		err = r.attempt(job)
		if errors.Is(err, textstore.ErrLost) {
			r.Schedule.Repair(job.Docs)
			return
		}
		if err == nil || len(r.sourcesOf(job.Docs[0])) == 0 || !r.Life.Sleep(pause) {
			return // or else it is queued again with the next file that has the content
		}
	}
	job.PutOff("some could not be read (" + volumes.Plainly(err) + "); they are tried again each minute")
}

// attempt reads all that it can, and hands that over.
func (r *Recognizer) attempt(job schedule.Job) error {
	failures := contents.Failures{Languages: r.languages, Problems: map[outline.Digest]string{}}
	pages, err := r.Contents.UnreadPages(job.Docs[0], r.languages)
	if err != nil {
		return err
	}
	job.Expect(len(pages))
	for _, same := range byOriginal(pages) {
		reading := &reading{Recognizer: r, job: job, pages: same}
		err := reading.run()
		if errors.Is(err, extract.ErrOtherBytes) {
			failures.Problems[same[0].Digest] = unreachable
		} else if err != nil {
			return err
		}
	}
	return r.handOver(job.Docs[0], failures)
}

func byOriginal(pages []outline.ScannedPage) (groups [][]outline.ScannedPage) {
	for i, page := range pages {
		if i == 0 || page.Digest != pages[i-1].Digest {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], page)
	}
	return groups
}

// handOver gives the files of a content its successor, once searches find the words of that.
func (r *Recognizer) handOver(doc uint32, failures contents.Failures) error {
	if err := r.Folder.CheckRoom(); err != nil {
		return err
	}
	successor, err := r.Contents.Successor(doc, failures)
	if err != nil || successor.Doc == doc {
		return err
	}
	searchable := make(chan struct{})
	r.Contents.Expedite(successor.Doc, func() { close(searchable) })
	select {
	case <-searchable:
	case <-r.Life.Done():
		return context.Cause(r.Life)
	}
	return r.Model.Update(func(tx *model.Tx) {
		for _, id := range tx.ScansOf(doc) {
			if r.Contents.Keep(successor.Doc) {
				tx.SetScans(id, successor.Doc, successor.Note.Scans)
			}
		}
	})
}
