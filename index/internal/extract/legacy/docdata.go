package legacy

// dataAt returns an entry of the Data stream, without its header.
func (w *wordFile) dataAt(at int) block {
	if w.data == nil {
		w.data = w.stream("Data")
	}
	return w.data.cut(at, w.data.u32(at)).from(w.data.u16(at + 4))
}

// inlineArt returns the text of a picture in the line, if it is WordArt.
func (w *wordFile) inlineArt(at int) string {
	shape := w.dataAt(at).atom()
	if shape.kind != artShape {
		return ""
	}
	w.Unpacked(int64(len(shape.body))) // pictures may share one
	for a := range shape.body.atoms() {
		if a.kind == artProperties {
			return wordArt(a)
		}
	}
	return ""
}

// chosenEntry returns what a drop-down list shows, from its FFData.
func (w *wordFile) chosenEntry(at int) string {
	const unset = 25
	field := w.dataAt(at)
	_, rest := field.from(10).counted() // its name
	chosen := field.u16(4) >> 2 & 0x1f
	if chosen == unset {
		chosen = min(rest.u16(0), unset)
	}
	rest = rest.from(4)
	for range 5 { // a format, two texts of help and two macros, each ending in a zero
		_, rest = rest.counted()
		rest = rest.from(2)
	}
	if rest.u16(0) != 0xffff || chosen >= rest.u16(2) {
		return ""
	}
	entry, rest := rest.from(6).counted()
	for range chosen {
		entry, rest = rest.counted()
	}
	return entry.unicode(2)
}
