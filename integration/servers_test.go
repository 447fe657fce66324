package integration

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnAShareWhatWasJustWrittenCanBeRemovedAtOnce(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "bindfs", serverKinds...), nil)
	f.mount()
	// The pauses have the removal meet the indexer at each stage of its reading.
	f.shell(`cd mnt; seq 300000 >../text
		for pause in 0 0.05 0.1 0.11 0.12 0.15 0.2 0.3; do
			mkdir -p d/e; for i in 1 2 3 4; do { echo $pause $i; cat ../text; } >d/e/$i; done
			sleep $pause; mv d/e/4 d/e/3; mv d/e d/f; rm -r d
		done`)
	wantList(t, names(t, f.share.onServer("")))
	f.wantTrueIndex()
}

func TestOnAShareWhatWasJustIndexedCanBeRemovedUnderAnotherSpelling(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "", smbKinds...), files{"d/old": "fox"})
	f.mount()
	check(t, os.Remove(f.in("D/OLD")))
	wantList(t, names(t, f.share.onServer("d")))
}

func TestOnAShareALockDoesNotBarItsHolder(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "", "smb", "smb-noserverino", "nfs"), files{"ledger": "0123456789"})
	f.mount()
	file := openUntilEnd(t, f.in("ledger"), os.O_RDWR)
	check(t, unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Len: 5}))
	_, err := file.WriteAt([]byte("fox  "), 0)
	check(t, err)
	check(t, file.Sync())
	other := openUntilEnd(t, f.behind("ledger"), os.O_RDWR)
	if unix.FcntlFlock(other.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Len: 5}) == nil {
		t.Error("the lock does not hold on the source")
	}
	check(t, file.Close())
	wantContent(t, f.share.onServer("ledger"), "fox  56789")
	f.expect("fox", "ledger")
}

func TestOnAShareALinkOnTheServerMakesNoCopies(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "", "smb-noserverino"), files{"2024/a": "fox", "b": "owl"})
	f.share.administer(`cd "$BACKING"; ln -s 2024 current; sleep 0.1; cp b copy`)
	f.mount()
	wantList(t, f.search(f.mnt, "fox"), "2024/a", "current/a")
	wantList(t, f.search(f.mnt, "is=duplicate"), "b", "copy")
}

func TestOnAShareThatLosesItsFolderOnTheServerNothingIsDeleted(t *testing.T) {
	kind := kindFor(t, "", "smb", "smb-noserverino", "sshfs")
	for name, loss := range map[string]string{"it is empty": `mkdir "$BACKING"`, "it is missing": ""} {
		t.Run(name, func(t *testing.T) {
			tree := foxNotes("notes", 20, 4)
			f := newFixtureOn(t, kind, tree)
			f.mayLog = true
			f.mount()
			f.share.stopServer()
			f.share.administer(`mv "$BACKING"{,.kept}; ` + loss)
			f.share.startServer()
			f.share.outwaitCaches()
			f.run("wait", "--rescan", f.mnt)
			if h := f.awaitHealth(func(h health) bool { return h.State == "offline" }); h.Files != len(tree) {
				t.Errorf("the index has %d files left", h.Files)
			}
		})
	}
}

func TestOnAShareThatSquashesRootEachUserHasTheirOwnRights(t *testing.T) {
	kind := kindFor(t, "", "nfs-root-squash")
	needRoot(t)
	f := newFixtureOn(t, kind, files{"home/private/diary": "fox", "home/secret": "fox", "public": "fox"})
	f.share.administer(`cd "$BACKING"; chown -R usera: home; chmod 700 home/private; chmod 600 home/secret`)
	f.share.outwaitCaches()
	f.ok("mount", "--allow-other", f.source, f.mnt)
	f.run("wait", f.mnt)
	a := account{f, userA}
	a.sees(`cd mnt/home/private; cat diary; echo; echo more >new; mv new newer; mkdir d; rmdir d; ls`, "fox", "diary", "newer")
	a.sees(`cat 'mnt/.search/name=private/private/diary'`, "fox")
	account{f, userB}.isRefused(`cat mnt/home/private/diary`, unix.EACCES)
	problems := textAt(t, f.in(".search/@problems.txt"))
	for _, path := range []string{"home/private/", "home/secret"} {
		_, line, _ := strings.Cut(problems, path+": ")
		line, _, _ = strings.Cut(line, "\n")
		wantMention(t, line, "no_root_squash")
	}
}

