package folder

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestWorkStopsAtTheReserveAndGoesOnOnlyWithAMargin(t *testing.T) {
	const reserve = 800
	var told []string
	f := &Folder{}
	f.OnRoom = func(lack string) {
		if f.isFull != (lack != "") {
			t.Errorf("%q is told before it holds", lack)
		}
		told = append(told, lack)
	}
	steps := []struct {
		free   uint64
		isFull bool
	}{{800, false}, {799, true}, {10, true}, {899, true}, {900, false}, {800, false}}
	for _, step := range steps {
		f.noteRoom(step.free, reserve)
		if err := f.CheckRoom(); (err != nil) != step.isFull {
			t.Errorf("with %d free: %v", step.free, err)
		}
	}
	if len(told) != 2 {
		t.Errorf("told %q, want each change once", told)
	}
}

func TestOnlyDamageHasAStoreRebuilt(t *testing.T) {
	damage := errors.New("bad checksum")
	fails := func(err error) func() error { return func() error { return err } }
	tests := []struct {
		name      string
		folder    *Folder
		open      func() error
		isRebuilt bool
		want      error
	}{
		{"sound", &Folder{Rebuilds: true, Crashes: 1}, fails(nil), false, nil},
		{"damaged", &Folder{Rebuilds: true}, fails(damage), true, nil},
		{"panics", &Folder{Rebuilds: true}, func() error { panic("out of range") }, true, nil},
		{"crashes", &Folder{Rebuilds: true, Crashes: 2}, fails(nil), true, nil},
		{"for searches alone", &Folder{}, fails(damage), false, ErrDamaged},
		{"machine", &Folder{Rebuilds: true}, fails(fmt.Errorf("opening: %w", syscall.EMFILE)), false, syscall.EMFILE},
	}
	for _, test := range tests {
		isRebuilt := false
		err := test.folder.OpenOrRebuild(Store{
			Name: "store", FatalCrashes: 2,
			Open: func() error { return test.open() },
			Discard: func() error {
				isRebuilt, test.open = true, fails(nil)
				return nil
			},
		})
		isTold := strings.Contains(test.folder.Notice(), "store was damaged")
		if !errors.Is(err, test.want) || isRebuilt != test.isRebuilt || isTold != isRebuilt {
			t.Errorf("%s: error %v, rebuilt %t, told %t", test.name, err, isRebuilt, isTold)
		}
	}
}

func TestADeepenedFolderKeepsItsModeWhenItMoves(t *testing.T) {
	s := Settings{Mode: Shallow}.Deepen("a/b", Deep).Moved("a", "c")
	for path, want := range map[string]Mode{"c/b/file": Deep, "c/bb": Shallow, "a/b/file": Shallow} {
		if got := s.ModeAt(path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
