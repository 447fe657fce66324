package reconcile

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// newModel returns one in memory, whose files nobody reads.
func newModel(l *life.Life) (*model.Model, *schedule.Schedule) {
	s := schedule.New(schedule.Config{
		Now: time.Now, AfterFunc: func(time.Duration, func()) {}, Go: l.Go, VolumeOf: func(string) string { return "" },
	})
	return model.New(l, &folder.Folder{}, catalog.New(nil), s, folder.DefaultSettings()), s
}

// Only a real call can give a Stat its kind.
var (
	aFolder, _ = walker.StatAt(unix.AT_FDCWD, ".")
	aFile, _   = walker.StatAt(unix.AT_FDCWD, "compare.go")
)

// disk is a source in memory. The names of one file share its Stat.
type disk map[string]*walker.Stat

func (d disk) look(path string) (seen walker.Sighting) {
	above, name := walker.Split(path)
	seen.Name = name
	switch {
	case path == "":
	case d[above] == nil || !d[above].IsFolder():
		seen.FolderErr = syscall.ENOENT
		return seen
	default:
		seen.Folder = *d[above]
	}
	if d[path] == nil {
		seen.Err = syscall.ENOENT
	} else {
		seen.Stat = *d[path]
	}
	return seen
}

// move removes what is at from, if to is empty.
func (d disk) move(from, to string) {
	for path, st := range maps.Clone(d) {
		rest, inside := walker.Below(from, path)
		if !inside {
			continue
		}
		delete(d, path)
		if to != "" {
			d[walker.Join(to, rest)] = st
		}
	}
}

// world is a disk that changes at random, and a model that is told of it.
type world struct {
	t      *testing.T
	random *rand.Rand
	disk   disk
	clock  int64
	model  *model.Model
	cause  schedule.Cause
	// isFlat keeps folders out of it.
	isFlat bool
}

func inWorlds(t *testing.T, test func(*world)) {
	for seed := range uint64(40) {
		inWorld := func(t *testing.T) {
			m, s := newModel(life.New())
			w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), model: m, cause: s.Cause(schedule.Backlog)}
			w.disk = disk{}
			w.create("", aFolder)
			w.scan("")
			test(w)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { synctest.Test(t, inWorld) })
	}
}

// create reuses the lowest inode number that is free, as ext4 does.
func (w *world) create(path string, st walker.Stat) {
	isTaken := map[uint64]bool{}
	for _, other := range w.disk {
		isTaken[other.Inode] = true
	}
	for st.Inode = 1; isTaken[st.Inode]; {
		st.Inode++
	}
	w.clock++
	st.Born, st.Modified, st.Changed, st.MountRoot = w.clock, w.clock, w.clock, false
	w.disk[path] = &st
}

func (w *world) anyPath() string {
	paths := slices.Sorted(maps.Keys(w.disk))
	return paths[w.random.IntN(len(paths))]
}

func (w *world) anyName() string {
	above := w.anyPath()
	if !w.disk[above].IsFolder() {
		above, _ = walker.Split(above)
	}
	return walker.Join(above, string(rune('a'+w.random.IntN(5))))
}

// change makes one, and returns the paths to look at.
func (w *world) change() []walker.Change {
	old, path := w.anyPath(), w.anyName()
	st := w.disk[old]
	_, isInside := walker.Below(old, path)
	switch choice := w.random.IntN(8); {
	case choice <= 1 && w.disk[path] == nil:
		w.create(path, aFile)
	case choice == 2 && w.disk[path] == nil && !w.isFlat:
		w.create(path, aFolder)
	case choice == 3 && w.disk[path] == nil && st.IsFile():
		w.disk[path] = st
	case choice == 4 && st.IsFile():
		w.clock++
		st.Size, st.Modified, st.Changed = w.clock, w.clock, w.clock
		return w.namesOf(st)
	case choice == 5 && old != "":
		w.disk.move(old, "")
		path = old
	case choice >= 6 && !isInside && (w.disk[path] == nil || st.IsFile() && w.disk[path].IsFile()):
		w.disk.move(old, path)
		return []walker.Change{{Path: path, From: old, Inode: st.Inode}, {Path: old}}
	}
	return []walker.Change{{Path: path}}
}

func (w *world) namesOf(st *walker.Stat) (names []walker.Change) {
	for _, path := range slices.Sorted(maps.Keys(w.disk)) {
		if w.disk[path] == st {
			names = append(names, walker.Change{Path: path})
		}
	}
	return names
}

func (w *world) update(changes func(*model.Tx)) {
	if err := w.model.Update(changes); err != nil {
		w.t.Fatal(err)
	}
}

// begin asks the disk about a path. The rest of the look may come much later.
func (w *world) begin(c walker.Change) (finish func()) {
	sight := w.model.See(c.Path)
	f := facts{Change: c, Sighting: w.disk.look(c.Path), elsewhere: map[string]walker.Sighting{}}
	return func() {
		defer sight.End()
		stands, open := true, question{topic: askElsewhere}
		for stands && open.topic == askElsewhere {
			w.update(func(tx *model.Tx) {
				stands = tx.Stands(sight, "")
				var finding model.Finding
				finding, open = compare(tx.View, folderOf(tx.View, c.Path), f)
				if stands && open.topic == answered {
					tx.Apply(sight, finding, w.cause)
				}
			})
			if open.topic == askElsewhere {
				sight.Also(open.path)
				f.elsewhere[open.path] = w.disk.look(open.path)
			}
		}
		if !stands {
			w.look(c)
		}
	}
}

func (w *world) look(c walker.Change) { w.begin(c)() }

