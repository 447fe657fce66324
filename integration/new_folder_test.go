package integration

import (
	"fmt"
	"os"
	"testing"
)

// If the kernel is told to drop the name of a folder that a program has entered, getcwd
// fails there, and /proc calls the folder deleted.
func TestANewFolderKeepsItsNameThroughTheEchoOfItsMaking(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	var held []*os.File
	for i := range 500 {
		path := f.in(fmt.Sprint(i))
		check(t, os.Mkdir(path, 0o755))
		folder, err := os.Open(path)
		check(t, err)
		defer func() { check(t, folder.Close()) }()
		held = append(held, folder)
	}
	f.ok("wait", f.mnt)
	for _, folder := range held {
		path, err := os.Readlink(fmt.Sprint("/proc/self/fd/", folder.Fd()))
		if check(t, err); path != folder.Name() {
			t.Errorf("%s is now %s", folder.Name(), path)
		}
	}
}
