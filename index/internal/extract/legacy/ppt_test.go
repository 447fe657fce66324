package legacy_test

import (
	"compress/zlib"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/legacy"
)

func atom(kind, instance int, body string) string {
	return u16(instance<<4, kind) + u32(len(body)) + body
}

func container(kind, instance int, body string) string {
	return u16(instance<<4|0xf, kind) + u32(len(body)) + body
}

func wordArt(text string) string {
	return atom(0xf00b, 2, u16(0xc0c0)+u32(2*len(text)+2)+u16(0xc0c5)+u32(8)+wide(text+"\x00font"))
}

const titleText, otherText = 0, 4

func text(kind int, words string) string { return atom(0xf9f, 0, u32(kind)) + atom(0xfa8, 0, words) }

func slide(words string) string { return container(0x3ee, 0, text(otherText, words)) }

const slides, masters, notes = 0, 1, 2

func list(kind, id int) string { return container(0xff0, kind, atom(0x3f3, 0, u32(id, 0, 0, 0, 0))) }

// presentation returns a file that was saved once for each list of objects. Their ids
// start at 1, which is the content of the document. An empty one is unchanged.
func presentation(saves ...[]string) streams {
	stream, last := "", 0
	for _, objects := range saves {
		directory := ""
		for i, object := range objects {
			if object == "" {
				continue
			}
			if i == 0 {
				object = container(0x3e8, 0, object)
			}
			directory, stream = directory+u32(1<<20|(i+1), len(stream)), stream+object
		}
		edit := atom(0xff5, 0, u32(0, 0, last, len(stream), 1, 0, 0))
		stream += atom(0x1772, 0, directory)
		stream, last = stream+edit, len(stream)
	}
	return streams{"PowerPoint Document": stream, "Current User": atom(0xff6, 0, u32(20, 0xe391c05f, last))}
}

func edited() streams {
	return presentation([]string{list(slides, 2) + list(slides, 3), slide("stale"), slide("removed")},
		[]string{list(slides, 2) + list(notes, 9)}, []string{"", slide("live")})
}

// embedding returns a presentation that holds a file, in a zlib stream with no end.
func embedding(t testing.TB, file []byte) streams {
	var packed strings.Builder
	w := zlib.NewWriter(&packed)
	if _, err := w.Write(file); err != nil || w.Flush() != nil {
		t.Fatal("cannot compress", err)
	}
	objects := container(0x409, 0, container(0xfcc, 0, atom(0xfc3, 0, u32(0, 0, 0, 0, 2, 0))))
	return presentation([]string{objects, atom(0x1011, 1, u32(len(file))+packed.String())})
}

func TestPptHasSlidesNotesAndComments(t *testing.T) {
	extracttest.ReadFixture(t, "talk.ppt").Reports("").Has(properties...).
		Has("headingword", "Привет boxword", "left right", "notesword", "commentword", "commenter", "footerword").Lacks("Click", "PPT10")
}

func TestPptHasOnlyItsLiveVersion(t *testing.T) {
	file := edited()
	file.read(t).Reports("").Has("live").Lacks("stale", "removed")
	delete(file, "Current User")
	file.read(t).Reports("").Has("live").Lacks("stale", "removed")
}

func TestMastersGiveWhatSlidesShow(t *testing.T) {
	shape := func(records string) string { return container(0xf004, 0, records) }
	master := container(0x3f8, 0, shape(text(titleText, "prompt"))+shape(atom(0xbc3, 0, u32(0, 2))+text(otherText, "hint"))+
		shape(atom(0xbc3, 0, u32(0, 9))+text(otherText, "footer"))+shape(text(otherText, "motto"))+shape(wordArt("artword")))
	headers := container(0xfd9, 4, atom(0xfda, 0, u16(0, 0x10))+atom(0xfba, 1, wide("on"))+atom(0xfba, 2, wide("off")))
	presentation([]string{list(masters, 2) + headers + container(0xff0, slides, text(titleText, "outline")), master}).
		read(t).Reports("").Has("footer motto artword on outline").Lacks("prompt", "hint", "off", "font")
}

func TestPptHasItsEmbeddedFiles(t *testing.T) {
	embedding(t, workbook(label("inner")).ole()).read(t).Reports("").Has("inner")
	readNearTheLimit(t, embedding(t, append(workbook("").ole(), zeros(16<<20)...)))
}

func TestDamagedPptKeepsItsText(t *testing.T) {
	file := edited()
	stream := file["PowerPoint Document"]
	file["PowerPoint Document"] = stream[:strings.Index(stream, "removed")+7]
	file.read(t).Reports(document.Damaged).Has("stale", "removed")
	presentation([]string{list(slides, 9) + list(slides, 2), slide("kept")}).read(t).Reports(document.Damaged).Has("kept")
}

func TestEncryptedPpt(t *testing.T) {
	file := edited()
	file["Current User"] = patched(file["Current User"], 12, u32(0xf3d1c4df))
	file.read(t).Reports(document.Encrypted).Lacks("live")
}

func TestPowerPoint95GivesItsOutline(t *testing.T) {
	file := streams{"PowerPoint Document": zeros(16), "Header": "x", "Text_Content": "caf\xe9"}
	file.read(t).Reports(legacy.TooOld).Has("café")
	for name, data := range edited() {
		file["PP97_DUALSTORAGE/"+name] = data
	}
	file.read(t).Reports("").Has("live")
}
