package integration

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
)

func totalsIn(records []record, top string) (lines []string) {
	for _, r := range records {
		lines = append(lines, fmt.Sprintf(".%s size=%d files=%d children=%d skipped=%d", strings.TrimPrefix(r.Path, top), r.Size, r.Files, r.Children, r.Skipped))
	}
	return lines
}

func TestFolderTotalsFollowEachChange(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/b/big": "0123456789", "a/small": "01", "c/one": "0", "top": "01234", "a/node_modules/x": "left out", ".git/": ""})
	f.shell(`cd $MNT; ln -s top c/link; echo more >> a/small; mv a/b c/`)
	want := []string{
		". size=23 files=4 children=3 skipped=2", "./c size=11 files=2 children=3 skipped=0",
		"./a size=7 files=1 children=1 skipped=1", "./top size=5 files=1 children=0 skipped=0",
	}
	wantList(t, totalsIn(f.records("du", f.mnt), f.mnt), want...)
	f.expect("type=folder size>9", "b", "c")
	wantMention(t, f.ok("du", f.mnt), "23 B", "4 files", "2 names that the rules left out, such as .git, a/node_modules")
	command, screen := f.onTerminal("du", f.in("c"))
	shown, _ := io.ReadAll(screen)
	check(t, command.Wait())
	wantMention(t, string(shown), "10 B  █████████████████████▉··  b/", "0 B  ························  link")
	wantRefusal(t, f.run("du", f.in("a/node_modules")), "dowsefs why")
	wantRefusal(t, f.run("du", f.in("missing")), "no such file")
	f.unmount()
	wantList(t, totalsIn(f.records("du", f.source), f.source), want...)
}

func TestNothingTellsAGuestOfAFileThatTheyCannotOpen(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"open/a": "twin", "open/b": "other twin", "open/c": "other twin", "open/secret": "twin", "closed/d": "twin", "closed/.e": ""}, `
		chmod 700 closed; chmod 600 open/secret; chown 61001 open/secret
		setfattr -n user.xdg.tags -v layoffs open/secret closed closed/d; setfattr -n user.xdg.tags -v menu open/a`)
	a, b := account{f, userA}, account{f, userB}
	a.sees(`ls mnt/.search/@tags`, "layoffs", "menu")
	a.sees(`ls mnt/.search/is=duplicate`, "a", "b", "c", "secret")
	a.sees(`ls mnt/.search/@duplicates | cut -c1`, "a", "b")
	a.shell(`mkdir mnt/.search/@saved/layoffs`)
	b.sees(`ls mnt/.search/@tags`, "menu")
	b.isRefused(`ls mnt/.search/@tags/layoffs`, syscall.ENOENT)
	b.sees(`ls mnt/.search/is=duplicate`, "b", "c")
	b.sees(`ls mnt/.search/@duplicates | cut -c1`, "b")
	b.sees(`ls mnt/.search/'owner=61001 OR tag=layoffs'; ls mnt/.search/@saved`)
	b.isRefused(`ls mnt/.search/@saved/layoffs`, syscall.ENOENT)
	b.isRefused(`rmdir mnt/.search/@saved/layoffs`, syscall.ENOENT)
	a.sees(`ls mnt/.search/@saved`, "layoffs")
	if sets := recordsIn(t, b.run("dupes", "--json", "mnt").stdout); len(sets) != 1 || sets[0].Size != 10 {
		t.Errorf("dupes tells a guest %+v", sets)
	}
	wantList(t, totalsIn(recordsIn(t, b.run("du", "--json", "mnt").stdout), "mnt"),
		". size=24 files=3 children=1 skipped=0", "./open size=24 files=3 children=3 skipped=0")
	wantRefusal(t, b.run("du", "mnt/open/secret"))
	wantRefusal(t, b.run("promote", "--mode", "deep", "mnt"), "only the user who mounted it")
}
