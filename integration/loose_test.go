package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

func onBothEngines(t *testing.T, test func(t *testing.T, engine string)) {
	t.Parallel()
	t.Run("bleve", func(t *testing.T) {
		t.Parallel()
		test(t, "--engine=bleve")
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, "--engine="+newGateway(t, httptest.NewServer).URL)
	})
}

// ranking returns the names of the hits, the best first.
func (f *fixture) ranking(query string) (names []string) {
	f.t.Helper()
	result := f.run("search", f.mnt, query)
	if result.code > 1 || strings.Contains(result.stderr, "incomplete") {
		f.t.Fatalf("%s: %+v", query, result)
	}
	for line := range strings.Lines(result.stdout) {
		names = append(names, filepath.Base(strings.TrimSpace(line)))
	}
	return names
}

func TestALooseSearchForgivesFormsSpellingsCompoundsAndSeparators(t *testing.T) {
	onBothEngines(t, func(t *testing.T, engine string) {
		f := mounted(t, files{
			"terms.txt": "Two penalties apply.", "Penalties.txt": "none", "miete.txt": "Die Kündigungsfristen der Verträge, Herr Schröder",
			"bill.txt": "Summe: 12.480,50 EUR auf DE89 3704 0044 0532 0130 00", "packed.txt": "Tel. 0301234567",
			"Inbox": mailboxOf(note("Late penalties", "no"), note("Other", "no")),
		}, engine)
		f.expect("penalty")
		f.expect("penalty match=loose", "terms.txt", "Penalties.txt", "Inbox")
		f.expect("name=penalty match=loose", "Penalties.txt")
		f.expect("subject=penalty view=parts match=loose", "Late penalties.eml")
		f.expect("{two penalty applies} -penalty match=loose", "terms.txt")
		f.expect("schroeder match=loose", "miete.txt")
		f.expect("12480.50 DE89370400440532013000 match=loose", "bill.txt")
		f.expect("030 123 45 67 match=loose", "packed.txt")
		f.expect("frist match=loose")
		f.unmount()
		wantRefusal(t, f.run("index", "--language=en,xx", f.source), `"xx"`, "ar, da, de, en")
		f.mount("--language=en,de")
		f.expect("frist vertrag match=loose", "miete.txt")
		wantMention(t, f.ok("search", "--snippets", f.mnt, "frist vertrag match=loose"), "Die **Kündigungsfristen** der **Verträge**,")
		wantMention(t, f.ok("search", "--snippets", f.mnt, "1248050 match=loose"), "**12.480,50**")
		if read := f.status().FilesRead; read != 0 {
			t.Errorf("%d files were read for another language", read)
		}
		if engine != "--engine=bleve" {
			wantMention(t, f.ok("search", "--all", engine, "frist grep={die.k} match=loose"), "miete.txt")
			wantMention(t, f.run("search", "--all", engine, "penalteis").stderr, "did you mean penalties?")
		}
	})
}

var families = strings.Fields(`penalty penalties penal report reports reported reporter use using used user try tries tried trial
	general generous generally generate the of`)

