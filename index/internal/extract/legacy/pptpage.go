package legacy

// page writes the text of a slide, of its notes or of a master. A table is a group of
// shapes. Of a master, slides show all but the prompts in its placeholders.
func (p *presentation) page(records block, master bool) {
	const otherText, footer, header = 4, 9, 10
	placeholder, prompt := false, false
	for a := range records.allAtoms() {
		switch a.kind {
		case artShape:
			placeholder = false
		case rtPlaceholder:
			placeholder = a.body.u8(4) != footer && a.body.u8(4) != header
		case rtFooterPlaceholder:
			placeholder = a.body.u8(0) != footer && a.body.u8(0) != header
		case rtTextHeader:
			prompt = master && (placeholder || a.body.u32(0) != otherText)
		case rtTextChars, rtTextBytes:
			if !prompt {
				p.line(slideText(a))
			}
		case artProperties:
			p.line(wordArt(a))
		case rtHeadersFooters:
			p.headersAndFooters(a.body)
		case rtComment:
			p.labels(a.body, [3]bool{true, true}) // the author and the text, but not the initials
		}
	}
}

func slideText(a atom) string {
	switch a.kind {
	case rtTextChars:
		return a.body.unicode(2)
	case rtTextBytes:
		return a.body.unicode(1)
	}
	return ""
}

// headersAndFooters writes those of the date, the header and the footer that are on.
func (p *presentation) headersAndFooters(records block) {
	const userDate, header, footer = 0x05, 0x10, 0x20
	if first := records.atom(); first.kind == rtHeadersFootersSet {
		on := first.body.u16(2)
		p.labels(records, [3]bool{on&userDate == userDate, on&header != 0, on&footer != 0})
	}
}

// labels writes the strings of a container, which are told apart by their instance.
func (p *presentation) labels(records block, wanted [3]bool) {
	p.Unpacked(int64(len(records))) // containers may be nested
	for a := range records.atoms() {
		if a.kind == rtCString && a.instance < len(wanted) && wanted[a.instance] {
			p.line(a.body.unicode(2))
		}
	}
}
