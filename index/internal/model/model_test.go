package model

import (
	"errors"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// Only a real call can give a Stat its kind.
var (
	aFolder, _ = walker.StatAt(unix.AT_FDCWD, ".")
	aFile, _   = walker.StatAt(unix.AT_FDCWD, "model.go")
)

// bench is a model in memory, whose files nobody reads.
type bench struct {
	*Model
	t         *testing.T
	lastInode uint64
}

func newBench(t *testing.T) *bench {
	s := schedule.New(schedule.Config{Now: time.Now, VolumeOf: func(string) string { return "" }})
	return &bench{t: t, Model: New(life.New(), &folder.Folder{}, catalog.New(nil), s, folder.DefaultSettings())}
}

func (b *bench) update(changes func(*Tx)) {
	if err := b.Update(changes); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) apply(verdict Verdict, path string, st walker.Stat, origin tree.ID) (id tree.ID) {
	above, name := walker.Split(path)
	b.update(func(tx *Tx) {
		id = tx.Apply(nil, Finding{
			Change: walker.Change{Path: path}, Verdict: verdict, Seen: walker.Entry{Name: name, Stat: st},
			Folder: tx.Find(above), Entry: tx.Find(path), Origin: origin,
		}, b.schedule.Cause(schedule.Backlog))
	})
	return id
}

func (b *bench) add(path string, st walker.Stat) tree.ID {
	b.lastInode++
	st.Inode, st.MountRoot = b.lastInode, false
	return b.apply(Added, path, st, 0)
}

func (b *bench) remove(path string) { b.apply(Removed, path, walker.Stat{}, 0) }

func (b *bench) rename(from, to string) { b.apply(Moved, to, aFile, b.tree.Find(from)) }

func (b *bench) entry(path string) tree.Entry { return b.tree.Get(b.tree.Find(path)) }

func (b *bench) stands(s *Sight, name string) (stands bool) {
	b.update(func(tx *Tx) { stands = tx.Stands(s, name) })
	return stands
}

func TestASightLapsesOnlyForAFindingThatConcernsIt(t *testing.T) {
	b := newBench(t)
	b.add("d", aFolder)
	b.add("e", aFolder)
	same, sibling, listing, elsewhere := b.See("d/a"), b.See("d/b"), b.SeeInside("d"), b.See("e/a")
	b.add("d/a", aFile)
	b.apply(Same, "d", aFolder, 0)
	if b.stands(same, "") || b.stands(listing, "a") {
		t.Error("an older sight of the name stands")
	}
	if !b.stands(sibling, "") || !b.stands(listing, "b") {
		t.Error("the sight of another name has lapsed")
	}
	b.remove("d")
	if b.stands(sibling, "") || b.stands(listing, "b") || !b.stands(elsewhere, "") {
		t.Error("the removal of a folder must end the sights in it, and no others")
	}
}

func TestADocumentKeepsItsIDHoweverItIsSaved(t *testing.T) {
	saves := map[string]func(*bench){
		"removed and made anew": func(b *bench) {
			b.remove("notes")
			b.add("notes", aFile)
		},
		"replaced by a scratch file": func(b *bench) {
			b.add("scratch", aFile)
			b.rename("scratch", "notes")
		},
		"set aside first": func(b *bench) {
			b.rename("notes", "notes~")
			b.add("notes", aFile)
			b.remove("notes~")
		},
	}
	for name, save := range saves {
		b := newBench(t)
		b.add("notes", aFile)
		id := b.entry("notes").Serial
		save(b)
		if e := b.entry("notes"); e.Serial != id || e.Flags&tree.Unread == 0 {
			t.Errorf("%s: got %+v, want it unread with id %d", name, e, id)
		}
	}
}

func TestTroubledHasTheLiveEntriesWithAProblem(t *testing.T) {
	b := newBench(t)
	locked, mended, gone := b.add("locked", aFolder), b.add("mended", aFile), b.add("gone", aFile)
	b.update(func(tx *Tx) {
		tx.SetUnlisted(locked, syscall.EACCES)
		tx.SetContent(mended, 0, tree.Note{Problem: "damaged"}, 0)
		tx.SetContent(gone, 0, tree.Note{Problem: "damaged"}, 0)
		tx.SetContent(mended, 0, tree.Note{}, 0)
	})
	b.remove("gone")
	troubled := Read(b.Model, func(v *View) []tree.ID { return slices.Collect(v.Troubled()) })
	if !slices.Equal(troubled, []tree.ID{locked}) {
		t.Errorf("got %v, want %d", troubled, locked)
	}
}

func TestAPausedViewKnowsOfAnIDThatWasGivenOutAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		kept, freed := b.add("kept", aFile), b.add("freed", aFile)
		v := b.View()
		defer v.Close()
		v.Pause(func() {
			b.remove("freed")
			time.Sleep(time.Minute)
			b.Purge(func(*View) {})
			if id := b.add("other", aFile); id != freed {
				t.Errorf("the new entry has id %d, not %d", id, freed)
			}
		})
		if v.Outlasted(freed) || !v.Outlasted(kept) {
			t.Error("only the entry that was kept has outlasted the pause")
		}
	})
}

func TestAStoppedModelRefusesUpdates(t *testing.T) {
	b := newBench(t)
	b.life.Stop()
	err := b.Update(func(*Tx) { t.Error("the update ran") })
	if !errors.Is(err, life.ErrStopped) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatHasMovedOnKeepsItsIDWhileItsFolderSeemsGone(t *testing.T) {
	b := newBench(t)
	dir, file := b.add("d", aFolder), b.add("old", aFile)
	id := b.entry("old").Serial
	b.remove("old")
	b.apply(Moved, "d/file", aFile, file)
	b.remove("d")
	b.add("old", aFile)
	b.apply(Moved, "e", aFolder, dir)
	if moved, other := b.entry("e/file").Serial, b.entry("old").Serial; moved != id || other == id {
		t.Errorf("the file had id %d and has %d, and the one at its old name has %d", id, moved, other)
	}
}
