package integration

import (
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEachMessageAttachmentAndMemberIsAFileInAResult(t *testing.T) {
	t.Parallel()
	offer := pdfOf("tiles and slates", 2, 1)
	roof := letter{
		from: "Ann Lee <ann@example.org>", to: "bob@example.org", subject: "Re: roof/gutter", body: "see the tiles",
		date: time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC), attached: []string{"papers.zip", zipOf(t, "2025/offer.pdf", offer)},
	}.String()
	f := mounted(t, files{"Inbox": mailboxOf(note("Lunch", "soup"), roof), "tiles.txt": "none"})
	f.expect("tiles", "Inbox", "tiles.txt")
	f.expect("soup slates", "Inbox")
	f.expect("soup slates view=parts")
	f.expect("tiles view=parts", "Re: roof_gutter.eml", "offer.pdf", "tiles.txt")
	f.expect("from={ann lee} written=2025-03 ext=pdf,zip view=parts", "offer.pdf", "papers.zip")
	f.expect("subject=gutter view=parts", "Re: roof_gutter.eml")
	f.expect("type=mail size<500 view=parts", "Lunch.eml")
	result := f.in(".search/tiles view=parts/")
	wantContent(t, result+"offer.pdf", offer)
	wantContent(t, result+"Re: roof_gutter.eml", roof)
	wantContent(t, result+"tiles.txt", "none")
	if r := f.onlyRecordOf("slates view=parts"); r.Path != f.in("Inbox") || r.Part != "Re: roof_gutter.eml/papers.zip/2025/offer.pdf" || r.Size != int64(len(offer)) || r.Hash != "" {
		t.Errorf("the record is %+v", r)
	}
	for _, name := range []string{"offer.pdf", "tiles.txt"} {
		wantErrno(t, "writing", os.WriteFile(result+name, nil, 0), syscall.EROFS)
		wantErrno(t, "removing", os.Remove(result+name), syscall.EROFS)
		wantErrno(t, "renaming", os.Rename(result+name, result+"other"), syscall.EROFS)
		wantErrno(t, "making a backup", os.WriteFile(result+name+"~", nil, 0o644), syscall.EROFS)
	}
	f.shell(`cp -r 'mnt/.search/tiles view=parts' copy; cmp copy/offer.pdf 'mnt/.search/slates view=parts/offer.pdf'`)
}

func TestTheColonFormOfANewFieldIsAlsoThePhraseThatItWas(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.eml": note("Big roof", "body"), "log.txt": "a call from Ann, subject: big roof; written soon"})
	f.expect("from:ann", "a.eml", "log.txt")
	f.expect("from=ann", "a.eml")
	f.expect("subject:{big roof}", "a.eml", "log.txt")
	f.expect("Subject: Roof", "log.txt")
	f.expect("written:soon", "log.txt")
	wantRefusal(t, f.run("search", f.mnt, "written=soon"), "year first")
}

func TestASnippetSaysItsPlace(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{
		"log.txt": strings.Repeat("a line\n", 99_999) + "the otter\n",
		"a.zip":   zipOf(t, "first.txt", "one\ntwo\n", "d/second.txt", "one\r\ntwo\r\nbadger", "e.pdf", pdfOf("walrus", 1, 1)),
	})
	wantMention(t, f.ok("search", "--snippets", f.mnt, "otter"), "[line 100000] ")
	wantMention(t, f.ok("search", "--snippets", f.mnt, "badger walrus"), "[d/second.txt, line 3] one two **badger** … [e.pdf, page 1] **walrus**")
	wantMention(t, f.ok("search", "--snippets", f.mnt, "badger view=parts"), "a.zip/d/second.txt\n    [line 3] one two **badger**\n")
	wantMention(t, f.ok("search", "--snippets", "--json", f.mnt, "walrus"), `"places":[{"start":0,"end":6,"part":"e.pdf","page":1}]`)
}

var partLink = regexp.MustCompile(`href="([^"]*@parts[^"]*)"`)

func TestAPageLinksToThePartThatMatched(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"mail/Inbox": mailboxOf(note("One", "no"), note("<b>Two #?", "no", "a&b.txt", "the otter"))})
	for _, name := range []string{"otter.html", "otter view=parts.html"} {
		page := f.page(name)
		links := partLink.FindAllStringSubmatch(page, -1)
		if len(links) != 1 || strings.Contains(page, "<b>") {
			t.Fatalf("%s has the links %q:\n%s", name, links, page)
		}
		target, err := url.PathUnescape(html.UnescapeString(links[0][1]))
		check(t, err)
		wantContent(t, filepath.Join(f.in(".search/@results"), target), "the otter")
		wantMention(t, page, "&lt;b&gt;Two #?.eml", "line 1")
	}
	wantMention(t, f.page("otter view=parts.csv"), `"a&b.txt","mail/Inbox/<b>Two #?.eml",9,`)
}

