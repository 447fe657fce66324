package integration

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// withShare has the folder disk to mount through bindfs, which gives no events.
func withShare(t *testing.T) *fixture {
	t.Helper()
	needRoot(t)
	needFUSE(t)
	needPrograms(t, "bindfs")
	f := newFixture(t, nil)
	files{"disk/sub/far.txt": "lynx"}.write(t, f.dir)
	return f
}

func (f *fixture) wantIncomplete(args ...string) {
	f.t.Helper()
	if result := f.run(args...); result.code != 3 {
		f.t.Fatalf("dowsefs %q: want exit code 3, got %+v", args, result)
	}
}

func TestAShareThatGoesAwayKeepsItsEntries(t *testing.T) {
	t.Parallel()
	for way, leave := range map[string]string{
		"unmounted":          `umount -l "$SOURCE/share"`,
		"mountpoint removed": `umount -l "$SOURCE/share"; rmdir "$SOURCE/share"`,
		"dead":               `umount -f "$SOURCE/share" 3<"$SOURCE/share" || true`,
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := withShare(t)
			const arrive = `mkdir -p "$SOURCE/share"; bindfs -o attr_timeout=0,entry_timeout=0 disk "$SOURCE/share"`
			f.shell(arrive)
			f.mount()
			read := f.status().FilesRead
			f.shell(leave)
			f.wantIncomplete("wait", "--rescan", f.mnt)
			wantList(t, f.coverage().Offline, "share")
			f.expect("lynx", "@incomplete.txt", "far.txt")
			wantMention(t, f.ok("search", "--json", f.mnt, "lynx"), `"offline":true`)
			wantMention(t, f.ok("why", f.in("share/sub/far.txt")), "offline")

			// Another mount first, so that the share gets a new device number.
			f.shell(`umount -l "$SOURCE/share" || true; mkdir other; mount -t tmpfs none other; ` + arrive)
			f.ok("wait", "--rescan", f.mnt)
			if f.expect("lynx", "far.txt"); f.status().FilesRead != read {
				t.Errorf("files were read again: %+v", f.status())
			}

			f.shell(leave)
			f.ok("forget", f.in("share"))
			if s := f.status(); s.Files != 0 || len(f.coverage().Offline) > 0 {
				t.Errorf("after forget: %+v", s)
			}
		})
	}
}

func TestASourceThatIsAnEmptyMountpointDeletesNothing(t *testing.T) {
	t.Parallel()
	f := withShare(t)
	f.shell(`bindfs disk "$SOURCE"`)
	f.mount()
	wantMention(t, f.coverage().WatchNote, "FUSE")
	files{"disk/sub/new.txt": "ermine"}.write(t, f.dir)
	f.awaitHits("ermine", "sub")
	f.unmount()
	f.shell(`umount "$SOURCE"`)
	f.wantIncomplete("mount", "--wait", f.source, f.mnt)
	wantList(t, []string{f.coverage().State}, "offline")
	f.expect("lynx", "@incomplete.txt", "far.txt")

	f.shell(`bindfs disk "$SOURCE"`)
	f.awaitHits("lynx", "sub")
	if wantContent(t, f.in("sub/far.txt"), "lynx"); f.status().FilesRead != 0 {
		t.Errorf("files were read again: %+v", f.status())
	}
}

func TestAFolderThatCannotBeListedHidesNoDeletionElsewhere(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := newFixture(t, files{"d/a.txt": "otter", "e/b.txt": "otter"})
	f.shell(`chown -R 61001 .`)
	f.as = &syscall.Credential{Uid: 61001, Gid: 61001}
	f.ok("index", f.source)
	f.shell(`chmod 0 source/d; rm source/e/b.txt`)
	f.wantIncomplete("index", f.source)
	f.shell(`chmod 755 source/d`)
	wantList(t, strings.Fields(f.run("search", f.source, "otter").stdout), f.behind("d/a.txt"))
}

func TestAMovedSourceKeepsItsIndexOnlyWhenSaidSo(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--index", "chosen"}} {
		f := mounted(t, files{"a.txt": "badger"}, flags...)
		id, former := f.onlyRecord("badger").ID, f.source
		f.unmount()
		f.source += "-moved"
		check(t, os.Rename(former, f.source))
		if flags != nil {
			wantRefusal(t, f.run("mount", "--index", "chosen", f.source, f.mnt), "--moved-from "+former)
		}
		f.mount(append(flags, "--moved-from", former)...)
		if got := f.onlyRecord("badger").ID; got != id || f.status().FilesRead != 0 {
			t.Errorf("the id %s became %s, with %+v", id, got, f.status())
		}
	}
}