func stemOf(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// looseClause is a query with its meaning for the words of a text, exactly or loosely.
type looseClause struct {
	text  string
	holds func(words []string, isLoose bool) bool
}

func (d dice) looseClause(depth int) looseClause {
	if depth == 0 || d.oneIn(3) {
		phrase := []string{oneOf(d, families...), oneOf(d, families...)}[:oneOf(d, 1, 1, 2)]
		return looseClause{"{" + strings.Join(phrase, " ") + "}", func(words []string, isLoose bool) bool {
			same := func(a, b string) bool { return a == b || isLoose && stemOf(a) == stemOf(b) }
			for i := range len(words) - len(phrase) + 1 {
				if slices.EqualFunc(words[i:i+len(phrase)], phrase, same) {
					return true
				}
			}
			return false
		}}
	}
	a, b := d.looseClause(depth-1), d.looseClause(depth-1)
	switch d.IntN(3) {
	case 0:
		return looseClause{"( " + a.text + " " + b.text + " )", func(w []string, l bool) bool { return a.holds(w, l) && b.holds(w, l) }}
	case 1:
		return looseClause{"( " + a.text + " OR " + b.text + " )", func(w []string, l bool) bool { return a.holds(w, l) || b.holds(w, l) }}
	}
	return looseClause{"( " + a.text + " -" + b.text + " )", func(w []string, l bool) bool { return a.holds(w, l) && !b.holds(w, false) }}
}

func TestLooseAndExactEqualAScanAndTheExactHitsComeFirst(t *testing.T) {
	onBothEngines(t, func(t *testing.T, engine string) {
		d, tree := dice{rand.New(rand.NewPCG(1, 1))}, files{}
		for i := range 80 {
			for range 1 + d.IntN(12) {
				tree[fmt.Sprint(i)] += oneOf(d, families...) + " "
			}
		}
		f := mounted(t, tree, engine)
		for range 60 {
			c := d.looseClause(2)
			var exact, others []string
			for name, text := range tree {
				if c.holds(strings.Fields(text), false) {
					exact = append(exact, name)
				} else if c.holds(strings.Fields(text), true) {
					others = append(others, name)
				}
			}
			f.expect(c.text, exact...)
			got := f.ranking(c.text + " match=loose")
			if len(got) != len(exact)+len(others) {
				t.Fatalf("%s loosely finds %q, want %q and then %q", c.text, got, exact, others)
			}
			wantList(t, slices.Sorted(slices.Values(got[:len(exact)])), slices.Sorted(slices.Values(exact))...)
			wantList(t, slices.Sorted(slices.Values(got[len(exact):])), slices.Sorted(slices.Values(others))...)
		}
	})
}

func TestThePageAndTheSearchesFolderAreLooseAndOfferExact(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.txt": "two penalties"}, "--searches-folder=Searches")
	f.shell(`cd mnt/Searches; mkdir penalty 'penalty match=exact'`)
	wantList(t, names(t, f.in("Searches/penalty")), "a.txt")
	wantList(t, names(t, f.in("Searches/penalty match=exact")))
	f.expect("penalty")
	wantMention(t, textAt(t, f.in("Searches/@help.txt")), "match=exact")
	wantMention(t, f.page("penalty.html"), "<mark>penalties</mark>", `href="./penalty%20match=exact.html">Only the exact`, "penalty%20match=loose/")
	wantMention(t, f.page("penalty.csv"), "a.txt")
	wantMention(t, f.page("penalty match=exact.html"), "Nothing was found", `href="./penalty.html">Other forms too`)
	wantMention(t, f.page("two pneatlies.html"), `Did you mean <a href="./two%20penalties.html">`)
}

func TestASuggestionComesOnlyFromFilesThatTheCallerMayOpen(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{
		"open/a.txt": "the annual report on the harbour", "open/Wombat.txt": "annals", "open/b.txt": "manual of the harbor",
		"closed/c.txt": "takeover takeover",
	}, `chmod 700 "$SOURCE/closed"`)
	for query, want := range map[string]string{
		"annuel report": "'annual report'", "{annuel reprot} ext=txt": "'{annual report} ext=txt'", "annual harbor": "'annual harbour'",
		"name=wombta": "name=wombat", "takover": "takeover", "report -annual": "", "zebra": "",
	} {
		result := f.run("search", f.mnt, query)
		_, got, _ := strings.Cut(strings.TrimSuffix(result.stderr, "?\n"), "did you mean ")
		if got != want || result.stdout != "" || result.code != 1 {
			t.Errorf("%s gives %+v, want the suggestion %q", query, result, want)
		}
	}
	guest := account{f, userC}
	if result := guest.run("search", f.mnt, "takover"); result.stderr != "" {
		t.Errorf("a guest is told %q", result.stderr)
	}
	wantMention(t, guest.run("search", f.mnt, "annuel report").stderr, "annual report")
}

