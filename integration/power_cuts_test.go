package integration

import (
	"fmt"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// unsyncedSpan is how long before a cut a file may have been read, and be read again. The index
// syncs every second, and the rest is for a busy machine.
const unsyncedSpan = 5 * time.Second

// outage is a mount whose power is about to fail.
type outage struct {
	*fixture
	disk   *imageDisk
	random *rand.Rand
	// size is 1 for the first seeds, and grows, so that a long run also has long stretches of work.
	size int
	// running is the status before the cut, and saved has the searches that were saved by then.
	running status
	saved   []string
}

func TestPowerCutsAtRandomMomentsLeaveATrueIndex(t *testing.T) {
	t.Parallel()
	heavy(t)
	// Each brings the mount to a random moment of its work, cuts the power, and returns how many
	// files may then be read.
	moments := []struct {
		name string
		cut  func(*outage) (mayRead int)
	}{
		{"first index", (*outage).cutFirstIndex},
		{"writes", (*outage).cutWrites},
		{"tidying", (*outage).cutTidying},
		{"thumbnails", (*outage).cutThumbnails},
		{"rest", (*outage).cutRest},
	}
	cuts := len(moments)
	if text := os.Getenv("DOWSEFS_CUTS"); text != "" {
		var err error
		cuts, err = strconv.Atoi(text)
		check(t, err)
	}
	for seed := range cuts {
		moment := moments[seed%len(moments)]
		t.Run(fmt.Sprintf("seed=%d,%s", seed, moment.name), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			o := &outage{fixture: f, disk: newImageDisk(f), random: rand.New(rand.NewPCG(uint64(seed), 0))}
			o.size = 1 + seed/len(moments)%4
			o.wantRecovery(moment.cut(o))
		})
	}
}

func (o *outage) start(flags ...string) {
	o.ok(append([]string{"mount", o.source, o.mnt}, flags...)...)
	o.running = o.awaitHealth(func(h health) bool { return h.IndexerPID != 0 }).status
}

// cut returns the moment of the cut.
func (o *outage) cut() time.Time {
	freeze(o.t, o.running.IndexerPID)
	moment := time.Now()
	if o.random.IntN(3) > 0 {
		o.disk.writeBackSome(o.random)
	}
	o.disk.cutPower(o.running.MountPID, o.running.IndexerPID)
	return moment
}

func (o *outage) cutFirstIndex() (mayRead int) {
	tree := foxNotes("notes", 3000*o.size*o.size, 30)
	tree.write(o.t, o.source)
	o.start()
	return o.cutReading(len(tree))
}

func (o *outage) cutThumbnails() (mayRead int) {
	tree := files{}
	for i := range 100 * o.size * o.size {
		tree[fmt.Sprint(i, ".png")] = pictureOf(o.t, 300+i%50, 200+i/50)
	}
	tree.write(o.t, o.source)
	o.start("--mode", "deep")
	return o.cutReading(len(tree))
}

// cutReading cuts once a random number of the files has been read.
func (o *outage) cutReading(total int) (mayRead int) {
	const mostAtOnce = 64 // a file counts as read when it is opened
	goal := 1 + o.random.IntN(total)
	readBy := map[time.Time]int{}
	o.running = o.awaitHealth(func(h health) bool {
		readBy[time.Now()] = h.FilesRead
		return h.FilesRead >= goal
	}).status
	settled := o.cut().Add(-unsyncedSpan)
	mayRead = total
	for moment, count := range readBy {
		if moment.Before(settled) {
			mayRead = min(mayRead, total-count+mostAtOnce)
		}
	}
	o.t.Logf("%d of %d files were left at the last status", total-o.running.FilesRead, total)
	return mayRead
}

