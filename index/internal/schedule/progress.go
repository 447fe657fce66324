package schedule

import "time"

// Progress is the state of the work as a whole.
type Progress struct {
	// Scanning, Reading and Storing are set while such work is left.
	Scanning, Reading, Storing bool
	// Behind is set if results lack something for it, and Backlogged if that is more than writes.
	Behind, Backlogged bool
	// Unattended is set for an index that does no work of its own.
	Unattended bool
	Paused     bool
	LackOfRoom string
	// Pending and Done count files in the current stretch of work, which began Age ago.
	Pending, Done int
	Age           time.Duration
	// OCR counts in none of the above.
	OCR OCRProgress
}

func (s *Schedule) count(upTo Class, of ...Kind) (n int) {
	for _, kind := range of {
		for class := range upTo + 1 {
			n += s.counts[kind][class]
		}
	}
	return n
}

func (s *Schedule) pendingFiles() int { return s.count(Routine, Read, Hash, Store) }

// Progress takes no time, however much waits.
func (s *Schedule) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	starting := s.count(Routine, Startup) > 0
	p := Progress{
		Scanning:   starting || s.count(Routine, Scan) > 0,
		Reading:    s.count(Routine, Read, Hash, Repair)+s.count(Urgent, Look) > 0,
		Storing:    s.count(Routine, Store, Publish) > 0,
		Behind:     starting || s.count(Backlog, Scan, Read) > 0,
		Backlogged: starting || s.counts[Read][Backlog] > 0 || s.lackOfRoom != "",
		Unattended: s.workers[Scan] == nil,
		Paused:     s.paused,
		OCR:        s.ocrProgress(),
		LackOfRoom: s.lackOfRoom,
		Pending:    s.pendingFiles(),
		Age:        s.Now().Sub(s.busySince),
	}
	if p.Pending > 0 {
		p.Done = max(0, s.filesDone-s.count(Routine, Store))
	}
	return p
}

// IsIdle reports whether nothing is left to do.
func (p Progress) IsIdle() bool { return !p.Scanning && !p.Reading && !p.Storing }

// IsHeld reports whether background work has to wait.
func (p Progress) IsHeld() bool { return p.Paused || p.LackOfRoom != "" }

// Pace returns the files a second, and the time left at that rate; 0 if unknown. There is no telling
// the time in the first seconds, nor while a scan may find more files.
func (p Progress) Pace() (rate float64, left time.Duration) {
	const warmUp = 3 * time.Second
	if p.Done == 0 {
		return 0, 0
	}
	rate = float64(p.Done) / p.Age.Seconds()
	if p.Age < warmUp || p.Scanning {
		return rate, 0
	}
	return rate, time.Duration(float64(p.Pending) / rate * float64(time.Second))
}
