package reconcile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skipUnlessInCI(t *testing.T, lack string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(lack)
	}
	t.Skip(lack)
}

// filesOfAShare is more than a few.
const filesOfAShare = 20

// newShare fills a folder, and returns it open, with a reconciler whose model has it.
func newShare(t *testing.T, path string) (*Reconciler, *os.File) {
	dir, err := os.Open(path)
	must(t, err)
	l := life.New()
	m, s := newModel(l)
	r := New(l, volumes.New(walker.NewSource(dir, walker.Own{})), s, m)
	t.Cleanup(func() {
		l.Stop()
		must(t, errors.Join(l.Wait(), dir.Close()))
	})
	for i := range filesOfAShare {
		must(t, os.WriteFile(filepath.Join(path, fmt.Sprint(i)), nil, 0o600))
	}
	r.scanTop()
	return r, dir
}

func (r *Reconciler) scanTop() {
	r.scanFolder(&scanning{}, r.schedule.Cause(schedule.Backlog), false)
}

func (r *Reconciler) expectTop(t *testing.T, after string, files int, isOffline bool) {
	t.Helper()
	v := r.model.View()
	defer v.Close()
	if got := v.Totals(tree.Root).Files; got != files || v.IsOffline(tree.Root) != isOffline {
		t.Errorf("after %s the top has %d files and the problem %q", after, got, v.Problem(tree.Root))
	}
}

// newEmptiedShare uses a tmpfs, whose top has the inode number of a FUSE share's.
func newEmptiedShare(t *testing.T) (_ *Reconciler, path string) {
	path = t.TempDir()
	if err := unix.Mount("none", path, "tmpfs", 0, "size=1m"); err != nil {
		skipUnlessInCI(t, "this machine lacks the right to mount a tmpfs")
	}
	t.Cleanup(func() { _ = unix.Unmount(path, unix.MNT_DETACH) })
	r, _ := newShare(t, path)
	for i := range filesOfAShare {
		must(t, os.Remove(filepath.Join(path, fmt.Sprint(i))))
	}
	return r, path
}

func TestAnEmptiedShareIsOfflineToWhoeverAsksUntilItHoldsSomething(t *testing.T) {
	for name, ask := range map[string]func(*Reconciler){
		"a scan":                   (*Reconciler).scanTop,
		"a search without a mount": (*Reconciler).CheckShares,
		"a look at a file": func(r *Reconciler) {
			r.Look(r.life, walker.Change{Path: "1"}, r.schedule.Cause(schedule.Backlog))
		},
	} {
		r, path := newEmptiedShare(t)
		ask(r)
		r.expectTop(t, name, filesOfAShare, true)
		must(t, os.WriteFile(filepath.Join(path, "new"), nil, 0o600))
		r.scanTop()
		r.expectTop(t, name+" and a new file", 1, false)
	}
}

func TestAShareThatIsEmptiedThroughTheMountStaysOnline(t *testing.T) {
	r, _ := newEmptiedShare(t)
	for i := range filesOfAShare {
		r.Apply([]walker.Change{{Path: fmt.Sprint(i)}})
		r.expectTop(t, "a removal", filesOfAShare-i-1, false)
	}
}

func TestAFolderThatCannotBeListedIsNotTakenForACopyOfTheSource(t *testing.T) {
	if os.Geteuid() != 0 {
		skipUnlessInCI(t, "only root can look as another user")
	}
	r, dir := newShare(t, t.TempDir())
	other, err := os.Open(t.TempDir())
	must(t, err)
	defer other.Close()
	must(t, other.Chmod(0o711))
	must(t, unix.Dup3(int(other.Fd()), int(dir.Fd()), unix.O_CLOEXEC))
	must(t, walker.Credentials{UID: 65534, GID: 65534}.Do(func() error {
		r.scanTop()
		return nil
	}))
	problem := model.Read(r.model, func(v *model.View) string { return v.Problem(tree.Root) })
	if problem == "" {
		t.Error("the top is not said to be unlisted")
	}
	r.scanTop()
	r.expectTop(t, "it has turned out empty", filesOfAShare, true)
}
