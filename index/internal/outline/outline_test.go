package outline

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"dowsefs/query"
)

// mailbox has a message with an attachment, and one that is cut short.
var mailbox = []Mark{
	{Kind: Collection},
	{Kind: Message, Numbers: []uint64{1}, Text: []byte("Inbox")},
	{Kind: Field, At: 5, Numbers: []uint64{uint64(query.Subject)}, Text: []byte("Roof")},
	{Kind: Field, At: 9, Numbers: []uint64{uint64(query.From)}, Text: []byte("Ann")},
	{Kind: Written, At: 9, Numbers: []uint64{1_700_000_000}},
	{Kind: Mention, At: 20, Numbers: []uint64{10}},
	{Kind: Member, At: 30, Numbers: []uint64{2, math.MaxUint64}, Text: []byte("offer.pdf")},
	{Kind: Page, At: 30, Numbers: []uint64{1}},
	{Kind: Page, At: 200, Numbers: []uint64{2}},
	{Kind: End, At: 300, Numbers: []uint64{1234, 0xcafe}, Text: []byte("application/pdf")},
	{Kind: End, At: 310, Numbers: []uint64{2000, 7}, Text: []byte("message/rfc822")},
	{Kind: Message, At: 310, Numbers: []uint64{2001}},
	{Kind: End, At: 320},
}

func encode(marks []Mark) (stored []byte) {
	var at int64
	for _, m := range marks {
		stored = Append(stored, m.At-at, m.Kind, string(m.Text), m.Numbers...)
		at = m.At
	}
	return stored
}

