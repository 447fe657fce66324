package model

import (
	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/tree"
)

// noteScans queues the scanned pages of a file, if OCR has yet to read them.
func (tx *Tx) noteScans(id tree.ID, note tree.Note) {
	awaits := note.Scans.Await(tx.m.languages) && tx.Doc(id) != 0
	tx.m.awaitingOCR.SetTo(uint(id), awaits)
	if awaits {
		tx.queueScans(id)
	}
}

func (v *View) queueScans(id tree.ID) {
	if v.Flags(id)&(tree.Unread|tree.Failed) == 0 {
		v.m.schedule.Recognize(v.Doc(id), int(v.Details(id).Scans.Pages))
	}
}

// QueueScans queues all that OCR has yet to read.
func (v *View) QueueScans() {
	for i := range v.m.awaitingOCR.EachSet() {
		if id := tree.ID(i); v.Live(id) && !v.IsOffline(id) {
			v.queueScans(id)
		}
	}
}

// OCRLanguages returns the set of those that OCR reads, or "" if it is off.
func (v *View) OCRLanguages() string { return v.m.languages }

// AwaitingOCR returns those of some entries whose scanned pages OCR has yet to read.
func (v *View) AwaitingOCR(within *bitset.BitSet) *bitset.BitSet {
	return v.m.awaitingOCR.Intersection(within)
}

// ScansOf returns the files that have a document whose scanned pages OCR has yet to read, the buried ones too.
func (v *View) ScansOf(doc uint32) (files []tree.ID) {
	mayHave := func(lowest, highest uint32) bool { return lowest <= doc && doc <= highest }
	v.EachDoc(&v.m.awaitingOCR, mayHave, func(id tree.ID, its uint32) {
		if its == doc && v.Details(id).Scans.Pages > 0 { // a freed id has no note
			files = append(files, id)
		}
	})
	return files
}

// SetScans gives a file the content that has the text of its scanned pages.
func (tx *Tx) SetScans(id tree.ID, doc uint32, scans outline.Scans) {
	note := tx.Details(id)
	note.Scans = scans
	tx.SetContent(id, doc, note, tx.Flags(id))
}
