package contents

import (
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/schedule"
)

// Rows are weighed by the size of their text, plus a fixed cost.
const (
	rowWeight = 4 << 10
	// freshWeight is how much text a search reads for itself, rather than wait for the text index.
	freshWeight = 4 << 20
	// batchWeight is worth a batch at once. Less waits for linger to pass, since the smallest batch
	// costs 9 ms of CPU and 110 KB of writes.
	batchWeight = 4 << 20
	linger      = time.Second
	// During a backlog a batch stays open for longestBatch, and goes on whenever handfulWeight has come.
	longestBatch  = 5 * time.Second
	handfulWeight = 1 << 20
	// fullWeight holds back the readers.
	fullWeight = 32 << 20
)

// row is a row of the catalog's outbox.
type row struct {
	catalog.Row
	// record is that of the document when the row was posted, until a feeder has had it. The rows
	// of a long queue go without, since a record takes four times their memory.
	record        *catalog.Content
	weight        int64
	urgent, taken bool
	// stored ends its task in the schedule.
	stored func()
}

// outbox mirrors the catalog's, and knows how far each row has come. It needs the store's mu.
type outbox struct {
	urgent, others []*row // a row may be in both, or be taken already
	queuedWeight   int64  // of the rows that no feeder has taken
	taken          int
	// underway counts the rows of each document, and rejected has those that wait for a full scan.
	underway   map[uint32]int
	rejected   []catalog.Row
	rejections map[uint32]string

	// unindexed has the documents with text that searches cannot look up yet.
	unindexed       map[uint32]*row
	unindexedDocs   roaring.Bitmap
	unindexedWeight int64
	// fresh has those of them that searches read for themselves, however many the others are.
	fresh       roaring.Bitmap
	freshWeight int64
	// awaited has whom to tell when one of the others can be looked up.
	awaited map[uint32][]func()
	// absent has the documents that the text index lacks, where nothing will mend that.
	absent roaring.Bitmap
	// stale has those that it has with the words of format 1, and that have no row yet.
	stale   roaring.Bitmap
	lastDoc uint32

	flushing                         int
	lingering, lingered, isThrottled bool
}

func newOutbox() outbox {
	return outbox{
		underway: map[uint32]int{}, rejections: map[uint32]string{},
		unindexed: map[uint32]*row{}, awaited: map[uint32][]func(){},
	}
}

// newRow is for a row that is about to go into the catalog.
func (s *Store) newRow(doc uint32) catalog.Row {
	s.mu.Change(func() { s.outbox.underway[doc]++ })
	return catalog.Row{Sequence: s.catalog.Sequences.Next(), Doc: doc}
}

// post queues a row. The record of a document that is gone is the zero one.
func (s *Store) post(stored catalog.Row, record *catalog.Content) {
	o, textSize := &s.outbox, record.TextSize
	r := &row{Row: stored, weight: rowWeight + textSize, stored: s.schedule.Claim(schedule.Store)}
	if o.queuedWeight <= 2*fullWeight {
		r.record = record
	}
	s.queue(r)
	if textSize > 0 {
		o.noteIndexed(o.unindexed[r.Doc])
		o.unindexed[r.Doc] = r
		o.unindexedDocs.Add(r.Doc)
		o.unindexedWeight += r.weight
	}
	if !o.lingering {
		o.lingering = true
		time.AfterFunc(linger, func() {
			s.mu.Change(func() { o.lingering, o.lingered = false, o.queuedWeight > 0 })
		})
	}
}

func (s *Store) queue(r *row) {
	o := &s.outbox
	o.others = append(o.others, r)
	if r.urgent {
		o.urgent = append(o.urgent, r)
	}
	o.queuedWeight += r.weight
	s.updateThrottle()
}

// updateThrottle holds back the readers, but not for a cluster that is down: types and hashes are of
// use without it.
func (s *Store) updateThrottle() {
	isThrottled := s.outbox.queuedWeight > fullWeight && s.link.failure == nil
	if isThrottled != s.outbox.isThrottled {
		s.outbox.isThrottled = isThrottled
		s.schedule.Throttle(isThrottled)
	}
}