func TestMembersWithBadNamesGetSafeAndDistinctOnes(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 300) + ".txt"
	members := []string{"../x", "/x", "x", "X", "", "..", "a\x00b\nc", `dir\y`, "caf\xe9", "caf\xe8", long, long + ".txt", "@incomplete.txt"}
	var both, want []string
	for i, name := range members {
		both, want = append(both, name, fmt.Sprint("otter ", i)), append(want, fmt.Sprint("otter ", i))
	}
	f := mounted(t, files{"bad.zip": zipOf(t, both...)})
	result := f.in(".search/otter view=parts/")
	var got []string
	for _, name := range names(t, result) {
		got = append(got, textAt(t, result+name))
	}
	slices.Sort(got)
	slices.Sort(want)
	wantList(t, got, want...)
	paths := map[string]bool{}
	for _, r := range f.records("search", f.mnt, "otter view=parts") {
		if !filepath.IsLocal(r.Part) || paths[r.Part] || strings.ContainsAny(r.Part, "\x00\n") {
			t.Errorf("a part is called %q", r.Part)
		}
		paths[r.Part] = true
	}
}

func TestAPartOfAFileThatHasChangedIsAsItIsNowOrAnError(t *testing.T) {
	t.Parallel()
	first, second := note("Same", "otter one"), note("Same", "otter two")
	f := mounted(t, files{"a.zip": zipOf(t, "a.txt", "otter old", "b.txt", "otter b"), "Inbox": mailboxOf(first, second)}, "--no-watch")
	members, messages := f.in(".search/otter ext=txt view=parts/"), f.in(".search/otter ext=eml view=parts/")
	before := map[string]string{}
	for _, name := range names(t, messages) {
		before[name] = textAt(t, messages+name)
	}
	open, err := os.Open(members + "a.txt")
	check(t, err)
	defer open.Close()

	// The index knows nothing of this, and b.txt now has the key, and the size, that a.txt had.
	files{"a.zip": zipOf(t, "b.txt", "otter b  ", "a.txt", "otter new one"), "Inbox": mailboxOf(second)}.write(t, f.source)
	_, err = os.ReadFile(members + "a.txt")
	wantErrno(t, "opening a part that has moved", err, syscall.ESTALE)
	wantMention(t, textAt(t, f.in(".search/@error.txt")), "does not have that part")
	f.ok("wait", "--rescan", f.mnt)
	wantContent(t, members+"a.txt", "otter new one")
	for name, want := range before {
		if got, err := os.ReadFile(messages + name); err == nil && string(got) != want {
			t.Errorf("%s is another message now: %s", name, got)
		}
	}
	if old, err := io.ReadAll(open); string(old) != "otter old" {
		t.Errorf("the open part has %q, %v", old, err)
	}
	index := f.status().Index
	infoAt(t, index+"/parts")
	check(t, open.Close())
	f.unmount()
	if left, _ := filepath.Glob(index + "/parts/*"); len(left) > 0 {
		t.Errorf("the cache still has %q", left)
	}
}

func TestAUserReachesNoPartOfAFileThatTheyMayNotRead(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"open.zip": zipOf(t, "a.txt", "otter a"), "secret.zip": zipOf(t, "b.txt", "otter b")}, "chmod 600 secret.zip")
	user, result := account{f, userA}, "mnt/.search/'otter view=parts'"
	f.expect("otter view=parts", "a.txt", "b.txt")
	wantContent(t, f.in(".search/otter view=parts/b.txt"), "otter b")
	link := "mnt/.search/@results/" + partLink.FindStringSubmatch(f.page("b.txt view=parts.html"))[1]
	wantMention(t, f.shell("cat "+link), "otter b")
	user.sees("ls "+result, "a.txt")
	user.isRefused("cat "+result+"/b.txt", syscall.ENOENT)
	user.isRefused("cat "+link, syscall.ENOENT)
	user.isRefused("stat mnt/.search/@parts/secret.zip", syscall.ENOENT)
	wantMention(t, user.shell("cat "+result+"/a.txt"), "otter a")
	// What the user has listed and the cache has does not outlast their right.
	f.shell("chmod 600 source/open.zip")
	user.isRefused("cat "+result+"/a.txt", syscall.ENOENT)
}

