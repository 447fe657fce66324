package legacy

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"

	"dowsefs/index/internal/extract/document"
)

// Ppt reads a presentation of PowerPoint 97 to 2003.
func Ppt(d *document.Document) error { return Wrapper(d) }

// The types of PowerPoint's records.
const (
	rtDocument          = 0x03e8
	rtDocumentAtom      = 0x03e9
	rtSlide             = 0x03ee
	rtSlideAtom         = 0x03ef
	rtNotes             = 0x03f0
	rtSlidePersistAtom  = 0x03f3
	rtMainMaster        = 0x03f8
	rtExternalObjects   = 0x0409
	rtFooterPlaceholder = 0x0420
	rtPlaceholder       = 0x0bc3
	rtTextHeader        = 0x0f9f
	rtTextChars         = 0x0fa0
	rtTextBytes         = 0x0fa8
	rtCString           = 0x0fba
	rtOleObjectAtom     = 0x0fc3
	rtHandout           = 0x0fc9
	rtHeadersFooters    = 0x0fd9
	rtHeadersFootersSet = 0x0fda
	rtSlideList         = 0x0ff0
	rtUserEdit          = 0x0ff5
	rtOleObjectStorage  = 0x1011
	rtBinaryTagData     = 0x138b
	rtPersistDirectory  = 0x1772
	rtComment           = 0x2ee0
)

// presentation is a PowerPoint file. Each save may append the objects that changed to
// its stream, which so holds their old versions too.
type presentation struct {
	*storage
	stream block
	// objects holds the offset of the newest version of each object, by its id.
	objects map[int]int
	seen    map[int]bool
	// slideOfNotes holds the number of a slide by the id of its notes.
	slideOfNotes map[int]int
}

func readPresentation(s *storage, system codePage) error {
	const encryptedToken = 0xf3d1c4df
	if dual := s.child("PP97_DUALSTORAGE"); dual != nil {
		dual.embedded = s.embedded
		return readPresentation(dual, system)
	}
	if s.has("PP40") {
		return TooOld
	}
	user := s.stream("Current User")
	if user.u32(12) == encryptedToken || s.has("EncryptedSummary") {
		return document.Encrypted
	}
	p := &presentation{storage: s, stream: s.stream("PowerPoint Document"), objects: map[int]int{}, seen: map[int]bool{}}
	p.slideOfNotes = map[int]int{}
	at := user.u32(16)
	if p.stream.from(at).atom().kind != rtUserEdit {
		at = p.lastEdit()
	}
	edit := p.stream.from(at).atom()
	if edit.kind != rtUserEdit && s.has("Header") {
		// PowerPoint 95 has other records, but keeps a plain copy of the outline.
		s.line(system.decode(s.stream("Text_Content")))
		return TooOld
	}
	if edit.kind == rtUserEdit && edit.body.u32(28) != 0 { // encryptSessionPersistIdRef
		return document.Encrypted
	}
	err := p.readDirectory(at)
	root := p.stream.from(p.objects[edit.body.u32(16)]).atom()
	if err != nil || root.kind != rtDocument {
		p.salvage()
		return errors.Join(document.Damaged, err)
	}
	p.document(root.body)
	return nil
}

// lastEdit finds the newest edit of a file whose Current User stream does not tell.
func (p *presentation) lastEdit() (last int) {
	at := 0
	for a := range p.stream.atoms() {
		if a.kind == rtUserEdit {
			last = at
		}
		at += atomHeader + len(a.body)
	}
	return last
}

