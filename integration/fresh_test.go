package integration

import (
	"fmt"
	"os"
	"testing"
)

func TestAFileIsListedAsSoonAsItIsClosed(t *testing.T) {
	heavy(t)
	t.Parallel()
	for _, flags := range [][]string{nil, {"--no-passthrough"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			f := mounted(t, nil, flags...)
			for round := range 1000 {
				// Files are rewritten, at the same size and often within one clock tick.
				name := fmt.Sprintf("note%d.txt", round%3)
				check(t, os.WriteFile(f.in(name), fmt.Appendf(nil, "ibis%04d\n", round), 0o644))
				f.expect(fmt.Sprintf("ibis%04d", round), name)
				if round >= 3 {
					f.expect(fmt.Sprintf("ibis%04d", round-3))
				}
			}
		})
	}
}

func TestARestartOnAnUnchangedTreeReadsNoContent(t *testing.T) {
	f := mounted(t, files{"a.txt": "alpha beta", "docs/b.txt": "beta gamma", "docs/c.bin": "\x00\x01\x02", "empty": ""})
	if read := f.status().FilesRead; read < 4 {
		t.Fatalf("the first index read %d files", read)
	}
	f.shell(`cd "$MNT"; echo delta >new.txt; mv docs papers; ln a.txt twin.txt; mv new.txt papers/`)
	f.unmount()
	f.mount()
	f.expect("{beta gamma}", "b.txt")
	f.expect("delta", "new.txt")
	if s := f.status(); s.FilesRead != 0 || s.Files != 6 || s.Folders != 1 {
		t.Errorf("after a restart: %+v", s)
	}
}