func TestOnAShareTheServersOwnACLDecidesWhatAUserFinds(t *testing.T) {
	kind := kindFor(t, "", "nfs", "smb-multiuser")
	needRoot(t)
	f := newFixtureOn(t, kind, files{"open": "fox", "denied": "fox", "closed/inner": "fox"})
	f.share.administer(`cd "$BACKING"; setfacl -m u:userb:- denied closed`)
	f.share.outwaitCaches()
	f.mount("--allow-other")
	// With multiuser, only a user's own process has the password with which to log them in.
	account{f, userA}.sees(`cat source/open`, "fox")
	account{f, userB}.sees(`cat source/open`, "fox")
	account{f, userA}.sees(`ls mnt/.search/fox`, "open", "denied", "inner")
	account{f, userB}.sees(`ls mnt/.search/fox; cat mnt/.search/fox/open`, "open", "fox")
	account{f, userB}.isRefused(`cat mnt/denied`, unix.EACCES)
}

func TestOnAShareThatFailsAmidTheWorkNothingIsLostOrReadTwice(t *testing.T) {
	kind := kindFor(t, "", serverKinds...)
	for name, outage := range map[string]struct{ begin, end func(*share) }{
		"the server restarts": {(*share).stopServer, (*share).startServer},
		"the link drops":      {(*share).cutLink, (*share).mendLink},
	} {
		t.Run(name, func(t *testing.T) {
			const count, mostInFlight = 600, 64
			tree := foxNotes("notes", count, 30)
			f := newFixtureOn(t, kind, tree)
			f.mayLog = true
			f.ok("mount", f.source, f.mnt)
			f.awaitHealth(func(h health) bool { return h.FilesRead > 0 })
			writer := f.command("bash", "-ec", `exec 3>mnt/log; echo open; read -r; echo -n "an owl" >&3; exec 3>&-; sync mnt/log`)
			proceed, err := writer.StdinPipe()
			check(t, err)
			opened, err := writer.StdoutPipe()
			check(t, cmp.Or(err, writer.Start()))
			f.adopt(writer.Process.Pid)
			_, err = opened.Read(make([]byte, 16))
			check(t, err)
			outage.begin(f.share)
			_, err = fmt.Fprintln(proceed)
			check(t, err)
			during := f.awaitHealth(func(h health) bool { return h.State == "offline" })
			t.Log(during.FilesRead, " files were read before: ", during.Reason)
			outage.end(f.share)
			// A write that the source has taken is there. It may also refuse one.
			err = writer.Wait()
			if err == nil {
				wantContent(t, f.share.onServer("log"), "an owl")
			}
			t.Log("the write gave ", err)
			eventually(t, func() error {
				if h := f.healthOf(f.mnt); h.State != "idle" || h.Problems > 0 {
					return fmt.Errorf("status: %+v\n%s", h, textAt(t, f.in(".search/@problems.txt")))
				}
				return nil
			})
			f.wantFound("fox", tree)
			after := f.healthOf(f.mnt)
			if v := after.Volumes[0]; after.FilesRead > count+mostInFlight || v.Outage == "" || v.OutageEnded == "" {
				t.Errorf("after the outage: %+v", after)
			}
			f.wantTrueIndex()
		})
	}
}

func TestASourceThatHangsAsAWholeHoldsUpNeitherStatusNorASearch(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	share := newBoundShare(f, "", files{"a": "fox"})
	f.mount()
	server := freeze(t, share.process.Pid)
	f.awaitHealth(func(h health) bool { return h.State == "offline" })
	wantMention(t, f.ok("status", f.mnt), ". has been offline since")
	wantList(t, names(t, f.in(".search/fox")), "@incomplete.txt", "a")
	if result := f.execute(f.command("timeout", "0.5", "cat", f.in("a"))); result.code != 124 {
		t.Errorf("a program that waits for the source gave %+v", result)
	}
	check(t, server.Signal(unix.SIGCONT))
	f.awaitHealth(func(h health) bool { return h.State == "idle" && h.Volumes[0].OutageEnded != "" })
	f.wantFilesRead(1)
}