func (w *world) scan(path string) {
	w.look(walker.Change{Path: path})
	if w.disk[path] == nil || !w.disk[path].IsFolder() {
		return
	}
	for _, i := range w.random.Perm(5) {
		w.scan(walker.Join(path, string(rune('a'+i))))
	}
}

func (w *world) entries() map[string]tree.Entry {
	v := w.model.View()
	defer v.Close()
	entries := map[string]tree.Entry{}
	for id := range v.Walk(tree.Root) {
		entries[v.PathOf(id)] = v.Get(id)
	}
	return entries
}

func (w *world) checkAgreement() {
	w.t.Helper()
	entries, serials := w.entries(), map[uint64]bool{}
	for path, e := range entries {
		if w.disk[path] == nil || !model.Unchanged(e, *w.disk[path]) {
			w.t.Fatalf("the tree has %+v at %q, and the disk %+v", e, path, w.disk[path])
		}
		if serials[e.Serial] {
			w.t.Fatalf("%q shares its id", path)
		}
		serials[e.Serial] = true
	}
	if len(entries) != len(w.disk) {
		w.t.Fatalf("the tree has %d entries, and the disk %d", len(entries), len(w.disk))
	}
}

// stir changes the disk, and looks at each change twice: late, in any order, and amid other looks.
func (w *world) stir() {
	var steps []func()
	takeStep := func() {
		i := w.random.IntN(len(steps))
		step := steps[i]
		steps = slices.Delete(steps, i, i+1)
		step()
	}
	for range 30 {
		for _, c := range slices.Repeat(w.change(), 2) {
			steps = append(steps, func() { steps = append(steps, w.begin(c)) })
		}
		for len(steps) > 0 && w.random.IntN(5) > 0 {
			takeStep()
		}
	}
	for len(steps) > 0 {
		takeStep()
	}
}

func TestLooksAtFilesConvergeInAnyOrder(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.isFlat = true
		for range 10 {
			w.stir()
			w.checkAgreement()
		}
	})
}

func TestOneScanMendsWhatLateLooksLeaveOfFolders(t *testing.T) {
	inWorlds(t, func(w *world) {
		for range 5 {
			w.stir()
			w.scan("")
			w.checkAgreement()
		}
	})
}

func TestIDsSurviveMovesWhicheverEndIsSeenFirst(t *testing.T) {
	inWorlds(t, func(w *world) {
		for range 100 {
			// Or a name would inherit the id of what was removed from it a step ago.
			time.Sleep(time.Minute)
			w.model.Purge(func(*model.View) {})
			before, changes := w.entries(), w.change()
			move := changes[0]
			_, replaces := before[move.Path]
			if w.random.IntN(2) == 0 {
				changes[0] = walker.Change{Path: move.Path} // behind the mount
			}
			if w.random.IntN(2) == 0 {
				slices.Reverse(changes)
			}
			for _, c := range changes {
				w.look(c)
			}
			w.checkAgreement()
			after := w.entries()
			for path, e := range before {
				rest, hasMoved := walker.Below(move.From, path)
				if move.From != "" && hasMoved && !replaces {
					path = walker.Join(move.Path, rest)
				}
				// A file that is saved by a rename keeps its id too.
				if now, isThere := after[path]; isThere && now.Serial != e.Serial {
					w.t.Fatalf("after %+v, %q has another id", move, path)
				}
			}
		}
	})
}

func TestAbsenceNeedsProofAndComparingChangesNothing(t *testing.T) {
	spoilers := []func(*walker.Sighting){
		func(s *walker.Sighting) { s.Err = syscall.EIO },
		func(s *walker.Sighting) { s.Err = syscall.EACCES },
		func(s *walker.Sighting) { s.FolderErr, s.Err = syscall.ENOTCONN, syscall.ENOENT },
		func(s *walker.Sighting) { s.FolderErr, s.Err = syscall.ENOENT, syscall.ENOENT },
		func(s *walker.Sighting) { s.Folder.Inode, s.Err = s.Folder.Inode+1, syscall.ENOENT },
		func(s *walker.Sighting) { s.Folder.Born, s.Err = s.Folder.Born+1, syscall.ENOENT },
	}
	inWorlds(t, func(w *world) {
		w.stir()
		w.scan("")
		before := w.entries()
		w.update(func(tx *model.Tx) {
			for path := range before {
				for _, spoil := range spoilers {
					f := facts{Change: walker.Change{Path: path}, Sighting: w.disk.look(path)}
					spoil(&f.Sighting)
					finding, open := compare(tx.View, folderOf(tx.View, path), f)
					if open.topic == answered && finding.Verdict != model.Absent {
						w.t.Errorf("%q gets verdict %d from %+v", path, finding.Verdict, f.Sighting)
					}
				}
			}
		})
		if !maps.Equal(before, w.entries()) {
			w.t.Error("comparing has changed the tree")
		}
	})
}

func TestAnErrorAtTheOldNameProvesNoMove(t *testing.T) {
	inWorlds(t, func(w *world) {
		const old = "old"
		w.stir()
		w.create(old, aFile)
		w.look(walker.Change{Path: old})
		w.disk.move(old, "new")
		f := facts{Change: walker.Change{Path: "new"}, Sighting: w.disk.look("new")}
		f.elsewhere = map[string]walker.Sighting{old: {FolderErr: syscall.EIO}}
		v := w.model.View()
		defer v.Close()
		if finding, _ := compare(v, tree.Root, f); finding.Verdict != model.Added {
			w.t.Errorf("got verdict %d", finding.Verdict)
		}
	})
}
