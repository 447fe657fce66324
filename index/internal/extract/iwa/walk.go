package iwa

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// The types of the objects that hold text, or lead to some.
const (
	placeholder        kind = 7
	slideNote          kind = 15
	customFormatList   kind = 222
	caption            kind = 633
	storage            kind = 2001
	drawableAttachment kind = 2003
	oldStorage         kind = 2005
	footnote           kind = 2008
	textShape          kind = 2011
	highlight          kind = 2013
	stickyNote         kind = 2014
	rubyField          kind = 2042
	textFlow           kind = 2410
	shape              kind = 3004
	image              kind = 3005
	movie              kind = 3007
	group              kind = 3008
	comment            kind = 3056
	chart              kind = 5021
	tableInfo          kind = 6000
	tableModel         kind = 6001
	dataList           kind = 6005
	inlineTableInfo    kind = 6007
	dataListSegment    kind = 6011
	richTextPayload    kind = 6218
	floatingDrawables  kind = 10010
	section            kind = 10011
	drawableOrder      kind = 10015
	pageMaster         kind = 10143
)

// walker writes the text of each object once.
type walker struct {
	d       *document.Document
	objects *Objects
	taken   map[id]bool
	depth   int
	// slides counts those that have a number.
	slides int
	// customFormats has the user's formats by their UUID.
	customFormats map[string]cells.Format
	// hasLost is set once a way through the graph has broken off.
	hasLost bool
}

// Write writes the text of the document.
func (o *Objects) Write(d *document.Document) {
	w := &walker{d: d, objects: o, taken: map[id]bool{}, customFormats: map[string]cells.Format{}}
	names := slices.Sorted(maps.Keys(o.byID))
	for _, name := range names {
		if o.byID[name].kind == customFormatList {
			w.readCustomFormats(o.byID[name].message)
		}
	}
	w.root()
	d.Unplaced()
	if w.hasLost {
		w.salvage(names)
	}
}

// salvage reads the text that no way leads to any more, and with it the theme's.
func (w *walker) salvage(names []id) {
	for _, name := range names {
		switch o := w.objects.byID[name]; o.kind {
		case storage, oldStorage, comment, tableModel:
			w.visit(name)
		case dataList, dataListSegment:
			for entry := range o.children(listEntries) {
				w.line(entry.child(entryString))
			}
		}
	}
}

func (w *walker) lose(err error) {
	w.hasLost = true
	w.d.Report(err)
}

// get returns an object however often it is asked for, at a cost.
func (w *walker) get(name id) object {
	o, isKnown := w.objects.byID[name]
	if !isKnown && name != 0 {
		w.lose(fmt.Errorf("object %d is missing", name))
	}
	w.d.Unpacked(int64(len(o.message)))
	return o
}

// take returns an object the first time that it is asked for, which ends cycles and repeats.
func (w *walker) take(name id) object {
	if w.taken[name] {
		return object{}
	}
	w.taken[name] = true
	return w.get(name)
}

// descend bounds the stack.
func (w *walker) descend(read func()) {
	const maxDepth = 1000
	if w.depth == maxDepth {
		w.lose(errors.New("objects are nested too deep"))
		return
	}
	w.depth++
	read()
	w.depth--
}

// follow visits the objects that some fields lead to.
func (w *walker) follow(m message, fields ...protowire.Number) {
	for _, field := range fields {
		for name := range m.references(field) {
			w.visit(name)
		}
	}
}

// followEntries is follow for each message of a list.
func (w *walker) followEntries(m message, list, field protowire.Number) {
	for entry := range m.children(list) {
		w.follow(entry, field)
	}
}

func (w *walker) visit(name id) { w.descend(func() { w.read(w.take(name)) }) }

func (w *walker) line(text []byte) { charset.Line(w.d, bytes.TrimSpace(text)) }

func (w *walker) read(o object) {
	switch m := o.message; o.kind {
	case storage, oldStorage:
		w.storage(m)
	case slideNote, drawableAttachment, highlight, textFlow, richTextPayload, drawableOrder:
		const content = 1
		w.follow(m, content)
	case footnote:
		const containedStorage = 2
		w.follow(m, containedStorage)
	case rubyField:
		const reading = 2
		w.line(m.child(reading))
	case comment:
		const text, author, replies, authorName = 1, 3, 4, 1
		w.line(m.child(text))
		w.line(w.get(m.reference(author)).child(authorName))
		w.follow(m, replies)
	case stickyNote:
		const commentStorage = 2
		w.follow(m, commentStorage)
	case textShape:
		w.textShape(m)
	case placeholder, caption:
		w.textShape(m.super())
	case shape, image, movie:
		w.drawable(m.super())
	case group:
		const children = 2
		w.drawable(m.super())
		w.follow(m, children)
	case chart:
		w.drawable(m.super())
		w.chart(m.child(extension))
	case tableInfo:
		w.tableInfo(m)
	case inlineTableInfo:
		w.tableInfo(m.super())
	case tableModel:
		w.table(m)
	case section:
		w.section(m)
	case pageMaster:
		const headers, footers, drawables = 1, 2, 3
		w.follow(m, headers, footers, drawables)
	case floatingDrawables:
		w.floatingDrawables(m)
	}
}
