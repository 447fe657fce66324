package integration

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"
)

var everyKind = slices.Concat(fatKinds, serverKinds, []string{"btrfs"})

// shareInside returns a fixture whose folder "drive" is of a kind.
func shareInside(t *testing.T, kind string, tree files) (*fixture, *share) {
	t.Helper()
	f := newFixtureOn(t, "", files{"local": "fox"})
	drive := f.newShare(kind, nil)
	drive.connect(f.behind("drive"))
	tree.write(t, drive.at)
	return f, drive
}

func someNotes() files {
	tree := files{}
	for i := range 42 {
		tree[fmt.Sprintf("d%d/note%d.txt", i%5, i)] = fmt.Sprint("fox ", i)
	}
	return tree
}

func (f *fixture) wantSightings(query string, want map[string]sighting) {
	f.t.Helper()
	if got := f.sightings(query); !maps.Equal(got, want) {
		f.t.Errorf("%q finds %v, want %v", query, got, want)
	}
}

func TestOnASourceThatIsMountedAgainNothingIsReadAndIDsStay(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "exfat-fuse", everyKind...), someNotes())
	f.mount()
	before := f.sightings("fox")
	f.unmount()
	f.share.reconnect()
	f.shell(`stat source/d4/note39.txt source/d2/*`) // numbers are given out in another order
	f.mount()
	f.hasReadNothing()
	f.wantSightings("fox", before)
	f.wantTrueIndex()
}

func TestOnADiskThatIsSwappedForAnotherNothingIsDeleted(t *testing.T) {
	kind := kindFor(t, "exfat-fuse", everyKind...)
	f, first := shareInside(t, kind, someNotes())
	f.mount()
	before, read := f.sightings("fox"), f.status().FilesRead
	first.disconnect()
	other := f.newShare(kind, nil)
	other.connect(f.dir + "/elsewhere")
	files{"d1/note1.txt": "an owl", "photos/a": "an owl"}.write(t, other.at)
	other.disconnect()
	other.connect(first.at)
	f.run("wait", "--rescan", f.mnt)
	wantList(t, f.noticing().Offline, "drive")
	if kept, strange := f.sightings("fox"), f.sightings("owl"); len(kept) != len(before) || len(strange) > 0 {
		t.Errorf("%d of %d files are kept, and %v are found", len(kept), len(before), strange)
	}

	other.disconnect()
	first.connect(first.at)
	f.awaitHealth(func(h health) bool { return len(h.Offline) == 0 })
	f.wantTrueIndex()
	f.wantSightings("fox", before)
	f.wantFilesRead(read)
	wantMention(t, f.ok("status", f.mnt), "drive was offline for")
}

func TestOnASourceWithoutInodeNumbersAMoveThroughTheMountReadsNothing(t *testing.T) {
	tree := files{"d/a": "fox", "d/sub/b": "fox", "one": "owl", "two": "elk"}
	f := newFixtureOn(t, kindFor(t, "exfat-fuse", everyKind...), tree)
	f.shell(`find source -type f -exec touch -d 2020-01-01 {} +`)
	f.mount()
	before, read := f.sightings("fox"), f.status().FilesRead
	f.shell(`mv mnt/d mnt/e`)
	f.ok("wait", f.mnt)
	f.shell(`mv mnt/e/a mnt/c`)
	f.ok("wait", f.mnt)
	after := f.sightings("fox")
	wantList(t, []string{after["c"].ID, after["e/sub/b"].ID}, before["d/a"].ID, before["d/sub/b"].ID)
	f.wantFilesRead(read)

	// These two differ in neither size nor time.
	f.shell(`cd mnt; mv one spare; mv two one; mv spare two`)
	f.expect("owl", "two")
	f.expect("elk", "one")
}