// readDirectory follows the edits from the newest to the oldest.
func (p *presentation) readDirectory(at int) error {
	for seen := map[int]bool{}; !seen[at]; {
		seen[at] = true
		edit := p.stream.from(at).atom()
		directory := p.stream.from(edit.body.u32(12)).atom()
		if edit.kind != rtUserEdit || directory.kind != rtPersistDirectory {
			return fmt.Errorf("no edit at %d", at)
		}
		p.Unpacked(int64(len(directory.body))) // edits may share one
		for entries := directory.body; len(entries) > 0; {
			first, count := entries.u32(0)&0xfffff, entries.u32(0)>>20
			for i := range len(entries.cut(4, 4*count)) / 4 {
				if _, newer := p.objects[first+i]; !newer {
					p.objects[first+i] = entries.u32(4 + 4*i)
				}
			}
			entries = entries.from(4 + 4*count)
		}
		if at = edit.body.u32(8); at == 0 {
			break
		}
	}
	return nil
}

// object returns a slide, a master or an embedded file, the first time it is asked for.
func (p *presentation) object(id int) atom {
	at, known := p.objects[id]
	if id == 0 || known && p.seen[at] {
		return atom{}
	}
	a := p.stream.from(at).atom()
	if !known || a.short || !a.container && a.kind != rtOleObjectStorage {
		p.report(fmt.Errorf("object %d is missing or cut short", id))
	}
	if !known {
		return atom{}
	}
	p.seen[at] = true
	p.Unpacked(int64(len(a.body))) // objects may overlap
	return a
}

func (p *presentation) document(records block) {
	for a := range records.atoms() {
		switch a.kind {
		case rtDocumentAtom:
			p.page(p.object(a.body.u32(24)).body, true) // the masters of notes and of handouts
			p.page(p.object(a.body.u32(28)).body, true)
		case rtHeadersFooters:
			p.headersAndFooters(a.body)
		case rtSlideList:
			p.list(a)
		case rtExternalObjects:
			for item := range a.body.allAtoms() {
				if item.kind == rtOleObjectAtom {
					p.embeddedFile(p.object(item.body.u32(16)))
				}
			}
		}
	}
}

// list reads the masters, the slides or the notes. Each is followed by the text of its placeholders.
func (p *presentation) list(list atom) {
	const slideList, masterList, notesList = 0, 1, 2
	slides := 0
	for item := range list.body.atoms() {
		id := item.body.u32(0)
		switch {
		case item.kind != rtSlidePersistAtom:
			if list.instance != masterList {
				p.line(slideText(item))
			}
		case list.instance == slideList:
			slides++
			p.slide(slides, p.object(id).body)
		case list.instance == notesList:
			p.notes(item.body.u32(12), id)
		default:
			p.page(p.object(id).body, list.instance == masterList)
		}
	}
	p.unplaced()
}

func (p *presentation) slide(number int, records block) {
	if first := records.atom(); first.kind == rtSlideAtom {
		p.slideOfNotes[first.body.u32(16)] = number
	}
	p.onSlide(number)
	p.page(records, false)
}

func (p *presentation) notes(notesID, objectID int) {
	if number := p.slideOfNotes[notesID]; number > 0 && notesID != 0 {
		p.onSlide(number)
	} else {
		p.unplaced()
	}
	// Healthy files list notes that no longer exist.
	if p.objects[objectID] != 0 {
		p.page(p.object(objectID).body, false)
	}
}

// salvage reads every version of every object, as nothing tells which are live.
func (p *presentation) salvage() {
	for a := range p.stream.atoms() {
		switch a.kind {
		case rtDocument, rtSlide, rtNotes, rtMainMaster, rtHandout:
			p.page(a.body, a.kind == rtMainMaster || a.kind == rtHandout)
		default:
			p.embeddedFile(a)
		}
	}
}

func (p *presentation) embeddedFile(a atom) {
	if a.kind != rtOleObjectStorage || len(a.body) == 0 {
		return
	}
	if compressed := a.instance == 1; !compressed {
		p.Embed("", bytes.NewReader(a.body))
		return
	}
	file, err := zlib.NewReader(bytes.NewReader(a.body.from(4)))
	if err != nil {
		p.report(fmt.Errorf("%w: %w", document.Damaged.Inside(), err))
		return
	}
	// PowerPoint does not always end the compressed stream, so its size has to.
	p.Embed("", p.Unpacking(io.LimitReader(file, int64(a.body.u32(0)))))
}