func (o *outage) cutWrites() (mayRead int) {
	foxNotes("notes", 500, 30).write(o.t, o.source)
	o.start()
	for range o.random.IntN(500) {
		churn(o.random, o.mnt)
	}
	o.ok("wait", o.mnt)
	settled := time.Now()
	for step := range 1 + o.random.IntN(1000*o.size*o.size) {
		churn(o.random, o.mnt)
		if step%4 == 0 {
			files{fmt.Sprintf("new/%d.txt", step): fmt.Sprint("quick fox ", step)}.write(o.t, o.mnt)
		}
	}
	o.saved = []string{"fox"}
	check(o.t, os.Mkdir(o.in(".search/@saved/fox"), 0o755))
	if last := o.cut().Add(-unsyncedSpan); last.After(settled) {
		settled = last
	}
	return o.changedSince(settled)
}

// cutRest comes after work that gives the text index nothing to do, and for which nobody has waited.
func (o *outage) cutRest() (mayRead int) {
	o.start()
	o.ok("wait", o.mnt)
	count := 1 + o.random.IntN(200)
	for i := range count {
		files{fmt.Sprint(i, ".bin"): fmt.Sprint("\x00\x01\x02", i)}.write(o.t, o.mnt)
	}
	o.awaitHealth(func(h health) bool { return h.FilesRead >= count && h.Pending == 0 && h.State == "idle" })
	time.Sleep(unsyncedSpan)
	freeze(o.t, o.running.IndexerPID)
	o.disk.cutPower(o.running.MountPID, o.running.IndexerPID)
	return 0
}

func (o *outage) changedSince(moment time.Time) (count int) {
	const tick = 10 * time.Millisecond // by which the kernel's file times may lag
	check(o.t, filepath.WalkDir(o.source, func(path string, entry fs.DirEntry, err error) error {
		changed := time.Unix(infoAt(o.t, path).Sys().(*syscall.Stat_t).Ctim.Unix())
		if !entry.IsDir() && changed.After(moment.Add(-tick)) {
			count++
		}
		return err
	}))
	return count
}

// cutTidying counts the disk's writes, since tidying comes in bursts too short to hit by the clock.
func (o *outage) cutTidying() (mayRead int) {
	const mostWrites = 80
	tree := foxNotes("notes", 300, 1000)
	tree.write(o.t, o.source)
	o.start()
	o.ok("wait", o.mnt)
	full, _ := footprint(o.running.Index)
	for i := range len(tree) {
		if i%20 != 0 {
			check(o.t, os.Remove(o.in(fmt.Sprintf("notes/%05d.txt", i))))
		}
	}
	o.ok("wait", o.mnt)
	first, _ := o.disk.writes()
	goal := first + 1 + o.random.IntN(mostWrites)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Microsecond) {
		count, _ := o.disk.writes()
		left, _ := footprint(o.running.Index)
		if count >= goal || left < full/5 {
			o.t.Logf("after %d writes, %d of %d KiB were left", count-first, left, full)
			break
		}
		if time.Now().After(deadline) {
			o.t.Fatal("nothing is tidied")
		}
	}
	o.cut()
	return 0
}

func (o *outage) wantRecovery(mayRead int) {
	t := o.t
	o.mount()
	read := o.status().FilesRead
	t.Logf("%d files were read after the cut, of at most %d", read, mayRead)
	if read > mayRead {
		t.Errorf("%d files too many were read", read-mayRead)
	}
	o.wantTrueIndex()
	o.wantFound(`"quick fox"`, o.filesWithText("quick fox"))
	o.wantFound("colour1", o.filesWithText("colour1"))
	o.expect("@saved", o.saved...)
	for _, picture := range o.records("search", o.mnt, "ext=png") {
		if _, err := png.Decode(strings.NewReader(textAt(t, picture.Thumbnail))); err != nil {
			t.Fatalf("the thumbnail of %s: %v", picture.Path, err)
		}
	}
	h := o.healthOf(o.mnt)
	log, _ := os.ReadFile(h.Index + "/log")
	if h.Notice != "" || h.Problems > 0 || len(log) > 0 {
		t.Errorf("the cut has raised an alarm: %+v\n%s", h, log)
	}
}
