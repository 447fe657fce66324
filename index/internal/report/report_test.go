package report

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/remote"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

var owner = query.Caller{UID: uint32(os.Geteuid())}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newReporter has a model in memory of a small source, of which the folder "share" does not answer.
func newReporter(t *testing.T) *Reporter {
	source := t.TempDir()
	known := []string{"docs/damaged.txt", "docs/unread.txt", "docs/changed.txt", "share/file.txt", ".hidden/file.txt"}
	write := func(path, text string) {
		path = filepath.Join(source, path)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	dir, err := os.Open(source)
	must(t, err)
	l, c := life.New(), catalog.New(nil)
	r := &Reporter{Folder: &folder.Folder{}}
	r.Volumes = volumes.New(walker.NewSource(dir, walker.Own{}).WithRules(walker.Rules{Hidden: true}))
	r.Schedule = schedule.New(schedule.Config{Now: time.Now, VolumeOf: r.Volumes.Top})
	r.Model = model.New(l, r.Folder, c, r.Schedule, folder.Settings{Mode: folder.Content})
	r.Contents = contents.New(l, r.Folder, c, r.Schedule, folder.Engine{})
	r.Publisher = &remote.Publisher{Contents: r.Contents}
	r.Reconciler = reconcile.New(l, r.Volumes, r.Schedule, r.Model)
	t.Cleanup(func() {
		l.Stop()
		must(t, errors.Join(l.Wait(), dir.Close()))
	})
	for _, path := range known {
		write(path, "words")
		r.Reconciler.Look(l, walker.Change{Path: path}, r.Schedule.Cause(schedule.Backlog))
	}
	write("docs/changed.txt", "more words")
	write("docs/new.txt", "words")
	must(t, r.Model.Update(func(tx *model.Tx) {
		tx.SetContent(tx.Find("docs/damaged.txt"), 0, tree.Note{Problem: "it is cut short"}, 0)
		tx.SetSilent("share")
	}))
	return r
}

func TestStatusNamesAShareThatDoesNotAnswer(t *testing.T) {
	s, err := newReporter(t).Status(t.Context(), owner)
	must(t, err)
	if !slices.Equal(s.Offline, []string{"share"}) || s.Problems != 2 || s.Files != 4 || s.Skipped != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestProblemsAreThoseInScopeThatTheCallerMayOpen(t *testing.T) {
	r := newReporter(t)
	got := r.Problems(t.Context(), owner, "docs")
	if !slices.Equal(got, []Problem{{Path: "damaged.txt", Reason: "it is cut short"}}) {
		t.Errorf("the owner gets %+v", got)
	}
	got = r.Problems(t.Context(), query.Caller{UID: 54321}, "docs")
	if len(got) > 0 {
		t.Errorf("a guest gets %+v", got)
	}
}

func TestWhyNamesWhatStandsInTheWay(t *testing.T) {
	r := newReporter(t)
	for path, want := range map[string]string{
		"docs":             "only regular files have content",
		"docs/damaged.txt": "with a problem: it is cut short",
		"docs/unread.txt":  "waits to be read",
		"docs/changed.txt": "it has changed since",
		"docs/new.txt":     "not searchable yet",
		"share/file.txt":   "because of the folder share: it is offline",
		".hidden/file.txt": "not searchable: it lies in .hidden",
	} {
		got, err := r.Why(t.Context(), owner, path)
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %q (%v), want %q", path, got, err, want)
		}
	}
}
