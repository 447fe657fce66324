package integration

import (
	"fmt"
	"os"
	"testing"
)

// remaking is a way to give a name to a successor.
type remaking struct {
	create, remove func(path string) error
	// behind does that in the source.
	behind bool
}

// Word of a name's removal reaches the mount late. If the kernel is then told to drop the
// name, it drops the successor: getcwd fails there, and /proc calls it deleted.
func TestANameThatIsRemovedAndRemadeStaysWithItsSuccessor(t *testing.T) {
	t.Parallel()
	makeFolder := func(path string) error { return os.Mkdir(path, 0o755) }
	makeFile := func(path string) error { return os.WriteFile(path, nil, 0o644) }
	moveAside := func(path string) error { return os.Rename(path, path+".old") }
	for name, r := range map[string]remaking{
		"folder":        {create: makeFolder, remove: os.Remove},
		"file":          {create: makeFile, remove: os.Remove},
		"moved folder":  {create: makeFolder, remove: moveAside},
		"folder behind": {create: makeFolder, remove: os.Remove, behind: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := mounted(t, nil)
			// Each is held through the next rounds, in which the word comes.
			const rounds, heldFor = 1000, 50
			var held []*os.File
			for i := range rounds {
				held = append(held, r.openSuccessor(f, fmt.Sprint(i)))
				if i >= heldFor {
					wantOwnName(t, held[i-heldFor])
					check(t, held[i-heldFor].Close())
				}
			}
		})
	}
}

func (r remaking) openSuccessor(f *fixture, name string) *os.File {
	t, path := f.t, f.in(name)
	t.Helper()
	if r.behind {
		path = f.behind(name)
	}
	check(t, r.create(path))
	infoAt(t, f.in(name))
	// While the first is open, its successor gets another inode number.
	first := openUntilEnd(t, f.behind(name), os.O_RDONLY)
	defer first.Close()
	check(t, r.remove(path))
	check(t, r.create(path))
	return openUntilEnd(t, f.in(name), os.O_RDONLY)
}

func wantOwnName(t *testing.T, file *os.File) {
	t.Helper()
	path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	check(t, err)
	if path != file.Name() {
		t.Errorf("%s is now %s", file.Name(), path)
	}
}
