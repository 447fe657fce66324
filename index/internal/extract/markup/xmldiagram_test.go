package markup_test

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"html"
	"net/url"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/markup"
)

const model = `<mxGraphModel><root><mxCell id="root"/>
	<mxCell value="Z&#252;rich's &lt;b&gt;ga&lt;/b&gt;teway&lt;br&gt;north&amp;nbsp;wing" style="rounded=1;html=1;"/>
	<mxCell value="List&lt;Order&gt;&#xa;second > line" style="ellipse"><mxGeometry width="120"/></mxCell>
	<UserObject label="&lt;div&gt;Mail relay&lt;/div&gt;" tooltip="basement" owner="Annika" link="https://example.org" id="key">
		<mxCell style="html=1"/></UserObject></root></mxGraphModel>`

func compressed(page string) string {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_, _ = w.Write([]byte(page))
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func drawing(page string) string {
	return `<mxfile host="app"><diagram name="Cover"/><diagram name="Net &amp; rack">` + page + `</diagram></mxfile>`
}

var diagramSamples = func() []sample {
	const labels, unseen = "Zürich's gateway north wing List Order second line Annika basement Mail relay", "div|nbsp|rounded|120|key|example|app"
	packed := compressed(url.PathEscape(model))
	exported := func(content string) string { return `<svg content="` + content + `"><text>shown</text></svg>` }
	return []sample{
		{"plain", drawing(model), "Cover Net rack " + labels, unseen, ""},
		{"bare model", model, labels, unseen, ""},
		{"compressed", drawing("\n" + packed + "\n"), "Net rack " + labels, unseen, ""},
		{"compressed without escapes", drawing(compressed(model)), labels, unseen, ""},
		{"picture", exported(html.EscapeString(drawing(packed))), labels + " shown", unseen, ""},
		{"older picture", exported(url.PathEscape(drawing(packed))), labels + " shown", unseen, ""},
		{"other picture", exported("none"), "shown", "none", ""},
		{"cut short", drawing(packed[:len(packed)-40]), "gateway", "", document.Damaged},
		{"not compressed at all", drawing("?"), "Net rack", "", document.Damaged},
		{"page in a page", drawing(compressed(drawing(packed))), "Net rack", "gateway", ""},
		{"other XML", `<a><diagram name="unseen">kept</diagram><mxCell value="unseen"/></a>`, "kept", "unseen", ""},
	}
}()

func TestDiagrams(t *testing.T) {
	for _, name := range []string{"net.drawio", "net.xml", "net.drawio.svg"} {
		check(t, name, diagramSamples)
	}
}

func TestLabelsAreOnTheirPage(t *testing.T) {
	for _, page := range []string{model, compressed(model)} {
		if got := extracttest.Read(t, "net.dio", []byte(drawing(page))).PlaceOf("relay").Page; got != 2 {
			t.Errorf("the label is on page %d", got)
		}
	}
}

func FuzzDiagram(f *testing.F) { fuzz(f, markup.XML, diagramSamples) }
