package integration

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a Chromium that finds no host.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func (f *fixture) browser() browser {
	f.t.Helper()
	needPrograms(f.t, "chromium")
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, end := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.UserDataDir(f.dir+"/chromium"), chromedp.Env("HOME="+f.dir),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	ctx, _ = chromedp.NewContext(ctx)
	f.t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		end()
		cancel()
	})
	return browser{f.t, ctx}
}

func (b browser) open(path string) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String())))
}

// follow does something that leads to another page, and waits for that.
func (b browser) follow(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 20*time.Second)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, actions...)
	check(b.t, err)
}

// click passes over the links to the folders of hits.
func (b browser) click(text string) {
	b.t.Helper()
	b.follow(chromedp.Click(chromedp.Search(fmt.Sprintf(`//a[not(parent::p)][.=%q or bdi=%[1]q]`, text))))
}

func (b browser) typing(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Steps(
		chromedp.Focus(chromedp.CSS("input")),
		chromedp.Evaluate[chromedp.Void](`document.activeElement.select()`),
		chromedp.KeyEvent(text+kb.Enter),
	)
}

// values returns what an expression gives for each element e that a selector finds.
func (b browser) values(selector, expression string) []string {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => String(%s))`, selector, expression)
	values, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](script))
	check(b.t, err)
	return values
}

func (b browser) shows(selector string, want ...string) {
	b.t.Helper()
	wantList(b.t, b.values(selector, "e.textContent.trim()"), want...)
}

func TestInABrowserASearchIsTypedNarrowedPagedAndOpened(t *testing.T) {
	t.Parallel()
	heavy(t)
	const odd = `<img src=x onerror=alert(1)> #1 100%25?.txt`
	tree := foxNotes("team/notes", 30, 0)
	tree["team/old/"+odd], tree["team/old/fox.png"] = `</p><script>document.title = "broken"</script> a "fox" 50% a/b`, pictureOf(t, 300, 200)
	f := mounted(t, tree, "--mode", "deep", "--searches-folder", "Searches")
	f.shell(`touch -d 2020-06-01 mnt/team/old/*`)
	f.ok("wait", f.mnt)
	b := f.browser()
	b.open(f.in("Searches/@search.html"))
	b.follow(chromedp.Poll[chromedp.Void](`document.activeElement.name == "query"`), chromedp.KeyEvent("fox sort=name"+kb.Enter))
	b.shows("h1", "32 hits")
	b.shows("aside li", "Text files 31", "Pictures 1", fmt.Sprint(time.Now().Year(), " 30"), "2020 2", "notes 30", "old 2")

	b.click("Next")
	b.shows(".hits h2", "00025.txt", "00026.txt", "00027.txt", "00028.txt", "00029.txt", odd, "fox.png")
	wantList(t, b.values("img", "e.naturalWidth"), "112")
	b.click("2020")
	b.shows("h1", "2 hits")
	b.click("Text files")
	b.shows(".snippet", tree["team/old/"+odd])
	b.shows("mark", "fox")
	wantList(t, b.values("input", "e.value"), "fox sort=name date=2020 type=text")
	b.click(odd)
	b.shows("pre", tree["team/old/"+odd])

	b.open(f.in(".search/@results/fox.html"))
	b.click("old")
	b.shows("h1", "2 hits")
	b.click("All folders")
	b.shows("h1", "32 hits")
	for _, text := range []string{`"a fox"`, "a/b in=team/old", "50%", "100%25 -%2A.png", "*.txt <img", ".txt onerror"} {
		b.follow(b.typing(text))
		b.shows(".hits h2", odd)
		b.click("Show as a folder")
		wantMention(t, b.values("body", "e.innerText")[0], "onerror")
		b.open(f.in(".search/@search.html"))
	}
	for text, want := range map[string]string{"   ": "Type a word", strings.Repeat("ä", 130): "too long"} {
		check(t, chromedp.Do(b.ctx, b.typing(text)))
		wantMention(t, b.values("input", "e.validationMessage")[0], want)
	}
}