func TestAMailboxThatGrowsIsReadFromWhereItGrew(t *testing.T) {
	t.Parallel()
	var messages []string
	for i := range 4000 {
		var body strings.Builder
		for j := range 150 {
			fmt.Fprint(&body, " w", (i*7919+j*104729)%999983)
		}
		messages = append(messages, note(fmt.Sprint("Number ", i), fmt.Sprint("only", i, body.String())))
	}
	f := mounted(t, files{"Inbox": mailboxOf(messages...)})
	index := f.status().Index
	packs := func() (size int64) {
		paths, err := filepath.Glob(index + "/text/*.pack")
		check(t, err)
		for _, path := range paths {
			size += infoAt(t, path).Size()
		}
		return size
	}
	whole := packs()
	f.unmount()
	files{"Inbox": mailboxOf(append(messages, note("Late", "otter"))...)}.write(t, f.source)
	f.mount()
	f.expect("otter view=parts", "Late.eml")
	f.expect("only7 only3999 otter", "Inbox")
	wantContent(t, f.in(".search/only3999 view=parts/Number 3999.eml"), messages[3999])
	if added := packs() - whole; added > whole/8 {
		t.Errorf("one message added %d bytes to the %d of stored text", added, whole)
	}
	// The sections that the old content leaves are swept, and those that it shared are not.
	messages[2000] = note("Changed", "badger")
	files{"Inbox": mailboxOf(messages...)}.write(t, f.mnt)
	f.unmount()
	f.mount()
	f.expect("only2000 OR otter")
	f.expect("only0 OR badger OR only3999 view=parts", "Number 0.eml", "Changed.eml", "Number 3999.eml")
	f.wantTrueIndex()
	check(t, os.Remove(f.in("Inbox")))
	eventually(t, func() error {
		if left, _ := filepath.Glob(index + "/text/*.pack"); len(left) > 0 {
			return fmt.Errorf("%q are left", left)
		}
		return nil
	})
}

func TestAMessagePastALimitCostsNoOtherMessage(t *testing.T) {
	t.Parallel()
	heavy(t)
	bomb := tarGzOf(t, "zeros.bin", strings.Repeat("\x00", 400<<20))
	f := mounted(t, files{"Inbox": mailboxOf(note("Bomb", "otter", "a.tar.gz", bomb), note("After", "otter", "b.txt", "badger")), "fine.txt": "x"})
	f.expect("otter OR badger view=parts", "Bomb.eml", "After.eml", "b.txt")
	f.expect("is=problem", "Inbox")
	wantMention(t, f.ok("why", f.in("Inbox")), "a file inside it unpacks to more than")
}

func TestTheAttachmentOfADraftHasItsRecipient(t *testing.T) {
	t.Parallel()
	draft := regexp.MustCompile(`(?m)^From: .*\n`).ReplaceAllString(note("Draft", "no", "a.txt", "otter"), "")
	f := mounted(t, files{"draft.eml": draft})
	f.expect("to=example.org ext=txt view=parts", "a.txt")
}

func TestALimitAndAPageTakeTheBestOfVeryManyParts(t *testing.T) {
	t.Parallel()
	var members []string
	for i := range 20_000 {
		members = append(members, fmt.Sprintf("m%05d.txt", i*7919%20_000), "otter")
	}
	f := mounted(t, files{"many.zip": zipOf(t, members...)})
	f.expect("otter view=parts sort=name limit=2", "m00000.txt", "m00001.txt")
	f.expect("otter view=parts sort=-name limit=2", "m19999.txt", "m19998.txt")
	wantMention(t, f.page("otter view=parts sort=name.html"), "20,000", "m00000.txt", "m00024.txt")
}

func TestAMailboxWhoseTextDoesNotFitOnTheDiskIsAProblemAndTakesNoRoom(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	var messages []string
	for i := range 300 {
		var body strings.Builder
		for range 5000 {
			fmt.Fprintf(&body, "%x\n", random.Uint64())
		}
		messages = append(messages, note(fmt.Sprint("Number ", i), "otter "+body.String()))
	}
	f := withSmallDisk(t, files{"small.txt": "otter"})
	f.mount()
	f.fillDisk(12 << 20)
	// It comes whole, since a start of it would fit, and stay searchable.
	files{"Inbox": mailboxOf(messages...)}.write(t, f.dir)
	check(t, os.Rename(f.dir+"/Inbox", f.behind("Inbox")))
	f.ok("wait", "--rescan", f.mnt)
	wantMention(t, f.ok("why", f.in("Inbox")), "does not fit on the disk of the index")
	files{"later.txt": "otter"}.write(t, f.mnt)
	f.expect("otter", "small.txt", "later.txt")
}
