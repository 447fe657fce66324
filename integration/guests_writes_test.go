package integration

import (
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAGuestCannotFillTheBlocksThatADiskKeepsForRoot(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needPrograms(t, "mkfs.ext4")
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f := newFixtureOn(t, "", files{})
		f.shell(`mkfs.ext4 -q -m 50 disk.img 32M; mount -o loop disk.img source; chmod 777 source`)
		f.mount(append(flags, "--allow-other")...)
		account{f, userA}.isRefused(`head -c 20M /dev/zero > mnt/big`, syscall.ENOSPC)
		f.shell(`rm mnt/big; sync -f source; head -c 20M /dev/zero > mnt/big`)
	})
}

func TestAGuestWritesTheirFileThatHasCapabilitiesAndSoClearsThem(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		const bindsLowPorts = "0x0100000200040000000000000000000000000000"
		f := sharedMount(t, files{"program": "old"}, `chown 61001 program; setfattr -n security.capability -v `+bindsLowPorts+` program`, flags...)
		guest := account{f, userA}
		guest.isRefused(`setfattr -x security.capability mnt/program`, syscall.EPERM)
		guest.shell(`printf new 1<>mnt/program`)
		wantContent(t, f.behind("program"), "new")
		wantText(t, f.shell(`getfattr -m capability source/program`), "")
	})
}

func TestAResultSavesIntoNothingThatAnotherUserHasPlantedInAStickyFolder(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"open/notes.txt": "secret plan", "open/#notes.txt#": ""},
		`chmod 1777 open; chown 61001 open/notes.txt; chown 61002 open/#*; chmod 666 open/#*`)
	account{f, userA}.isRefused(`cd mnt/.search/plan; cat notes.txt > '#notes.txt#'`, syscall.EPERM)
	wantContent(t, f.behind("open/#notes.txt#"), "")
}

func TestTheOptionSyncLeavesNoWriteInMemory(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mounted(t, files{}, "-o", "sync")
	for name, flags := range map[string]int{"written": 0, "appended": os.O_APPEND} {
		writeTo(t, openUntilEnd(t, f.in(name), os.O_WRONLY|os.O_CREATE|flags), "text")
		var pages unix.Cachestat_t
		if unix.Cachestat(uint(openUntilEnd(t, f.behind(name), os.O_RDONLY).Fd()), &unix.CachestatRange{}, &pages, 0) != nil {
			t.Skip("cachestat needs Linux 6.5")
		}
		if pages.Dirty != 0 {
			t.Errorf("the file that was %s has %d dirty pages", name, pages.Dirty)
		}
	}
}
