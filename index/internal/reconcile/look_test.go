package reconcile

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// awaitSecondUpdate is for an update, and returns once another one waits for it.
func awaitSecondUpdate() {
	stacks := make([]byte, 1<<20)
	for bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("model.(*Model).Update(")) < 2 {
		time.Sleep(time.Millisecond)
	}
}

func TestASightThatHasLapsedIsLookedAtAgain(t *testing.T) {
	dir, err := os.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	l, v := life.New(), volumes.New(walker.NewSource(dir, walker.Own{}))
	defer l.Stop()
	m, s := newModel(l)
	r, cause := New(l, v, s, m), s.Cause(schedule.Backlog)
	write := func(content string) {
		if err := os.WriteFile(filepath.Join(dir.Name(), "file"), []byte(content), 0o600); err != nil {
			t.Error(err)
		}
	}
	r.Look(l, walker.Change{}, cause)
	write("old")

	var slowLook sync.WaitGroup
	err = m.Update(func(tx *model.Tx) {
		slowLook.Go(func() { r.Look(l, walker.Change{Path: "file"}, cause) })
		awaitSecondUpdate()
		write("the newest")
		tx.Apply(nil, model.Finding{Change: walker.Change{Path: "file"}, Verdict: model.Removed}, cause)
	})
	slowLook.Wait()
	e := model.Read(m, func(v *model.View) tree.Entry { return v.Get(v.Find("file")) })
	if err != nil || e.Size != int64(len("the newest")) {
		t.Errorf("the tree has %+v (%v)", e, err)
	}
}
