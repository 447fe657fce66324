package schedule

import "time"

// ocr is what the schedule knows of the reading of scanned pages.
type ocr struct {
	// tasks has the one of each document.
	tasks map[uint32]*task
	// pagesLeft sums up those of the tasks. pagesDone and spent measure the current stretch of work.
	pagesLeft, pagesDone int
	spent                time.Duration
	// fault holds all of them, and putOff says why one has ended unfinished.
	fault, putOff string
}

// Recognize queues the reading of a document's scanned pages, of which there are at most so many.
func (s *Schedule) Recognize(doc uint32, pages int) {
	s.change(func() {
		if s.workers[Recognize] == nil {
			return
		}
		if t := s.ocr.tasks[doc]; t != nil {
			t.overtaken = t.started // a file may have got the document after the worker looked
			return
		}
		if len(s.ocr.tasks) == 0 {
			s.ocr.pagesDone, s.ocr.spent = 0, 0
		}
		s.addRecognition(&task{Cause: s.newCause(Routine), pages: pages}, doc)
	})
}

func (s *Schedule) addRecognition(t *task, doc uint32) {
	t.Details = Details{Kind: Recognize, Docs: []uint32{doc}}
	s.ocr.tasks[doc] = t
	s.ocr.pagesLeft += t.pages
	s.add(t)
	s.enqueue(t)
}

func (s *Schedule) finishRecognition(t *task) {
	delete(s.ocr.tasks, t.Docs[0])
	s.ocr.pagesLeft -= t.pages
	if t.overtaken {
		s.addRecognition(&task{Cause: t.Cause}, t.Docs[0])
	}
}

// LackOCR holds the reading of scanned pages for a reason, until it is called with "". Nobody waits for it meanwhile.
func (s *Schedule) LackOCR(reason string) {
	s.change(func() {
		s.ocr.fault = reason
		s.generation++
	})
}

// isOCRHeld makes it the last stage: all else that a scan has found is searchable first.
func (s *Schedule) isOCRHeld() bool {
	return s.paused || s.ocr.fault != "" || s.counts[Read][Backlog] > 0 || s.count(Routine, Startup) > 0
}

// PutOff says why a recognition ends unfinished. That is told until [Schedule.TakeUpOCR].
func (j Job) PutOff(reason string) { j.schedule.mu.Change(func() { j.schedule.ocr.putOff = reason }) }

// TakeUpOCR comes before all that is unfinished is queued again.
func (s *Schedule) TakeUpOCR() { s.mu.Change(func() { s.ocr.putOff = "" }) }

// Expect says how many pages a recognition has left.
func (j Job) Expect(pages int) {
	s := j.schedule
	s.mu.Change(func() { s.ocr.pagesLeft, j.task.pages = s.ocr.pagesLeft+pages-j.task.pages, pages })
}

// Recognized says that one of them is done, and how long it kept a core busy.
func (j Job) Recognized(took time.Duration) {
	s := j.schedule
	s.mu.Change(func() {
		j.task.pages--
		s.ocr.pagesLeft--
		s.ocr.pagesDone++
		s.ocr.spent += took
	})
}

// OCRProgress is the state of the reading of scanned pages.
type OCRProgress struct {
	// IsBusy is set while any document has a task.
	IsBusy               bool
	PagesDone, PagesLeft int
	// TimeLeft is 0 until a page is done.
	TimeLeft time.Duration
	// Fault says why the work waits, if the program is missing, and PutOff why some of it is to be tried again.
	Fault, PutOff string
}

// Obstacle says why scans are not being read, or returns "".
func (p OCRProgress) Obstacle() string {
	if p.IsBusy && p.Fault != "" {
		return p.Fault
	}
	return p.PutOff
}

func (s *Schedule) ocrProgress() OCRProgress {
	p := OCRProgress{IsBusy: len(s.ocr.tasks) > 0, PagesLeft: s.ocr.pagesLeft, Fault: s.ocr.fault, PutOff: s.ocr.putOff}
	if p.IsBusy && s.ocr.pagesDone > 0 {
		p.PagesDone = s.ocr.pagesDone
		p.TimeLeft = s.ocr.spent / time.Duration(p.PagesDone*s.Cores) * time.Duration(p.PagesLeft)
	}
	return p
}
