package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestSnippetsShowThePassagesThatMatched(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("filler ", 60_000)
	f := mounted(t, files{
		"short.txt": "The Café's\r\n\tannual  report\a is due.", "far.txt": filler + "first okapi here " + filler + "last zebu there",
		"runs.docx": docxOf(t, "a plat", "ypus swims"), "ibis.txt": "nothing",
	})
	snippet := func(query string) string {
		_, passage, _ := strings.Cut(f.ok("search", "--snippets", f.mnt, query), "\n")
		return passage
	}
	some := strings.Repeat("filler ", 10)
	for query, want := range map[string]string{
		"cafe {annual report} -okapi": `    [line 1] The **Café**'s **annual report**\a is due.` + "\n",
		"platypus~":                   "    a **platypus** swims\n",
		"zebu okap*":                  "    [line 1] " + some + "first **okapi** here " + some + "… " + some + "last **zebu** there\n",
		"ibis":                        "",
	} {
		if got := snippet(query); got != want {
			t.Errorf("%s shows %q, want %q", query, got, want)
		}
	}
	files{"fresh.txt": "ünd a wombat"}.write(t, f.mnt)
	var record struct {
		Snippet string
		Marks   [][2]int
	}
	check(t, json.Unmarshal([]byte(f.ok("search", "--snippets", "--json", f.mnt, "wombat")), &record))
	if record.Snippet != "ünd a wombat" || !slices.Equal(record.Marks, [][2]int{{6, 12}}) {
		t.Errorf("got %+v", record)
	}
	wantRefusal(t, f.run("search", "-0", "--snippets", f.mnt, "wombat"), "-0")
}