func TestOnAnEmptyMountpointAShareThatComesLaterShowsAndIsIndexed(t *testing.T) {
	kind := kindFor(t, "bindfs", serverKinds...)
	f := newFixtureOn(t, "", nil)
	f.mount()
	f.mayLog = true
	late := f.newShare(kind, files{"a": "fox"})
	late.connect(f.source)
	f.comesToList("fox", "a")
	f.shell(`echo fox >mnt/b`)
	wantContent(t, late.onServer("b"), "fox\n")
	f.expect("fox", "a", "b")
}

func TestOnAnAutomountPointEnteringMountsAndExpiryIsNoFault(t *testing.T) {
	kindFor(t, "", "ext4")
	needRoot(t)
	f := newFixture(t, nil)
	auto := f.newShare("autofs", files{"d/a": "fox"})
	auto.connect(f.behind("auto"))
	awaitExpiry := func() {
		t.Helper()
		eventually(t, func() error {
			for _, mount := range f.mounts() {
				if mount.FSType == "cifs" {
					time.Sleep(200 * time.Millisecond)
					return fmt.Errorf("%s is kept busy", mount.Mountpoint)
				}
			}
			return nil
		})
	}
	wantContent(t, f.behind("auto/d/a"), "fox") // the first mount loads modules, for so long that it would count as a hang
	awaitExpiry()
	f.mount()
	f.expect("fox", "a")
	awaitExpiry()
	files{"d/b": "another fox"}.write(t, auto.backing)
	time.Sleep(4 * time.Second) // for a round of polling
	if h := f.healthOf(f.mnt); len(h.Offline) > 0 || h.Problems > 0 || h.Files != 1 {
		t.Errorf("after the expiry: %+v", h)
	}
	f.wantFilesRead(1)
	wantContent(t, f.in("auto/d/b"), "another fox")
	f.comesToList("fox", "a", "b")
	f.ok("wait", f.mnt)
	read := f.status().FilesRead // a scan that meets a file amid its reading starts that again
	awaitExpiry()
	wantContent(t, f.in(".search/fox/a"), "fox")
	f.ok("wait", "--rescan", f.mnt)
	f.wantFilesRead(read)
}

func TestOnASourceOfEachKindTheStatusSaysWhatItIsTrustedFor(t *testing.T) {
	kind := kindFor(t, "exfat-fuse", everyKind...)
	f := newFixtureOn(t, kind, files{"a": "fox"})
	f.mount()
	want := map[string]volume{
		"exfat-fuse":      {Type: "fuseblk", Case: "ignored", Rights: "server", Grain: 0.025},
		"vfat":            {Type: "vfat", Case: "ignored", Rights: "modes", Grain: 2, Events: true},
		"exfat":           {Type: "exfat", Case: "ignored", Rights: "modes", Grain: 0.025, Events: true},
		"btrfs":           {Type: "btrfs", Case: "exact", Rights: "modes", Grain: 0.025, Events: true, StableInodes: true, BirthTimes: true},
		"smb":             {Type: "cifs", Case: "ignored", Rights: "login", Grain: 0.025, StableInodes: true},
		"smb-noserverino": {Type: "cifs", Case: "ignored", Rights: "login", Grain: 0.025},
		"nfs":             {Type: "nfs4", Case: "exact", Rights: "server", Grain: 0.025, StableInodes: true},
		"sshfs":           {Type: "fuse.sshfs", Case: "exact", Rights: "login", Grain: 1},
	}[kind]
	want.Path = "."
	if want.Rights == "server" && os.Geteuid() != 0 {
		want.Rights = "login"
	}
	h := f.healthOf(f.mnt)
	if !slices.Equal(h.Volumes, []volume{want}) {
		t.Errorf("got %+v, want %+v", h.Volumes, want)
	}
	wantMention(t, f.ok("status", f.mnt), "Volume:   . ("+want.Type+")", "case "+want.Case, "Data:     served by")
	if kindOfRun != "" { // its kernel is too old
		wantMention(t, h.Data[0].Reason, "Linux 6.9")
	}
}

func TestTheStatusSaysHowDataIsServed(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil, "--no-passthrough")
	wantMention(t, f.ok("status", f.mnt), "served by dowsefs, without passthrough: it is turned off by --no-passthrough")
}
