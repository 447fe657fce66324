package markup_test

import (
	"testing"
	"time"

	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/query"
)

func hasFieldCount(t *testing.T, got extracttest.Result, want int) {
	t.Helper()
	if fields := got.Part("").Fields; len(fields) != want {
		t.Errorf("the fields are %q, want %d", fields, want)
	}
}

func TestAPageHasItsTitleAuthorAndDate(t *testing.T) {
	got := extracttest.Read(t, "a.html", []byte(`<svg><title>icon</title></svg><title>Tides &amp; cur&shy;rents</title>
		<meta name="Author" content="Port Office"><meta name="DC.Subject" content="Harbours"><meta name="keywords" content="mooring">
		<meta name="date" content="soon"><meta name="dcterms.created" content="2025-03-14T09:30:00Z"><p>body</p><title>later</title>`)).
		Reports("").Has("icon", "mooring", "body", "later").Lacks("2025").Written(time.Date(2025, 3, 14, 9, 30, 0, 0, time.UTC)).
		HasField(query.Title, "Tides currents").HasField(query.Author, "Port Office").HasField(query.Subject, "Harbours")
	hasFieldCount(t, got, 3)
}

func TestTheInfoGroupOfRTFHasFields(t *testing.T) {
	got := extracttest.Read(t, "a.rtf", []byte(`{\rtf1\ansi{\info{\upr{\title ???}{\*\ud{\title \u1052?\u1086?\u1083?}}}
		{\author Ren\'e9}{\subject Tides}{\operator Pilot}{\creatim\yr2025\mo3\dy14\hr9\min30}{\revtim\yr2026\mo1\dy1}}body}`)).
		Reports("").Has("Pilot", "body").Written(time.Date(2025, 3, 14, 9, 30, 0, 0, time.UTC)).
		HasField(query.Title, "Мол").HasField(query.Author, "René").HasField(query.Subject, "Tides").HasParts()
	hasFieldCount(t, got, 3)
}

func TestAnInfoGroupThatIsCutShortKeepsItsText(t *testing.T) {
	extracttest.Read(t, "a.rtf", []byte(`{\rtf1{\info{\title Tide tables`)).Has("Tide tables")
}
