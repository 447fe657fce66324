package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/blake3"
)

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	wantMention(t, f.ok("--version"), "dowsefs v")
	for _, command := range []string{"mount", "unmount", "index", "search", "wait", "status"} {
		wantMention(t, f.ok("--help"), "  "+command+" ")
		wantMention(t, f.ok(command, "--help"), "dowsefs "+command, "--index")
		wantRefusal(t, f.run(command, "--nonsense"), "--nonsense")
	}
	for _, command := range []string{"mount", "unmount", "index", "search"} {
		wantRefusal(t, f.run(command), "--help")
	}
	wantRefusal(t, f.run("status"), "is in no mount and has no index")
	wantRefusal(t, f.run(), "Usage")
	wantRefusal(t, f.run("serch"), "serch", "mean search", "--help")
	wantRefusal(t, f.run("source", "mnt"), "dowsefs mount")
	wantRefusal(t, f.run("search", "annual", "report"), "annual: no such", "comes first")
}

func TestSearchPrintsPathsBelowThePathAsGiven(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox", "d/b": "fox draft", "c": "fox"})
	for _, c := range []struct {
		args []string
		want outcome
	}{
		{[]string{"mnt/d", "fox", "-draft"}, outcome{stdout: "mnt/d/a\n"}},
		{[]string{"mnt/d/", "fox", "-0", "sort=name"}, outcome{stdout: "mnt/d/a\x00mnt/d/b\x00"}},
		{[]string{"-0", "source/d", "-draft", "fox"}, outcome{stdout: "source/d/a\x00"}},
		{[]string{f.source, "draft"}, outcome{stdout: f.behind("d/b\n")}},
		{[]string{"mnt", "fox", "sort=size", "limit=1"}, outcome{stdout: "mnt/d/b\n"}},
		{[]string{"mnt", "owl"}, outcome{code: 1}},
		{[]string{"mnt", "owl", "--json"}, outcome{code: 1}},
	} {
		if got := f.run(append([]string{"search"}, c.args...)...); got != c.want {
			t.Errorf("search %q: %+v, want %+v", c.args, got, c.want)
		}
	}
	wantRefusal(t, f.run("search", "mnt/missing", "fox"), "mnt/missing")
	files{"new": "owl"}.write(t, f.mnt)
	wantList(t, f.search(f.source, "owl"), "new")
}

func TestTheBestHitComesFirst(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("other words ", 100)
	f := newFixture(t, files{"a": filler + "fox", "m": "fox fox fox den", "z": filler + filler + filler + "fox"})
	f.ok("index", f.source)
	wantList(t, strings.Fields(f.ok("search", "source", "fox")), "source/m", "source/a", "source/z")
	wantList(t, strings.Fields(f.ok("search", "source", "fox limit=1")), "source/m")
}

func TestAnUnmountedSourceIsSearchedThroughItsIndex(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"d/a": "fox"})
	wantRefusal(t, f.run("search", f.source, "fox"), "dowsefs index")
	if result := f.run("index", "--index", "chosen", "source"); result != (outcome{}) {
		t.Errorf("in a pipe, index gave %+v", result)
	}
	wantList(t, names(t, f.dir+"/state/dowsefs"), "elsewhere")
	wantList(t, strings.Fields(f.ok("search", "source/d", "fox", "--index", "chosen")), "source/d/a")
	wantMention(t, f.ok("status", "--index=chosen", "source"), "1 file ")
	f.ok("index", f.source)
	files{"b": "fox"}.write(t, f.source)
	if result := f.run("wait", "--rescan", f.source); result != (outcome{}) {
		t.Errorf("in a pipe, wait gave %+v", result)
	}
	wantList(t, f.search(f.source, "fox"), "b", "d/a")
	wantList(t, names(t, f.source), "b", "d")
	wantList(t, strings.Fields(f.shell(`stat -c %a chosen state/dowsefs/source-*`)), "700", "700")
}

type hitRecord struct {
	Path       string    `json:"path"`
	PathBase64 []byte    `json:"path_base64"`
	ID         string    `json:"id"`
	Size       int       `json:"size"`
	Modified   time.Time `json:"modified"`
	Hash       string    `json:"hash"`
	ContentID  uuid.UUID `json:"content_id"`
}

func (f *fixture) onlyRecord(query string) (r hitRecord) {
	f.t.Helper()
	check(f.t, json.Unmarshal([]byte(f.ok("search", f.mnt, query, "--json")), &r))
	return r
}

func TestARecordDescribesItsFile(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"plain": "fox", "caf\xe9": "fox"})
	plain, odd := f.onlyRecord("plain"), f.onlyRecord("caf")
	if plain.Path != f.in("plain") || plain.PathBase64 != nil || plain.Size != 3 || !plain.Modified.Equal(infoAt(t, plain.Path).ModTime()) ||
		plain.Hash != fmt.Sprintf("%x", blake3.Sum256([]byte("fox"))) || plain.ContentID.Version() != 5 {
		t.Errorf("record: %+v", plain)
	}
	if string(odd.PathBase64) != f.in("caf\xe9") || odd.ID == plain.ID || odd.ContentID != plain.ContentID {
		t.Errorf("the copy's record: %+v", odd)
	}
}

func TestAnIDOutlivesRenamesSavesAndRestarts(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox"})
	id := f.onlyRecord("fox").ID
	for _, change := range []string{
		`mv mnt/d/a mnt/d/b`, `mv mnt/d mnt/e`, `echo fox two >mnt/e/b`,
		`echo fox three >mnt/e/tmp; mv mnt/e/tmp mnt/e/b`,
		`echo fox four >mnt/e/tmp; "$DOWSEFS" wait mnt; mv mnt/e/tmp mnt/e/b`,
		`mv source/e/b source/c; "$DOWSEFS" wait --rescan mnt`,
	} {
		f.shell(change)
		if got := f.onlyRecord("fox").ID; got != id || id == "" {
			t.Errorf("after %s the id is %q, and was %q", change, got, id)
			id = got
		}
	}
	f.unmount()
	check(t, os.Rename(f.behind("c"), f.behind("e/c")))
	f.mount()
	if got := f.onlyRecord("fox").ID; got != id {
		t.Errorf("after a restart the id is %q, and was %q", got, id)
	}
}

func TestMountSaysHowToSearchAndStatusHasEveryPromisedField(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	f := newFixture(t, files{"d/a": "fox"})
	result := f.run("mount", "--wait", "source", "mnt")
	if wantMention(t, result.stdout, "mnt/.search/"); result.code != 0 || result.stderr != "" {
		t.Errorf("in a pipe, mount gave %+v", result)
	}
	var fields map[string]json.RawMessage
	check(t, json.Unmarshal([]byte(f.ok("status", "--json", "source/d")), &fields))
	for name := range strings.FieldsSeq("state files folders pending skipped problems phase rate eta_seconds files_read mount_pid indexer_pid") {
		if fields[name] == nil {
			t.Errorf("the status lacks %s", name)
		}
	}
	if s := f.status(); s.State != "idle" || s.Files != 1 || s.Folders != 1 || s.Pending != 0 || s.FilesRead != 1 {
		t.Errorf("status: %+v", s)
	}
}