// decode gives nil for what a mark has none of.
func decode(stored []byte) (marks []Mark) {
	for m := range Marks(stored) {
		m.Numbers = append([]uint64(nil), m.Numbers...)
		m.Text = append([]byte(nil), m.Text...)
		marks = append(marks, m)
	}
	return marks
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func TestMarksAreReadAsTheyWereWritten(t *testing.T) {
	want(t, "marks", decode(encode(mailbox)), mailbox)
}

func TestAnOutlineThatIsCutShortKeepsItsWholeMarks(t *testing.T) {
	stored := encode(mailbox)
	for i := 1; i < len(mailbox); i++ {
		for size := len(encode(mailbox[:i])); size < len(encode(mailbox[:i+1])); size++ {
			want(t, fmt.Sprint(size, " bytes"), decode(stored[:size]), mailbox[:i])
		}
	}
}

func TestAnOutlineGivesEachPartItsPathAndChecksum(t *testing.T) {
	var got []string
	for _, p := range Read(encode(mailbox)).Parts[1:] {
		got = append(got, fmt.Sprintf("%s at %s: %v %d %x %q", p.Path(), p.Locator(), p.IsWhole, p.Size, p.CRC, p.MIME))
	}
	want(t, "parts", got, []string{
		`Inbox/Roof.eml at 1: true 2000 7 "message/rfc822"`,
		`Inbox/Roof.eml/offer.pdf at 1-2-18446744073709551615: true 1234 cafe "application/pdf"`,
		`(no subject).eml at 2001: false 0 0 ""`,
	})
}

func TestAPartsTextLacksNamesAndTheTextOfPartsInIt(t *testing.T) {
	o := Read(encode(mailbox))
	message, offer, last := o.Parts[1], o.Parts[2], o.Parts[3]
	want(t, "stretches", o.Stretches(), []Stretch{{0, 20, message}, {30, 300, offer}, {300, 310, message}, {310, 320, last}})
}

func TestAPlaceHoldsUntilTheNextOrItsPartsEnd(t *testing.T) {
	o := Read(encode(mailbox))
	for offset, place := range map[int64]query.Place{
		0:   {Part: "Inbox/Roof.eml"},
		199: {Part: "Inbox/Roof.eml/offer.pdf", Page: 1},
		200: {Part: "Inbox/Roof.eml/offer.pdf", Page: 2},
		300: {Part: "Inbox/Roof.eml"},
	} {
		want(t, fmt.Sprint("offset ", offset), o.RunAt(offset).Place(), place)
	}
}

func TestAnAttachmentHasItsMessagesSenderAndDateButNotItsSubject(t *testing.T) {
	offer := Read(encode(mailbox)).Parts[2]
	want(t, "senders", slices.Collect(offer.Values(query.From)), [][]byte{[]byte("Ann")})
	want(t, "subjects", slices.Collect(offer.Values(query.Subject)), nil)
	var seconds []int64
	for date := range offer.Dates() {
		seconds = append(seconds, date.Unix())
	}
	want(t, "dates", seconds, []int64{1_700_000_000})
}

func TestALocatorIsReadAsItWasWritten(t *testing.T) {
	for _, locator := range []Locator{{0}, {7, 1, math.MaxUint64}} {
		got, err := ParseLocator(locator.String())
		want(t, "error", err, nil)
		want(t, "locator", got, locator)
	}
	for _, text := range []string{"", "-1", "1-", "1--2", "+1", "a", "18446744073709551616"} {
		got, err := ParseLocator(text)
		if err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func TestAStoredNameLeadsNowhereElse(t *testing.T) {
	for stored, safe := range map[string]string{
		"a/b.txt":                         "a/b.txt",
		"/../../a/./b":                    "a/b",
		`..\a\b`:                          "a/b",
		"/ .. /\x00../a":                  "a",
		"a\nb\x00c":                       "a b c",
		"caf\xe9":                         "caf\ufffd",
		"..":                              "",
		strings.Repeat("d/", 99) + "a":    strings.Repeat("d/", 63) + "a",
		strings.Repeat("防", 100) + ".pdf": strings.Repeat("防", 65) + ".pdf",
	} {
		want(t, stored, SafePath(stored), safe)
	}
}

func TestASubjectGivesOneVisibleName(t *testing.T) {
	for subject, name := range map[string]string{
		"Re:  the\r\n roof":      "Re: the roof.eml",
		`../a\b`:                 "_a_b.eml",
		" . ":                    "(no subject).eml",
		strings.Repeat("x", 300): strings.Repeat("x", 196) + ".eml",
	} {
		want(t, subject, messageName(subject), name)
	}
}

func TestANumberTellsNamesApartHoweverLongTheyAre(t *testing.T) {
	for name, numbered := range map[string]string{
		"a.d/b.txt":                       "a.d/b (2).txt",
		"a.d/b":                           "a.d/b (2)",
		strings.Repeat("x", 196) + ".pdf": strings.Repeat("x", 192) + " (2).pdf",
		"a." + strings.Repeat("x", 198):   "a." + strings.Repeat("x", 194) + " (2)",
	} {
		want(t, name, Numbered(name, 2), numbered)
	}
}

func isSafe(name string) bool {
	isPlain := fs.ValidPath(name) && !strings.ContainsFunc(name, unicode.IsControl)
	return name == "" || isPlain && len(path.Base(name)) <= longestName
}

func FuzzAnyBytesGiveOrderedRunsAndSafePaths(f *testing.F) {
	f.Add(encode(mailbox))
	f.Add(encode(mailbox[9:]))
	f.Add(Append(nil, 3, Member, "../\x00/\xff"))
	f.Add(Append(nil, math.MaxInt64, Mention, "", math.MaxUint64))
	f.Add(bytes.Repeat([]byte{0xff}, 30))
	f.Fuzz(func(t *testing.T, stored []byte) {
		marks := decode(stored)
		want(t, "marks written again", decode(encode(marks)), marks)
		o := Read(stored)
		for _, run := range o.Runs {
			want(t, "the run at a run's start", o.RunAt(run.Start), run)
		}
		var end int64
		for _, s := range o.Stretches() {
			if s.Start < end || s.End <= s.Start {
				t.Errorf("a stretch from %d to %d follows one up to %d", s.Start, s.End, end)
			}
			end = s.End
		}
		for _, p := range o.Parts {
			if !isSafe(p.Path()) {
				t.Errorf("a part has the path %q", p.Path())
			}
		}
	})
}
