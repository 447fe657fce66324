package integration

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAnIndexIsRefusedToAnotherSource(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	f.shell(`mkdir other; echo hen >other/b`)
	f.ok("index", "--index", "chosen", "source")
	before := f.fingerprint("chosen")
	wantRefusal(t, f.run("index", "--index", "chosen", "other"), f.source, "--moved-from")
	wantRefusal(t, f.run("mount", "--index", "chosen", "other", "mnt"), f.source, "--moved-from")
	wantRefusal(t, f.run("index", "--index", "chosen", "--moved-from", "elsewhere", "other"), "no index of")
	wantRefusal(t, f.run("index", "--moved-from", "source", "other"), "no index of")
	wantList(t, []string{f.fingerprint("chosen")}, before)

	f.ok("index", "source")
	f.ok("index", "other")
	wantRefusal(t, f.run("index", "--moved-from", "source", "other"), "has an index already")
}

func TestMovedFromTakesOverTheIndexAndReadsNothing(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"default": nil, "chosen": {"--index", "chosen"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := mounted(t, files{"a": "fox", "deep/b": "fox", "c.bak": "fox"}, slices.Concat(flags, []string{"--exclude", "*.bak"})...)
			before, former := f.sightings("fox"), f.source
			f.unmount()
			f.source = filepath.Join(f.dir, "moved")
			check(t, os.Rename(former, f.source))
			for range 2 {
				f.mount(slices.Concat(flags, []string{"--moved-from", former})...)
				if after := f.sightings("fox"); len(after) != 2 || after["deep/b"] != before["deep/b"] {
					t.Errorf("%+v became %+v", before, after)
				}
				f.hasReadNothing()
				f.unmount()
			}

			former, f.source = f.source, filepath.Join(f.dir, "copied")
			f.shell(`cp -a moved copied; rm -r moved copied/a`)
			f.mount(slices.Concat(flags, []string{"--moved-from", former})...)
			f.holdsExactly("deep/b")
			f.ok("verify", "--content", f.mnt)
		})
	}
}
