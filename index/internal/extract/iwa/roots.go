package iwa

import "errors"

// Program is the one that wrote a document.
type Program int

// The programs.
const (
	Unknown Program = iota
	Pages
	Numbers
	Keynote
)

// Program tells by the root, which is in the component Document.iwa.
func (o *Objects) Program() Program {
	const pagesRoot, otherRoot, numbersSuper, keynoteShow = 10000, 1, 8, 2
	switch root := o.byID[rootID]; {
	case root.kind == pagesRoot:
		return Pages
	case root.kind != otherRoot:
	case root.child(numbersSuper) != nil:
		return Numbers
	case root.child(keynoteShow) != nil:
		return Keynote
	}
	return Unknown
}

func (w *walker) root() {
	root := w.get(rootID).message
	switch w.objects.Program() {
	case Pages:
		const floatingDrawables, bodyStorage, section, zOrder = 3, 4, 5, 20
		w.follow(root, bodyStorage, section, floatingDrawables, zOrder)
	case Numbers:
		const sheets = 1
		for sheet := range root.references(sheets) {
			w.sheet(w.take(sheet))
		}
	case Keynote:
		const show = 2
		w.show(w.get(root.reference(show)).message)
	default:
		w.lose(errors.New("the document has no root"))
	}
}

// section reads the headers, footers and backgrounds of a part of a Pages document.
func (w *walker) section(m message) {
	const firstDiffers, evenDiffers, firstMaster, evenMaster, oddMaster = 18, 19, 23, 24, 25
	w.follow(m, oddMaster)
	if m.flag(firstDiffers) {
		w.follow(m, firstMaster)
	}
	if m.flag(evenDiffers) {
		w.follow(m, evenMaster)
	}
}

func (w *walker) floatingDrawables(m message) {
	const pageGroups, background, foreground, drawables, drawable = 1, 2, 3, 4, 1
	for page := range m.children(pageGroups) {
		w.followEntries(page, background, drawable)
		w.followEntries(page, foreground, drawable)
		w.followEntries(page, drawables, drawable)
	}
}

func (w *walker) sheet(sheet object) {
	const sheetKind, name, drawables, oldHeader, oldFooter, headers, footers = 2, 1, 2, 15, 16, 18, 19
	if sheet.kind != sheetKind { // a form only shows another sheet's table
		return
	}
	w.d.OnSheet(string(sheet.child(name)))
	w.line(sheet.child(name))
	w.follow(sheet.message, drawables, headers, footers, oldHeader, oldFooter)
}

func (w *walker) show(m message) {
	const slideTree, rootNode, nodes = 3, 1, 2
	tree := m.child(slideTree)
	w.slideNode(tree.reference(rootNode))
	for node := range tree.references(nodes) {
		w.slideNode(node)
	}
}

// slideNode reads a slide and those that are indented under it. Keynote gives no number to one that is skipped.
func (w *walker) slideNode(name id) {
	const children, slide, isSkipped = 1, 2, 4
	node := w.take(name)
	switch {
	case node.reference(slide) == 0:
	case node.flag(isSkipped):
		w.d.Unplaced()
	default:
		w.slides++
		w.d.OnSlide(w.slides)
	}
	w.slide(w.take(node.reference(slide)).message)
	for child := range node.references(children) {
		w.descend(func() { w.slideNode(child) })
	}
}

// slideDrawables is the field that has the shapes of a slide or a master.
const slideDrawables = 7

func (w *walker) slide(m message) {
	const title, body, master, note, zOrder = 5, 6, 17, 27, 42
	w.follow(m, title, body, slideDrawables, zOrder, note)
	w.master(w.take(m.reference(master)).message)
}

// master reads the shapes that show through. Those with a tag are placeholders, as title and body are.
func (w *walker) master(m message) {
	const tags, tagged = 28, 2
	for tag := range m.children(tags) {
		w.taken[tag.reference(tagged)] = true
	}
	for drawable := range m.references(slideDrawables) {
		if w.objects.byID[drawable].kind != placeholder {
			w.visit(drawable)
		}
	}
}
