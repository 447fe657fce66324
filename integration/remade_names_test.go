package integration

import (
	"fmt"
	"os"
	"testing"
)

// Word of a name's removal reaches the mount late. If the kernel is then told to drop the
// name, it drops the successor: getcwd fails there, and /proc calls it deleted.
func TestANameThatIsRemovedAndRemadeStaysWithItsSuccessor(t *testing.T) {
	t.Parallel()
	makeFolder := func(path string) error { return os.Mkdir(path, 0o755) }
	makeFile := func(path string) error { return os.WriteFile(path, nil, 0o644) }
	moveAside := func(path string) error { return os.Rename(path, path+".old") }
	for name, c := range map[string]struct {
		create, remove func(path string) error
		behind         bool
	}{
		"folder":        {makeFolder, os.Remove, false},
		"file":          {makeFile, os.Remove, false},
		"moved folder":  {makeFolder, moveAside, false},
		"folder behind": {makeFolder, os.Remove, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := mounted(t, nil)
			var held []*os.File
			for i := range 1000 {
				path := f.in(fmt.Sprint(i))
				changed := path
				if c.behind {
					changed = f.behind(fmt.Sprint(i))
				}
				check(t, c.create(changed))
				infoAt(t, path)
				if c.behind {
					openUntilEnd(t, changed, os.O_RDONLY) // so that the successor gets another inode number
				}
				check(t, c.remove(changed))
				check(t, c.create(changed))
				held = append(held, openUntilEnd(t, path, os.O_RDONLY))
			}
			f.ok("wait", f.mnt)
			for _, file := range held {
				path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
				check(t, err)
				if path != file.Name() {
					t.Errorf("%s is now %s", file.Name(), path)
				}
			}
		})
	}
}
