package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullSourceGivesItsOwnErrorAndFigures(t *testing.T) {
	t.Parallel()
	needRoot(t)
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f := newFixture(t, nil)
		check(t, unix.Mount("tmpfs", f.source, "tmpfs", 0, "size=1m,nr_inodes=2"))
		f.mount(flags...)
		file := openUntilEnd(t, f.in("big"), os.O_WRONLY|os.O_CREATE)
		_, err := file.Write(make([]byte, 2<<20))
		wantErrno(t, "write", err, unix.ENOSPC)
		wantErrno(t, "fallocate", unix.Fallocate(int(file.Fd()), 0, 0, 4<<20), unix.ENOSPC)
		wantErrno(t, "mkdir", os.Mkdir(f.in("folder"), 0o755), unix.ENOSPC)
		f.shell(`diff <(stat -fc '%s %S %b %f %a %c %d %l' "$MNT") <(stat -fc '%s %S %b %f %a %c %d %l' "$SOURCE")`)
	})
}

func TestInodeNumbersAreDistinctAndSurviveARemount(t *testing.T) {
	t.Parallel()
	needRoot(t)
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f := newFixture(t, files{"file": "", "one/": "", "two/": ""})
		for _, name := range []string{"one", "two"} { // each numbers its inodes from 1
			check(t, unix.Mount("tmpfs", f.behind(name), "tmpfs", 0, ""))
			files{"file": "", "folder/file": ""}.write(t, f.behind(name))
		}
		f.mount(flags...)
		const numbers = `find "$MNT" -exec stat -c '%i %n' {} + | sort`
		before := f.shell(numbers)
		if twice := f.shell(numbers + ` | cut -d' ' -f1 | uniq -d`); twice != "" {
			t.Errorf("numbers collide:\n%s", before)
		}
		wantMention(t, before, fmt.Sprintln(rawStat(t, f.behind("file")).Ino, f.in("file")))
		f.unmount()
		f.mount(flags...)
		rawStat(t, f.in("two/file")) // met in another order
		wantList(t, strings.Split(f.shell(numbers), "\n"), strings.Split(before, "\n")...)
	})
}

func TestTheSourceMayBeAStackedFileSystem(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needPrograms(t, "bindfs")
	for name, stack := range map[string]string{
		"overlayfs": `mount -t overlay overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work "$SOURCE"`,
		"bindfs":    `bindfs layers/lower "$SOURCE"`,
	} {
		t.Run(name, func(t *testing.T) {
			onEachDataPath(t, func(t *testing.T, flags ...string) {
				f := newFixture(t, nil)
				// The test's own folder may be on overlayfs, which cannot be an upper layer.
				f.shell(`mkdir layers; mount -t tmpfs tmpfs layers; mkdir -p layers/{lower/folder,upper,work}
					echo old >layers/lower/folder/file; ` + stack)
				f.mount(flags...)
				// A reader holds the lower file while the write copies it up.
				f.shell(`cd "$MNT/folder"; exec 3<file; echo walrus >>file; chmod 600 file; mv file moved; echo new >file`)
				for _, top := range []string{f.mnt, f.source} {
					wantContent(t, top+"/folder/moved", "old\nwalrus\n")
					wantContent(t, top+"/folder/file", "new\n")
				}
				f.expect("walrus", "moved")
			})
		})
	}
}
