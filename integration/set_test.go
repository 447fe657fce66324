package integration

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

const defaultSettings = `--mode content
--rules hidden,dev,system,gitignore
--exclude ''
--encoding ''
--depth 0
--ocr none
--ocr-pictures ''
--language en
`

func (f *fixture) set(flags ...string) {
	f.t.Helper()
	f.ok(append([]string{"set", f.mnt}, flags...)...)
	f.ok("wait", f.mnt)
}

func TestSetChangesEachSettingOfARunningMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{".hidden": "fox", "a.log": "fox", "d/e/deep": "fox", "old.csv": "caf\xe9", "law": "Verträge"})
	mount := f.status().MountPID
	wantText(t, f.ok("set", f.mnt), defaultSettings)

	f.set("--rules", "none", "--exclude", "*.log")
	f.expect("fox", ".hidden", "deep")
	f.set("--add", "--exclude", "e/", "--rules", "hidden")
	f.expect("fox")
	f.set("--exclude", "", "--depth", "2")
	f.expect("fox", "a.log")
	f.set("--encoding", "*.csv=windows-1252")
	f.expect("café", "old.csv")
	f.set("--language", "de")
	f.expect("vertrags match=loose", "law")
	if s := f.status(); s.FilesRead != 0 || s.MountPID != mount {
		t.Errorf("after a change of language: %+v", s)
	}
	wantRefusal(t, f.run("set", f.in("d"), "--mode", "shallow"), "the whole index")
	f.set("--mode", "shallow")
	wantRefusal(t, f.run("search", f.mnt, "text=fox"), "names alone")

	changed := f.ok("set", f.mnt)
	f.unmount()
	wantText(t, f.ok("set", f.source), changed)
	f.shell(`$DOWSEFS set source ` + strings.ReplaceAll(defaultSettings, "\n", " "))
	wantList(t, f.search(f.source, "fox"), "a.log", "d/e/deep")
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestPeopleKeepWorkingWhileSettingsChange(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	open, err := os.OpenFile(f.in("a"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer open.Close()
	done := make(chan struct{})
	var work sync.WaitGroup
	work.Go(func() {
		for i := 0; ; i++ {
			name := fmt.Sprint("word", i, "x")
			if err := os.WriteFile(f.in("note"), []byte(name), 0o644); err != nil {
				t.Error(err)
			}
			if hits, err := os.ReadDir(f.in(".search/" + name)); len(hits) == 0 {
				t.Errorf("%s gives neither the note nor a gap: %v", name, err)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	defer work.Wait()
	defer close(done)
	for i := range 4 {
		f.ok("set", f.mnt, "--exclude", fmt.Sprint("*.", i))
		_, err = open.WriteString(" more")
		check(t, err)
	}
	wantContent(t, f.behind("a"), "fox more more more more")
}

func TestABadSettingChangesNothing(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	indexer := f.status().IndexerPID
	for bad, allowed := range map[string]string{
		"--mode=all": "shallow, content or deep", "--rules=hiden": "hidden, dev", "--depth=-1": "from 1 up", "--language=xx": "de, en",
		"--encoding=*.txt=klingon": "windows-1252", "--ocr=eng;rm": "--ocr", "--ocr=zzz": "--ocr", "--engine=bleve": "set --help",
	} {
		wantRefusal(t, f.run("set", f.mnt, "--exclude", "a", bad), allowed)
	}
	f.ok("set", f.mnt, "--mode", "content")
	wantText(t, f.ok("set", f.mnt), defaultSettings)
	if f.status().IndexerPID != indexer {
		t.Error("the indexer was started anew")
	}
}

func TestSetAndRemoveAreForTheOwnerAndRoot(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"a": "fox"}, "")
	guest := account{f, userB}
	wantRefusal(t, guest.run("set", f.mnt, "--exclude", "a"), "only the user who mounted it")
	wantRefusal(t, guest.run("set", f.mnt), "only the user who mounted it")

	f.shell(`install -d -o 61001 -g 61001 theirs`)
	owner, theirs := account{f, userA}, "--index=theirs/index"
	owner.shell(`$DOWSEFS index source ` + theirs)
	wantRefusal(t, guest.run("set", "source", theirs, "--depth", "1"), "permission denied")
	wantRefusal(t, guest.run("remove", "source", theirs, "--yes"), "permission denied")
	wantMention(t, f.run("set", "source", theirs, "--exclude", "a").stderr, "apply from the next")
	wantMention(t, owner.shell(`$DOWSEFS set source `+theirs), "--exclude a\n")
	f.ok("remove", "source", theirs, "--yes")
	wantAbsent(t, f.dir+"/theirs/index")
}

func TestSetChangesAnEphemeralIndexAndAPromotionKeepsThat(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"fox.log": "", "fox.txt": ""}, "--ephemeral")
	f.set("--exclude", "*.log")
	f.expect("fox", "fox.txt")
	wantRefusal(t, f.run("set", f.mnt, "--mode", "content"), "dowsefs promote")
	wantAbsent(t, f.dir+"/state")
	f.ok("promote", f.mnt)
	wantMention(t, f.ok("set", f.mnt), "--exclude '*.log'")
}

func TestTheRemediesOfProblemsWorkWhenPasted(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{
		"d/it's [old] $HOME*.txt": "caf\xe9 cr\xe8me", "d/two\nlines \xff.txt": "caf\xe9 noir", "d/wide.txt": "c\x00a\x00f\x00\xe9\x00\x01\x00",
		"kept.csv": "caf\x82", "why.txt": "caf\xe9 au lait",
	}, "--encoding", "*.csv=ibm850")
	advice := textAt(t, f.in("d/.search/@problems.txt")) + f.ok("why", f.in("why.txt"))
	for line := range strings.Lines(advice) {
		_, command, _ := strings.Cut(line, "For example: dowsefs ")
		f.shell("$DOWSEFS " + command)
	}
	f.ok("wait", f.mnt)
	wantList(t, f.problems())
	wantText(t, f.ok("search", "--count", f.mnt, "café"), "5\n")
}

func TestSetPutsNoDefaultsInThePlaceOfDamagedSettings(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"secret": "fox"}, "--exclude", "secret")
	file := f.status().Index + "/settings.toml"
	damaged := f.shell(`echo oops >> ` + file + `; cat ` + file)
	wantRefusal(t, f.run("set", f.mnt, "--depth", "2"), "nothing is changed", "settings.toml")
	f.unmount()
	wantRefusal(t, f.run("set", f.source, "--depth", "2"), "nothing is changed", "settings.toml")
	wantContent(t, file, damaged)
}
