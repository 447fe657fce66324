package integration

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

var caseIgnoringKinds = slices.Concat(fatKinds, smbKinds)

func TestOnASourceThatIgnoresCaseAFileHasOneEntry(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "exfat-fuse", caseIgnoringKinds...), files{"d/Report.txt": "fox", "d/Other.txt": "elk"})
	f.mount()
	id := f.sightings("fox")["d/Report.txt"].ID
	f.shell(`echo owl >mnt/D/REPORT.TXT; echo emu >mnt/D/New.txt`)
	f.holdsExactly("d/New.txt", "d/Other.txt", "d/Report.txt")
	wantList(t, f.search(f.mnt, "type=folder"), "d")
	wantList(t, f.duplicates(f.mnt))
	wantList(t, []string{f.sightings("owl")["d/Report.txt"].ID}, id)
	wantList(t, names(t, f.in("D/.search/owl")), "Report.txt")
	f.ok("wait", f.mnt)
	wantMention(t, f.ok("why", f.in("D/report.TXT")), "searchable by name and content")

	f.shell(`rm mnt/D/OTHER.TXT; mv mnt/d/NEW.TXT mnt/D/Moved.txt`)
	f.holdsExactly("d/Moved.txt", "d/Report.txt")
	f.shell(`mv mnt/d mnt/e`)
	time.Sleep(cacheTimes) // the source itself may still take D for a folder
	f.shell(`cd mnt; mv e D; rm D/Moved.txt; echo elk >D/MOVED.txt`)
	f.holdsExactly("D/MOVED.txt", "D/Report.txt")
	f.wantTrueIndex()
	// Samba sets a file's time once more when the client closes it, seconds later.
	eventually(t, func() error {
		f.remount()
		if read := f.status().FilesRead; read > 0 {
			return fmt.Errorf("each start reads %d files", read)
		}
		return nil
	})
}

func TestOnASourceThatIgnoresCaseTheGhostsOfAnOldIndexGo(t *testing.T) {
	kind := kindFor(t, "exfat-fuse", caseIgnoringKinds...)
	f := newFixtureOn(t, "", files{"d/Report.txt": "fox", "d/REPORT.TXT": "fox", "D/REPORT.TXT": "fox"})
	f.ok("index", f.source)
	former := f.source
	f.source = f.dir + "/disk"
	f.newShare(kind, nil).connect(f.source)
	files{"d/Report.txt": "fox"}.write(t, f.source)
	f.shell(`rm -r source`)
	f.mount("--moved-from", former)
	wantList(t, f.search(f.mnt, "sort=name"), "d", "d/Report.txt")
	wantList(t, f.duplicates(f.mnt))
}

func TestOnAFATDiskAWriteToAShortNameIsFound(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "", "vfat"), files{"Quarterly report.txt": "fox"})
	f.mount()
	f.shell(`echo owl and more >mnt/QUARTE~1.TXT`)
	f.expect("owl", "Quarterly report.txt")
	f.holdsExactly("Quarterly report.txt")
}
