package markup

import (
	"cmp"
	"strings"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// destination is where the text of a group goes.
type destination uint8

const (
	shown destination = iota
	// container has no text, but destinations in it may.
	container
	// skipped has no text, nor has anything in it.
	skipped
	fontTable
	propertyName
	objectData
	htmlTag
	creationTime
)

// asides are the destinations whose text lies outside the flow of the body.
var asides = document.Set(`header headerl headerr headerf footer footerl footerr footerf footnote annotation atnauthor shptxt dptxbxtext
	title subject author operator keywords doccomm company manager category ffl xe tc tcn`)

// destinations has the others. Any that follows \* and is not listed is skipped.
var destinations = func() map[string]destination {
	table := map[string]destination{"fonttbl": fontTable, "sn": propertyName, "objdata": objectData, "mr": shown, "result": shown}
	table["creatim"] = creationTime
	for word := range strings.FieldsSeq("shp shpgrp shpinst sp do shppict pict picprop object formfield fldinst moMath moMathPara") {
		table[word] = container
	}
	for word := range strings.FieldsSeq(`colortbl stylesheet comment list listlevel listname listtable listoverridetable revtbl filetbl nonshppict shprslt nonesttables
		txe rxe pn pntxta pntxtb ftnsep ftnsepc ftncn aftnsep aftnsepc aftncn template bkmkstart bkmkend private mmathPict`) {
		table[word] = skipped
	}
	return table
}()

var (
	specials = map[string]rune{
		"par": '\n', "sect": '\n', "page": '\n', "column": '\n', "line": '\n', "cell": '\n', "nestcell": '\n', "row": '\n', "nestrow": '\n',
		"tab": '\t', "pmartabql": '\t', "pmartabqc": '\t', "pmartabqr": '\t', "pindtabql": '\t', "pindtabqc": '\t', "pindtabqr": '\t',
		"emdash": '—', "endash": '–', "emspace": ' ', "enspace": ' ', "qmspace": ' ', "bullet": '•', "zwbo": '\u200b',
		"lquote": '‘', "rquote": '’', "ldblquote": '“', "rdblquote": '”', "objattph": ' ',
	}
	// shownProperties are the text of WordArt, and what describes a picture.
	shownProperties = document.Set("gtextUNICODE wzDescription")
	// ownFontPages are the values of \fcharset that count in RTF, beyond those of [charset.FontPage].
	ownFontPages = map[int]int{
		0: 1252, 78: 10001, 79: 10003, 80: 10008, 81: 10002, 83: 10005, 84: 10004, 85: 10006, 86: 10081, 87: 10021,
		88: 10029, 89: 10007, 130: 1361, 179: 1256, 180: 1256, 181: 1255, 254: 437, 255: 850,
	}
	characterSets = map[string]int{"mac": 10000, "pc": 437, "pca": 850}
)

const (
	defaultFont   = -1
	symbolCharset = 2
	maxFonts      = 1 << 16
)

// font is an entry of the font table. Without a page, the document's counts.
type font struct {
	page    encoding.Encoding
	symbols bool
}

// pageOf returns the encoding of a code page. For one that is unknown it is UTF-8, in
// which the bytes beyond ASCII do not decode.
func pageOf(number int) encoding.Encoding {
	if e := charset.CodePage(number); e != nil {
		return e
	}
	return encoding.Nop
}

// word obeys a control word, whose parameter is 1 if it has none.
func (p *rtf) word(word string, n int) {
	if p.twin || p.destination == skipped {
		p.twin = p.twin && word != "ud"
		return
	}
	switch word {
	case "u":
		p.addUnit(n)
		p.toSkip = p.fallback
	case "uc":
		p.fallback = max(n, 0)
	case "info":
		p.destination, p.fontless, p.inInfo = container, true, true
	case "yr", "mo", "dy", "hr", "min", "sec":
		if p.destination == creationTime {
			p.created[word] = n
		}
	case "listtext", "pntext":
		p.label = true
	case "fldrslt": // part of the flow, even after \*
	case "upr":
		p.twin = true
	case "f":
		p.font = n
	case "deff":
		p.mainFont = n
	case "fcharset", "cpg":
		p.defineFont(word, n)
	case "ansicpg":
		if n > 0 {
			p.page = pageOf(n)
		}
	case "mac", "pc", "pca":
		p.page = pageOf(characterSets[word])
	case "plain":
		p.font, p.deleted = defaultFont, false
	case "deleted", "mvfrom":
		p.deleted = n != 0
	case "fromhtml":
		p.fromHTML = true
	case "htmlrtf":
		p.notHTML = n != 0 && p.fromHTML
	case "htmltag":
		if p.destination = skipped; p.fromHTML {
			p.destination, p.notHTML, p.fontless = htmlTag, false, true
		}
	default:
		if r, ok := specials[word]; ok {
			p.addRune(r)
		} else {
			p.enter(word)
		}
	}
}

func (p *rtf) defineFont(word string, n int) {
	if p.destination != fontTable || len(p.fonts) == maxFonts {
		return
	}
	fontPage := cmp.Or(charset.FontPage(n), ownFontPages[n])
	switch f := p.fonts[p.font]; {
	case word == "fcharset" && n == symbolCharset:
		p.fonts[p.font] = font{symbols: true}
	case word == "cpg" && charset.CodePage(n) != nil:
		p.fonts[p.font] = font{page: pageOf(n)}
	case word == "fcharset" && fontPage != 0 && f.page == nil:
		p.fonts[p.font] = font{page: pageOf(fontPage)}
	}
}

// enter starts the destination that a word names, if it names one.
func (p *rtf) enter(word string) {
	switch to, known := destinations[word]; {
	case p.inInfo && infoFields[word] != nil:
		p.destination, p.field = shown, word
	case asides[word] || word == "sv" && shownProperties[strings.TrimSpace(string(p.property))]:
		p.destination, p.aside = shown, true
		p.addRune('\n')
	case known:
		if word == "pict" || word == "object" || word == "moMath" || word == "mr" {
			p.destination = shown
			p.addRune(' ')
		}
		if p.destination = to; to == propertyName {
			p.property = p.property[:0]
		}
	case p.starred:
		p.destination = skipped
	}
}
