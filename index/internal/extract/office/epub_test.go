package office_test

import (
	"testing"

	"dowsefs/index/internal/extract/document"
)

var novel = parts{
	"mimetype":               "application/epub+zip",
	"META-INF/container.xml": `<container><rootfile full-path="b/book.opf" media-type="application/oebps-package+xml"/></container>`,
	"b/book.opf": `<package xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Voyage</dc:title><dc:identifier>urn:uuid:abc</dc:identifier>
		<dc:description>&lt;em>Récit&lt;/em> of the sea</dc:description>
		<item id="2" href="two.html" media-type="application/xhtml+xml"/><item id="1" href="one%20a.html" media-type="application/xhtml+xml"/>
		<item id="toc" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
		<item id="nav" href="../nav.html" media-type="application/xhtml+xml" properties="scripted nav"/>
		<itemref idref="1"/><itemref idref="2"/></package>`,
	"b/one a.html": "<html><body>départ</body></html>",
	"b/two.html":   "<html><body>arrival</body></html>",
	"b/toc.ncx":    "<ncx><navLabel><text>Old&nbsp;contents</text></navLabel></ncx>",
	"nav.html":     "<html><body>New contents</body></html>",
}

func encrypting(name string) parts {
	return novel.with(parts{"META-INF/encryption.xml": `<encryption><EncryptedData><CipherReference URI="` + name + `"/></EncryptedData></encryption>`})
}

func TestABookIsReadInTheOrderOfItsSpine(t *testing.T) {
	novel.read(t).Reports("").Has("Voyage", "Récit of the sea", "départ arrival", "Old contents", "New contents").Lacks("em", "uuid")
}

func TestDRMIsAProblemButAnObfuscatedFontIsNot(t *testing.T) {
	encrypting("b/one%20a.html").read(t).Reports(document.Encrypted).Has("Voyage", "arrival").Lacks("départ")
	encrypting("b/font.otf").read(t).Reports("").Has("départ")
}

func TestAMissingChapterIsAProblem(t *testing.T) {
	novel.without("b/one a.html").read(t).Reports(document.Damaged).Has("arrival")
}
