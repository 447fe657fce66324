package office_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/office"
	"dowsefs/query"
)

func apxl(root, inside string) string {
	return `<?xml version="1.0"?>` + "\n<" + root + ` xmlns:sf="http://developer.apple.com/namespaces/sf">` + inside + "</" + root + ">"
}

func gzipped(t testing.TB, text string) string {
	t.Helper()
	var out strings.Builder
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	return out.String()
}

var oldPages = apxl("sl:document", `<sl:SLCreationDateProperty><sl:date sf:val="2010-05-09T21:34:38+0200"/></sl:SLCreationDateProperty>
	<sf:metadata><sf:title><sf:string sfa:string="Harbour survey"/></sf:title>
	<sf:authors><sf:array><sf:string sfa:string="Port Office"/></sf:array></sf:authors></sf:metadata>
	<sl:section-prototypes><sf:p>prototype</sf:p></sl:section-prototypes><sf:header><sf:p>Running head</sf:p></sf:header>
	<sf:p>tug<sf:span>boat</sf:span><sf:lnbr/>crew <sf:ghost-text>Lorem</sf:ghost-text></sf:p>`)

func TestOldPagesIsReadInEveryLayout(t *testing.T) {
	for _, p := range []parts{{"index.xml": oldPages}, {"index.xml.gz": gzipped(t, oldPages)}, {"A.pages/index.xml": oldPages}} {
		p.read(t).Reports("").HasParts().Has("tugboat crew Lorem", "Running head").Lacks("prototype").
			HasField(query.Title, "Harbour survey").HasField(query.Author, "Port Office").
			Written(time.Date(2010, 5, 9, 19, 34, 38, 0, time.UTC))
	}
}

var oldKeynote = parts{"index.apxl": apxl("key:presentation", `<key:theme>
	<key:master-slide sfa:ID="used"><key:page><sf:p>motto</sf:p></key:page>
	<key:title-placeholder><sf:p>Double-click</sf:p></key:title-placeholder></key:master-slide>
	<key:master-slide sfa:ID="other"><key:page><sf:p>unseen</sf:p></key:page></key:master-slide></key:theme>
	<key:slide><key:title-placeholder><sf:p>opening</sf:p></key:title-placeholder></key:slide>
	<key:slide key:hidden="true"><sf:p>skipped</sf:p></key:slide>
	<key:slide><key:master-ref sfa:IDREF="used"/><key:notes><sf:p>Speak slowly</sf:p></key:notes></key:slide>`)}

func TestOldKeynoteHasSlidesAndWhatTheirMastersShow(t *testing.T) {
	got := oldKeynote.read(t).Reports("").Lacks("Double", "unseen")
	hasPlaces(t, got, places{"opening": {Slide: 1}, "skipped": {}, "motto": {Slide: 2}, "Speak": {Slide: 2}})
}

var oldNumbers = parts{"index.xml": apxl("ls:document", `<ls:stylesheet>
	<sf:cell-style sfa:ID="base" sf:ident="money"><sf:number-format sfa:ID="f" sf:format-type="1" sf:format-decimal-places="2"
		sf:format-show-thousands-separator="true"/><sf:date-format sf:fmt="d MMM y"/></sf:cell-style>
	<sf:cell-style sfa:ID="heir" sf:parent-ident="money"/><sf:cell-style sfa:ID="plain"/></ls:stylesheet>
	<ls:workspace ls:workspace-name="Berths"><sf:tabular-model sf:name="Fees"><sf:t sf:s="plain"><sf:ct sfa:s="boardwalk"/></sf:t>
	<sf:n sf:s="heir" sf:v="1234.5"/><sf:d sf:s="base" sf:cell-date="763603200"/><sf:du sf:du="5400"/>
	<sf:f sf:s="plain"><sf:fo sf:fs="=SUM(A)"/><sf:r><sf:rn sf:v="9876"><sf:cf><sf:number-format-ref sfa:IDREF="f"/></sf:cf></sf:rn></sf:r></sf:f>
	<sf:pm><sf:menu-choices><sf:t sfa:ID="a"><sf:ct sfa:s="spurned"/></sf:t><sf:t sfa:ID="b"><sf:ct sfa:s="chosen"/></sf:t></sf:menu-choices>
	<sf:proxied-cell-ref sfa:IDREF="b"/></sf:pm></sf:tabular-model></ls:workspace>
	<ls:tabular-prototypes><sf:t><sf:ct sfa:s="prototype"/></sf:t></ls:tabular-prototypes>`)}

func TestOldNumbersGivesValuesAsTypedAndAsShown(t *testing.T) {
	got := oldNumbers.read(t).Reports("").Lacks("SUM", "spurned", "prototype").
		Has("Berths Fees boardwalk 1234.5 1,234.50 2025-03-14 14 Mar 2025 1:30:00 1h 30m 9876 9,876.00 chosen")
	hasPlaces(t, got, places{"boardwalk": {Sheet: "Berths"}})
}

func TestTheIndexOfAFolderIsReadWithoutAZip(t *testing.T) {
	index := []byte(oldNumbers["index.xml"])
	var text strings.Builder
	outcome := document.Parse(&text, section(index), nil, office.IWork, nil)
	if mime := office.IdentifyXML(index); mime != "application/vnd.apple.numbers" {
		t.Errorf("it is %q", mime)
	}
	if outcome.Problem != "" || !strings.Contains(text.String(), "boardwalk") {
		t.Errorf("got %q and the problem %q", text.String(), outcome.Problem)
	}
}

func TestOldIWorkWithAPasswordIsAProblem(t *testing.T) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "index.xml", Method: 0x636c}); err != nil || w.Close() != nil {
		t.Fatal("cannot zip", err)
	}
	extracttest.Read(t, "a.pages", out.Bytes()).Reports(document.Encrypted)
}

func TestAnyOtherIndexXMLIsAMember(t *testing.T) {
	parts{"index.xml": "<document>words</document>"}.read(t).Reports("").Has("words").HasParts("index.xml")
}

func TestOtherFilesWithTheExtensionsOfIWorkAreNoProblem(t *testing.T) {
	for _, name := range []string{"server.key", "lucky.numbers", "man.pages"} {
		for _, content := range []string{"some words\n", "\x30\x82\x04\xa4\x02\x01\x00\x02\x82\x01\x01\x00"} {
			extracttest.Read(t, name, []byte(content)).Reports("")
			identified := extract.Identify([]byte(content))
			if problem := extract.Problem([]byte(name), identified, extract.Options{}.Plan(name, identified).Method, ""); problem != "" {
				t.Errorf("%s: %s", name, problem)
			}
		}
		extracttest.Read(t, name, []byte("some words\n")).Has("some words")
	}
}
