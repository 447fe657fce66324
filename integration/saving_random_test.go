package integration

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// ledger follows each distinct content through the source, and knows only what a user could see there.
type ledger struct {
	f *fixture
	// paths has where each content is, and left where it was before its last move.
	paths, left map[string]string
	// precious has the originals, and what has replaced one. heirs has what was saved in their places.
	precious map[string]bool
	heirs    map[string]string
}

// disposableName matches those of locks and backups. What is saved under one may be removed.
var disposableName = regexp.MustCompile(`/(\.~lock\.|~\$|\.#|\..*\.swp$)|~$`)

func (l *ledger) look() (paths, byPath map[string]string) {
	paths, byPath = map[string]string{}, map[string]string{}
	check(l.f.t, filepath.WalkDir(l.f.source, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			// A kill may leave a new file empty, and so without a content of its own.
			content := cmp.Or(textAt(l.f.t, path), "empty "+path)
			paths[content], byPath[path] = path, content
		}
		return err
	}))
	return paths, byPath
}

// audit returns a precious content that the last call has lost, or "".
func (l *ledger) audit() (lost string) {
	paths, byPath := l.look()
	for _, content := range slices.Sorted(maps.Keys(l.precious)) {
		for _, place := range []string{l.paths[content], l.left[content]} {
			other, isTaken := byPath[place]
			isNewThere := isTaken && other != content && l.paths[other] != place
			// Once a save has replaced it, the old state is its saver's to overwrite and remove.
			hasHeir := paths[l.heirs[content]] != ""
			if isNewThere && !hasHeir && (!l.precious[other] || l.heirs[other] != "") {
				l.heirs[content] = other
			}
		}
		now, heir := paths[content], l.heirs[content]
		switch {
		case now == "" && heir == "":
			return content + " from " + l.paths[content]
		case now == "":
			delete(l.precious, content)
			if strings.HasPrefix(heir, "fox") && paths[heir] != "" && !disposableName.MatchString(paths[heir]) {
				l.precious[heir] = true
			}
		}
	}
	for content, before := range l.paths {
		switch paths[content] {
		case before:
		case l.left[content]: // it is put back, and no longer aside
			delete(l.left, content)
		default:
			l.left[content] = before
		}
	}
	l.paths = paths
	return ""
}

// editor makes random calls in results.
type editor struct {
	*rand.Rand
	f    *fixture
	made int
	// Most names are built on that of document, in folder.
	folder, document string
}

func (e *editor) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

// listed returns a name that the result lists, or else one that it may come to.
func (e *editor) listed() string {
	names := []string{"notes.txt", "plan", "hidden"}
	entries, _ := os.ReadDir(e.folder) // it fails after a kill, and for a folder that has left a tree
	for _, entry := range entries {
		if !entry.IsDir() && len(entry.Name()) < 20 {
			names = append(names, entry.Name())
		}
	}
	return e.pick(names...)
}

func (e *editor) name() string {
	document := e.document
	if e.IntN(8) == 0 {
		document = e.listed()
	}
	pattern := e.pick("@", "@", "@", "@", "@~", "@~", "@~~", "@.tmp", "@.tmp", "tmp1", "tmp2", ".@.swp", "~$@")
	return e.folder + strings.Replace(pattern, "@", document, 1)
}

func (e *editor) call() (what string, err error) {
	if e.folder == "" || e.IntN(25) == 0 {
		e.folder = e.f.in(".search/" + e.pick("fox/", "fox/", "fox view=links/", "fox view=tree/a/", "fox in=a/"))
		e.document = e.listed()
	}
	a, b := e.name(), e.name()
	switch n := e.IntN(20); {
	case n < 1:
		document, draft := e.folder+e.document, fmt.Sprint(e.folder, e.document, ".", e.made)
		return "save " + document, cmp.Or(e.create(draft), unix.Rename(draft, document))
	case n < 3:
		_, err = os.ReadFile(a)
		return "read " + a, err
	case n < 7:
		return "create " + a, e.create(a)
	case n < 15:
		return "rename " + a + " " + b, unix.Rename(a, b)
	case n < 19:
		return "unlink " + a, unix.Unlink(a)
	}
	switch e.IntN(4) {
	case 0:
		return "symlink " + a, unix.Symlink("nowhere", a)
	case 1:
		return "link " + a + " " + b, unix.Link(a, b)
	case 2:
		return "exchange " + a + " " + b, unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	}
	return "move out " + a, unix.Rename(a, e.f.in("b/out"))
}

// create leaves some files open, as an editor does.
func (e *editor) create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	e.made++
	_, err = fmt.Fprint(file, "fox new ", e.made)
	if e.IntN(4) == 0 {
		e.f.t.Cleanup(func() { _ = file.Close() })
		return err
	}
	return cmp.Or(err, file.Close())
}

// callAs makes the call on a thread of its own, which ends with it.
func (e *editor) callAs(uid int) (what string, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		err = actAs(uid)
		if err == nil {
			what, err = e.call()
		}
	}()
	<-done
	return what, err
}

// DOWSEFS_SEEDS=50 runs the first fifty seeds.
func TestNoCallsInResultsLoseAnOriginalButToASave(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("DOWSEFS_SEEDS"), "3"))
	check(t, err)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			playEdits(t, seed)
		})
	}
}

func playEdits(t *testing.T, seed int) {
	const calls, callsBetweenKills = 1500, 500
	f := sharedMount(t, files{
		"a/notes.txt": "fox 1", "b/notes.txt": "fox 2", "a/contract.docx": "fox 3", "b/plan": "fox 4",
		"a/hidden": "owl 5", "b/plan.tmp": "owl 6", "b/tmp2": "owl 7",
	}, `chmod 777 a b`)
	f.mayLog = true
	l := &ledger{f: f, left: map[string]string{}, heirs: map[string]string{}, precious: map[string]bool{}}
	l.paths, _ = l.look()
	for content := range l.paths {
		l.precious[content] = true
	}
	e := &editor{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), f: f}
	var history []string
	uid := 4001
	for i := 1; i <= calls; i++ {
		if e.IntN(10) == 0 {
			uid = 4001 + e.IntN(2)
		}
		awaitRestart := func() {}
		if i%callsBetweenKills == 0 {
			awaitRestart = f.killSoon(time.Duration(e.IntN(3000)) * time.Microsecond)
		}
		what, err := e.callAs(uid)
		awaitRestart()
		if err == nil {
			history = append(history, fmt.Sprint(uid, " ", strings.ReplaceAll(what, f.in(".search/"), "")))
		}
		if lost := l.audit(); lost != "" {
			t.Fatalf("%s is lost after\n%s", lost, strings.Join(history[max(0, len(history)-40):], "\n"))
		}
	}
	if len(l.heirs) == 0 {
		t.Errorf("none of the %d calls that worked was a save", len(history))
	}
	t.Log(len(history), " calls worked, with ", len(l.heirs), " saves")
	f.wantTrueIndex()
}

// killSoon ends the mount's processes after a delay. It returns a function that waits for that, and mounts again.
func (f *fixture) killSoon(delay time.Duration) (awaitRestart func()) {
	s, killed := f.status(), make(chan struct{})
	time.AfterFunc(delay, func() {
		defer close(killed)
		_, _ = unix.Kill(s.MountPID, unix.SIGKILL), unix.Kill(s.IndexerPID, unix.SIGKILL)
	})
	return func() {
		<-killed
		killProcesses(f.t, s.MountPID, s.IndexerPID)
		f.mount("--allow-other")
	}
}
