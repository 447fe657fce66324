package textfile_test

import (
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/textfile"
)

const calendar = "BEGIN:VCALENDAR\r\n" +
	"SUMMARY:Sommerfe\r\n" +
	" st in M\xc3\r\n" +
	"\t\xbcnchen\\, im Hof\\\r\n" +
	" nBitte C:\\\\neu lesen\r\n" +
	"ATTENDEE;CN=\"Gull: An\r\n" +
	" nika\":mailto:ann@example.org\r\n" +
	"ATTACH;ENCODING=BASE64;VAL\r\n" +
	" UE=BINARY:QUJD/REVG\r\n" +
	" R0hJ/SktM\r\n" +
	"LOCATION:Quay\r\n" +
	"END:VCALENDAR\r\n"

func TestFoldedLines(t *testing.T) {
	for _, content := range []string{calendar, "\ufeff" + calendar, strings.ReplaceAll(calendar, "\r", "")} {
		r := read(t, "a.ics", content).Reports("").
			Has("SUMMARY Sommerfest in München im Hof Bitte C neu lesen", "Annika", "ann@example.org", "Quay").Lacks("QUJD", "SktM")
		onLines(t, r, map[string]int{"Sommerfest": 2, "München": 3, "Hof": 4, "lesen": 5, "ATTENDEE": 6, "Quay": 11})
	}
	read(t, "a.ics", strings.ReplaceAll(calendar, "\n", "")).Has("Sommerfest in München", "Quay").Reports("")
}

const contacts = "BEGIN:VCARD\nVERSION:2.1\n" +
	"N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=D0=98=D0=B2=D0=\n" +
	"=B0=D0=BD=20=\n" +
	"=d0=9f=d1=91=d1=82=d1=80;;\n" +
	"NOTE;quoted-printable;CHARSET=ISO-8859-1:Stra=DFe=0D=0Anum=\n" +
	"ber 1=2 three\n" +
	"ORG;CHARSET=windows-1251:\xcc\xe8\xf0\n" +
	"TITLE;CHARSET=Shift_JIS:\x95\x5cn\n" +
	"PHOTO;JPEG;BASE64:\n/9j/4AAQ\nSkZJRg/AB\n\n" +
	"LOGO:data:image/png;ba\n se64,iVBOR/w0K\n" +
	"URL:http://example.org/?a=41\n" +
	"ROLE;ENCODING=QUOTED-PRINTABLE:skipper=\n" +
	"END:VCARD\n"

func TestEncodedProperties(t *testing.T) {
	r := read(t, "a.vcf", contacts).Reports("").
		Has("Иван Пётр", "Straße number 1=2 three", "Мир", "表n", "a=41", "skipper END").Lacks("4AAQ", "SkZJRg", "iVBOR")
	onLines(t, r, map[string]int{"Иван": 3, "Пётр": 5, "number": 6, "three": 7, "Мир": 8, "skipper": 17})
}

func TestQuotedBytesWithoutACharsetAreAProblem(t *testing.T) {
	read(t, "a.vcs", "BEGIN:VCALENDAR\nSUMMARY;QUOTED-PRINTABLE:caf=E9 noir\n").Has("noir").Reports(document.Undecodable)
}

func TestMarkedCardIsNotDecodedTwice(t *testing.T) {
	read(t, "a.vcf", "\ufeffBEGIN:VCARD\nFN;CHARSET=windows-1251:Мир\nORG;CHARSET=windows-1251;QUOTED-PRINTABLE:=C4=EE=EC\n").
		Has("Мир", "Дом").Reports("")
}

func TestOtherFilesWithTheExtensionStayAsTheyAre(t *testing.T) {
	const variants = "##fileformat=VCFv4.2\n#CHROM\n\tPOS;B:C:\\new\n"
	if got := read(t, "a.vcf", variants).Text; got != variants {
		t.Errorf("got %q", got)
	}
}

func FuzzCards(f *testing.F) { fuzz(f, textfile.Cards, false, calendar, contacts) }
