package integration

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// imageDisk is the disk of a fixture's index: ext4 in an image file, on a loop device that goes
// away with its mount. The image has what a disk would have, and not what only the page cache has.
type imageDisk struct {
	f          *fixture
	dir, image string
	// counters is the file in which the kernel counts the device's requests.
	counters string
}

func newImageDisk(f *fixture) *imageDisk {
	f.t.Helper()
	needRoot(f.t)
	needFUSE(f.t)
	needPrograms(f.t, "mkfs.ext4", "mount")
	if _, err := os.Stat("/dev/loop-control"); err != nil {
		lacking(f.t, "loop devices")
	}
	d := &imageDisk{f: f, dir: f.dir + "/state", image: f.dir + "/disk.img"}
	f.shell(`mkdir state; mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 disk.img 1G`)
	d.attach()
	return d
}

func (d *imageDisk) attach() {
	t := d.f.t
	t.Helper()
	if result := d.f.execute(d.f.command("mount", "-o", "loop", d.image, d.dir)); result.code != 0 {
		t.Fatalf("mounting the image: %s", result.stderr)
	}
	mounts, err := mountinfo.GetMounts(mountinfo.SingleEntryFilter(d.dir))
	check(t, err)
	d.counters = filepath.Join("/sys/block", filepath.Base(mounts[0].Source), "stat")
}

// writes returns how many writes the device has finished, and whether any request is under way.
func (d *imageDisk) writes() (count int, isBusy bool) {
	const writesField, inFlightField = 4, 8
	fields := strings.Fields(textAt(d.f.t, d.counters))
	count, err := strconv.Atoi(fields[writesField])
	check(d.f.t, err)
	return count, fields[inFlightField] != "0"
}

// writeBackSome sends random parts of random files to the disk, as the kernel may at any time.
func (d *imageDisk) writeBackSome(random *rand.Rand) {
	const writeAndWait = unix.SYNC_FILE_RANGE_WRITE_AND_WAIT
	t := d.f.t
	check(t, filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		check(t, err)
		defer file.Close()
		switch random.IntN(3) {
		case 0:
			return file.Sync()
		case 1: // This leaves a hole before it.
			return unix.SyncFileRange(int(file.Fd()), random.Int64N(infoAt(t, path).Size()+1), 0, writeAndWait)
		}
		return nil
	}))
	// To sync a new file commits the journal, which has the names and sizes of the others too.
	file, err := os.CreateTemp(d.dir, "commit")
	check(t, err)
	check(t, errors.Join(file.Sync(), file.Close()))
}

// snapshot copies what the disk has at one instant: the device writes nothing from the start of
// the copy to its end. It returns a file that only the page cache had.
func (d *imageDisk) snapshot(image string) (unsynced string) {
	t := d.f.t
	t.Helper()
	eventually(t, func() error {
		before, wasBusy := d.writes()
		unsynced = fmt.Sprint(d.dir, "/unsynced", rand.Uint64())
		check(t, os.WriteFile(unsynced, []byte("only in memory"), 0o600))
		d.f.shell(fmt.Sprintf(`cp --sparse=always %q %q`, d.image, image))
		after, isBusy := d.writes()
		if wasBusy || isBusy || after != before {
			return errors.New("the disk does not come to rest")
		}
		return nil
	})
	return unsynced
}

// cutPower ends the processes, which must be frozen or at rest, and mounts what the disk had.
func (d *imageDisk) cutPower(pids ...int) {
	t := d.f.t
	t.Helper()
	unsynced := d.snapshot(d.image + ".cut")
	killProcesses(t, pids...)
	check(t, unix.Unmount(d.dir, unix.MNT_DETACH))
	check(t, os.Rename(d.image+".cut", d.image))
	d.attach()
	if text, _ := os.ReadFile(unsynced); len(text) > 0 {
		t.Fatal("the cut has kept what only the page cache had")
	}
}