// Expedite puts a content ahead of the backlog's, unless it is as large as a backlog. It calls
// searchable once searches find its words, or at the latest when they fail for want of the text index.
func (s *Store) Expedite(doc uint32, searchable func()) {
	sections := s.Sections(doc)
	s.mu.Change(func() {
		o := &s.outbox
		sections = slices.DeleteFunc(sections, func(doc uint32) bool { return o.unindexed[doc] == nil })
		o.urge(sections)
		sections = slices.DeleteFunc(sections, o.fresh.Contains)
		left := len(sections)
		if left == 0 || s.link.failure != nil {
			searchable()
			return
		}
		for _, section := range sections {
			o.awaited[section] = append(o.awaited[section], func() {
				left--
				if left == 0 {
					searchable()
				}
			})
		}
	})
}

// urge takes the unindexed sections of one content.
func (o *outbox) urge(sections []uint32) {
	var weight int64
	for _, doc := range sections {
		weight += o.unindexed[doc].weight
	}
	if len(sections) > 1 && weight > fullWeight {
		return
	}
	staysFresh := o.freshWeight+weight <= freshWeight
	for _, doc := range sections {
		r := o.unindexed[doc]
		if r.urgent {
			continue
		}
		r.urgent, o.urgent = true, append(o.urgent, r)
		if staysFresh {
			o.fresh.Add(doc)
			o.freshWeight += r.weight
		}
	}
}

// noteIndexed takes a row out of unindexed, if it is there.
func (o *outbox) noteIndexed(r *row) {
	if r == nil || o.unindexed[r.Doc] != r {
		return
	}
	delete(o.unindexed, r.Doc)
	o.unindexedDocs.Remove(r.Doc)
	o.unindexedWeight -= r.weight
	if o.fresh.CheckedRemove(r.Doc) {
		o.freshWeight -= r.weight
	}
	o.release(r.Doc)
}

func (o *outbox) release(doc uint32) {
	for _, searchable := range o.awaited[doc] {
		searchable()
	}
	delete(o.awaited, doc)
}

// isWorthABatch reports whether a feeder should take the rows that wait.
func (o *outbox) isWorthABatch() bool {
	isPressing := o.queuedWeight >= batchWeight || o.lingered || o.isAwaited()
	return o.queuedWeight > 0 && isPressing
}

func (o *outbox) isAwaited() bool { return o.flushing > 0 || len(o.awaited) > 0 }

// take returns a row for a feeder, or nil if none waits.
func (s *Store) take() *row {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := &s.outbox
	for _, queue := range []*[]*row{&o.urgent, &o.others} {
		for len(*queue) > 0 {
			r := (*queue)[0]
			(*queue)[0], *queue = nil, (*queue)[1:]
			if !r.taken {
				r.taken, o.taken, o.queuedWeight = true, o.taken+1, o.queuedWeight-r.weight
				s.updateThrottle()
				return r
			}
		}
	}
	o.lingered = false
	return nil
}

// Flush returns when the text index has, on disk, all that was read before the call.
func (s *Store) Flush(ctx context.Context) error {
	mark := s.schedule.Mark(schedule.Scope{Kinds: []schedule.Kind{schedule.Store}})
	s.mu.Change(func() { s.outbox.flushing++ })
	defer s.mu.Change(func() { s.outbox.flushing-- })
	return s.schedule.Wait(ctx, mark)
}

// Unindexed is what the text index lacks at one moment.
type Unindexed struct {
	// Fresh, and the documents above LastDoc, are for a search to read by itself.
	Fresh   *roaring.Bitmap
	LastDoc uint32
	// Missing has the rest, which make a gap.
	Missing *roaring.Bitmap
	// IsUpgrading is set while some of those have the words of an earlier format.
	IsUpgrading bool
}

// Unindexed is to be asked before words are looked up.
func (s *Store) Unindexed() Unindexed {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, fresh := &s.outbox, &s.outbox.fresh
	if o.unindexedWeight <= freshWeight {
		fresh = &o.unindexedDocs
	}
	u := Unindexed{Fresh: fresh.Clone(), LastDoc: o.lastDoc, IsUpgrading: !o.stale.IsEmpty()}
	u.Missing = roaring.FastOr(&o.absent, &o.stale, roaring.AndNot(&o.unindexedDocs, fresh))
	s.layouts.addOwners(u.Fresh)
	s.layouts.addOwners(u.Missing)
	return u
}
