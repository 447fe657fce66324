package markup

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/base64"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// diagram is the state of reading what draw.io saves. Its words are in attributes. A page may be
// compressed, and an exported SVG has the whole file in an attribute of its root.
type diagram struct {
	nesting
	pages int
	// packed gathers a compressed page.
	packed []byte
	// label waits for the cell that tells whether it is HTML.
	label string
}

// nesting is where a tree's XML was found. Only deeper ones are looked into.
type nesting uint8

const (
	inFile nesting = iota
	inPicture
	inPage
)

// unseenData are the attributes of a shape that are not among the data that the user gave it.
var unseenData = document.Set("id label link linktarget placeholders placeholder treeroot")

func (t *tree) isPage() bool {
	return len(t.stack) == 2 && t.stack[1].local == "diagram" && t.stack[0].local == "mxfile"
}

// openInDiagram follows the opening of each element.
func (t *tree) openInDiagram(attributes []byte) {
	e := t.top()
	switch {
	case t.isPage():
		t.diagram.pages++
		if t.diagram.nesting == inFile {
			t.d.OnPage(t.diagram.pages)
		}
		charset.Line(t.d, []byte(valuesOf(attributes)["name"]))
	case e.inModel && e.local == "mxCell":
		if t.diagram.label != "" || bytes.Contains(attributes, []byte("value")) {
			values := valuesOf(attributes)
			t.writeLabel(t.diagram.label+values["value"], slices.Contains(strings.Split(values["style"], ";"), "html=1"))
		}
	case e.inModel && bytes.Contains(attributes, []byte("label=")):
		t.flushDiagram()
		t.openShape(valuesOf(attributes))
	case len(t.stack) == 1 && e.local == "svg" && t.diagram.nesting == inFile && bytes.Contains(attributes, []byte("content=")):
		t.readSource(valuesOf(attributes)["content"])
	}
}

// valuesOf has the names of attributes in lower case.
func valuesOf(attributes []byte) map[string]string {
	z := html.NewTokenizer(io.MultiReader(strings.NewReader("<a"), bytes.NewReader(attributes), strings.NewReader(">")))
	z.Next()
	z.TagName()
	return attributesOf(z)
}

func (t *tree) openShape(values map[string]string) {
	t.diagram.label = values["label"]
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := []byte(values[name])
		if !unseenData[name] && !isBase64(value) {
			charset.Line(t.d, value)
		}
	}
}

func (t *tree) writeLabel(label string, isHTML bool) {
	t.diagram.label, t.parted = "", true
	if !isHTML || !strings.ContainsAny(label, "<&") {
		charset.Line(t.d, []byte(label))
		return
	}
	t.d.Break()
	_ = readHTML(t.d, strings.NewReader(label)) // a fault of the HTML is not the file's
}

func (t *tree) gatherPage(text []byte) {
	if len(t.diagram.packed)+len(text) > maxToken {
		t.d.Report(document.LargeMember)
		return
	}
	t.diagram.packed = append(t.diagram.packed, text...)
}

// flushDiagram writes what waits for the end of its element.
func (t *tree) flushDiagram() {
	if t.diagram.label != "" {
		t.writeLabel(t.diagram.label, false)
	}
	packed := bytes.TrimSpace(t.diagram.packed)
	t.diagram.packed = nil
	if len(packed) > 0 && t.diagram.nesting < inPage {
		t.d.Report(t.readPage(packed))
	}
}

// readPage undoes base64, deflate and percent-encoding.
func (t *tree) readPage(packed []byte) error {
	encoded := bytes.Join(bytes.Fields(bytes.TrimRight(packed, "=")), nil)
	deflated := base64.NewDecoder(base64.RawStdEncoding, bytes.NewReader(encoded))
	page, err := io.ReadAll(io.LimitReader(t.d.Unpacking(flate.NewReader(deflated)), maxToken))
	if len(page) == maxToken {
		t.d.Report(document.LargeMember)
	}
	t.readNested(string(page), inPage)
	return err
}

// readSource reads the diagram that a picture was made of. The picture shows only one of its pages.
func (t *tree) readSource(content string) {
	decoded, err := base64.StdEncoding.DecodeString(content)
	if err == nil {
		content = string(decoded)
	}
	start := content[:min(len(content), 200)]
	if strings.Contains(start, "mxfile") || strings.Contains(start, "mxGraphModel") {
		t.readNested(content, inPicture)
	}
}

func (t *tree) readNested(source string, where nesting) {
	if strings.HasPrefix(source, "%") {
		// One that is cut short may end within an escape.
		last := strings.LastIndexByte(source, '%')
		if last > len(source)-len("%00") {
			source = source[:last]
		}
		var err error
		source, err = url.PathUnescape(source)
		t.d.Report(err)
	}
	nested := readTree(t.d, bufio.NewReader(strings.NewReader(source)), where)
	if len(nested.stack) > 0 {
		t.d.Report(document.Damaged)
	}
	t.parted = true
}