func TestAGuestsOrderWeighsRareWordsAndOwesNothingToHiddenFiles(t *testing.T) {
	t.Parallel()
	open, hidden := files{"open/rare.txt": "otter filler"}, files{}
	for i := range 300 {
		open[fmt.Sprintf("open/%d.txt", i)] = fmt.Sprint(strings.Repeat("badger ", 1+i%3), strings.Repeat("heron ", i%7/5), i)
		hidden[fmt.Sprintf("closed/%d.txt", i)] = fmt.Sprint(strings.Repeat("otter heron ", 200), i)
	}
	f := sharedMount(t, open, `mkdir -m 700 "$SOURCE/closed"`)
	guest := account{f, userC}
	order := func() string { return guest.run("search", f.mnt, "otter OR badger OR heron").stdout }
	before := order()
	hidden.write(t, f.mnt)
	f.ok("wait", f.mnt)
	if after := order(); after != before || !strings.HasPrefix(after, f.in("open/rare.txt")) {
		t.Errorf("the order was\n%.300s\nand is\n%.300s", before, after)
	}
}

func TestANameATitleAndASubjectCountForMoreThanTheText(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{
		"a.eml": note("Other", "the roofs and more"), "b.eml": note("Roofs", "the other and more"), "roofs.txt": "none",
		"c.html": "<title>Other</title>roofs " + strings.Repeat("filler ", 500),
	})
	for _, query := range []string{"roofs", "roof match=loose"} {
		wantList(t, f.ranking(query), "roofs.txt", "b.eml", "a.eml", "c.html")
	}
}

func TestAPrefixIsNotRefusedForTheNumberOfItsWords(t *testing.T) {
	t.Parallel()
	var words strings.Builder
	for i := range 210_000 {
		fmt.Fprint(&words, "w", i, " ")
	}
	f := mounted(t, files{"many/a.txt": words.String(), "one/b.txt": "wombat"})
	wantList(t, names(t, f.in("one/.search/text=w*")), "b.txt")
	f.expect("text=w*", "a.txt", "b.txt")
}

func TestGrepEqualsRipgrepOnARealTree(t *testing.T) {
	onBothEngines(t, func(t *testing.T, engine string) {
		needPrograms(t, "rg")
		f := newFixture(t, files{"odd.txt": "x" + strings.Repeat("0123456789", 20) + "NeedleInside9\nStraße \u212aelvin 防火墙设置\n\n"})
		f.shell(`cd "$(go env GOROOT)/src"; cp --parents $(find regexp unicode/utf8 go/scanner -name '*.go') "$SOURCE"`)
		f.mount(engine)
		for _, pattern := range []string{
			`RuneError`, `uneErro`, `func \(re \*Regexp\) Find\w+\(`, `^package (syntax|utf8)$`, `0x[0-9a-f]{6}\b`, `(onepass|backtrack)\w*\.`,
			`needleinside`, `kelvin`, `straße`, `火墙设`, `^\s*$`, `\d{5}-\d`, `e\.Err|xyzzy`, `nowhere at all`, `(?-i)EOF`, `, nil\)`,
		} {
			want := strings.Fields(f.shell(`cd "$SOURCE"; rg -il -- '` + pattern + `' . | sort || true`))
			got := strings.Fields(strings.ReplaceAll(f.run("search", f.mnt, "grep={"+pattern+"}").stdout, f.mnt, "."))
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%s finds %q, and rg %q", pattern, got, want)
			}
		}
	})
}

func TestGrepReadsDocumentsAndPartsAndMarksItsMatch(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{
		"a.docx": docxOf(t, "Invoice AB", "-20417 is due"), "b.zip": zipOf(t, "one.txt", "AB-1\n", "two.txt", "first\r\nAB-77001\r\nlast"),
		"c.txt": "AB-\n12345", "long.txt": strings.Repeat("x ", 100_000) + "AB-12345",
	})
	f.expect(`grep={ab-\d{5}}`, "a.docx", "b.zip", "long.txt")
	f.expect(`grep={ab-\d{5}} -grep=due view=parts`, "two.txt", "long.txt")
	wantMention(t, f.ok("search", "--snippets", f.mnt, `grep={^ab-\d{5}$}`), "[two.txt, line 2] first **AB-77001** last")
	if got := f.ok("search", "--snippets", f.mnt, `grep={x.*ab-1} name=long`); len(got) > 2000 || !strings.Contains(got, "[line 1] ") {
		t.Errorf("a long line gives %d bytes: %.200s", len(got), got)
	}
}
