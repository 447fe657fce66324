package integration

import (
	"cmp"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (f *fixture) wantFiles(want ...string) {
	f.t.Helper()
	wantList(f.t, strings.Fields(f.shell(`cd source; find . ! -type d -printf '%P\n' | sort`)), want...)
}

func TestAMadeFileLiesBesideItsHitAndIsItsMakersToRemove(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/notes.txt": "fox", "b/notes.txt": "fox", "c/notes": "fox", "b/notes.txt.old": "hidden"})
	in := f.in(".search/fox/")
	wantErrno(t, "a file without a hit", os.WriteFile(in+"fresh", nil, 0o644), syscall.EROFS)
	wantErrno(t, "a name that is taken", os.WriteFile(in+"notes (b).txt.old", nil, 0o644), syscall.EEXIST)
	check(t, os.WriteFile(in+"notes (b).txt.tmp", []byte("a fox"), 0o644))
	f.expect("fox", "notes", "notes (a).txt", "notes (b).txt", "notes (b).txt.tmp")
	f.wantFiles("a/notes.txt", "b/notes.txt", "b/notes.txt.old", "b/notes.txt.tmp", "c/notes")
	wantContent(t, f.in("b/notes.txt.tmp"), "a fox")

	wantMention(t, f.execute(f.command("rm", in+"notes (b).txt.tmp")).stderr, "Read-only")
	wantErrno(t, "saving over another hit", os.Rename(in+"notes (b).txt.tmp", in+"notes"), syscall.EROFS)
	wantErrno(t, "moving it out", os.Rename(in+"notes (b).txt.tmp", f.in("out")), syscall.EROFS)
	check(t, os.Remove(in+"notes (b).txt.tmp"))
	wantAbsent(t, f.in("b/notes.txt.tmp"))
	wantContent(t, f.behind("b/notes.txt.old"), "hidden")
}

func TestAHitIsRenamedInItsOwnFolder(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/one": "fox", "b/two": "fox", "a/hidden": "owl", "a/gone~": "owl", "foxes/": ""})
	in := f.in(".search/fox/")
	wantContent(t, f.in("a/one"), "fox") // which the kernel then keeps
	for name, refusal := range map[string]syscall.Errno{
		"two": syscall.EROFS, "hidden": syscall.EEXIST, "gone": syscall.EEXIST,
		".one.swp": syscall.EROFS, "two~": syscall.EROFS, "@incomplete.txt": syscall.EROFS,
	} {
		wantErrno(t, "renaming to "+name, syscall.Rename(in+"one", in+name), refusal)
	}
	wantErrno(t, "renaming a folder", syscall.Rename(in+"foxes", in+"owls"), syscall.EROFS)
	check(t, os.Rename(in+"one", in+"three"))
	wantAbsent(t, f.in("a/one"))
	wantAbsent(t, in+"one")
	f.expect("fox", "foxes", "three", "two")
	wantErrno(t, "removing it", os.Remove(in+"three"), syscall.EROFS)
	check(t, os.Rename(in+"two", in+"one"))
	wantErrno(t, "removing it once another hit has its name", os.Remove(in+"three"), syscall.EROFS)
	f.wantFiles("a/gone~", "a/hidden", "a/three", "b/one")
}

func TestABackupIsReplacedOnlyWhileItsHitExists(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "a~": "owl", "b": "okapi"})
	mine, theirs := f.in(".search/fox/"), f.in(".search/text=fox/")
	wantContent(t, theirs+"a", "fox")
	check(t, os.Rename(mine+"a", mine+"t"))
	check(t, os.Rename(mine+"t", mine+"a"))
	wantErrno(t, "removing the backup", os.Remove(mine+"a~"), syscall.EROFS)
	check(t, os.Rename(mine+"a", mine+"a~"))
	wantErrno(t, "a backup of the backup", syscall.Rename(mine+"a~", mine+"a~~"), syscall.EROFS)
	wantErrno(t, "writing over it", os.WriteFile(theirs+"a~", nil, 0o644), syscall.EEXIST)
	wantErrno(t, "adopting it", syscall.Rename(f.in(".search/okapi/b"), f.in(".search/okapi/a")), syscall.EEXIST)
	wantContent(t, f.behind("a~"), "fox")
}

func TestAnOwnerFileGoesToTheDocumentThatIsOpen(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/01 minutes.docx": "fox", "b/02 minutes.docx": "fox"})
	in := f.in(".search/fox/")
	openUntilEnd(t, in+"02 minutes.docx", os.O_RDWR)
	wantContent(t, in+"01 minutes.docx", "fox")
	check(t, os.WriteFile(in+"~$ minutes.docx", nil, 0o644))
	infoAt(t, f.behind("b/~$ minutes.docx"))
}

func TestSavesKeepTheirRightsWhileOthersLookAtTheirNames(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox"})
	in := f.in(".search/fox/")
	looker := f.command("bash", "-c", `while :; do test -e "$0/1.tmp"; test -e "$0/2.tmp"; done`, in)
	check(t, looker.Start())
	defer func() { _, _ = looker.Process.Kill(), looker.Wait() }()
	for range 200 {
		wantContent(t, in+"a", "fox")
		check(t, os.WriteFile(in+"1.tmp", []byte("fox"), 0o644))
		check(t, os.Rename(in+"1.tmp", in+"2.tmp"))
		check(t, os.Rename(in+"2.tmp", in+"a"))
		if mode := infoAt(t, f.behind("d/a")).Mode(); mode != 0o644 {
			t.Fatalf("the saved file has the mode %v", mode)
		}
	}
}

func TestALockIsSeenFromBothSides(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"a/contract.docx": "fox", "b/contract.docx": "fox"}, `chmod 777 a b`)
	a, b := account{f, userA}, account{f, userB}
	for listed, real := range map[string]string{
		".~lock.contract (a).docx#": ".~lock.contract.docx#", "~$ntract (a).docx": "~$ntract.docx",
		"~$contract (a).docx": "~$contract.docx", ".contract (a).docx.swp": ".contract.docx.swp",
	} {
		paths := `listed='mnt/.search/text=fox OR name=contract ext=docx -name=~/` + listed + `' real='mnt/a/` + real + `'; ls "${listed%/*}" >/dev/null;`
		a.shell(paths + `echo ann >"$listed"`)
		b.sees(paths+`cat "$real" "$listed"; ls -A "${listed%/*}"`, "ann", "ann", "contract (a).docx", "contract (b).docx")
		b.shell(paths + `rm -f "$listed"; test ! -e "$real"; umask 77; echo bob >"$real"`)
		a.shell(paths + `test -e "$listed"; rm -f "$listed"`)
	}
	a.sees(`cd mnt/.search/name=contract; ls >/dev/null; ln -s ann@host.1 '.#contract (b).docx'
		readlink '.#contract (b).docx' ../../b/.#contract.docx; rm '.#contract (b).docx'`, "ann@host.1", "ann@host.1")
	f.wantFiles("a/contract.docx", "b/contract.docx")
}

func TestTheRightsOfTheRealFolderDecide(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"closed/a": "fox", "sticky/b": "fox", "team/c": "fox"},
		`chmod 1777 sticky; chgrp 62000 team; chmod 775 team; chmod 666 */*`)
	b, c := account{f, userB}, account{f, userC}
	b.isRefused(`sed -i s/fox/owl/ mnt/.search/fox/a`, syscall.EACCES)
	b.isRefused(`mv mnt/.search/fox/{b,mine}`, syscall.EPERM)
	b.isRefused(`touch mnt/.search/fox/c.tmp`, syscall.EACCES)
	c.shell(`cd mnt/.search/fox; perl -e 'open C, "c"; open A, "a"; open T, ">draft" or die; rename "draft", "c" or die'`)
	f.wantFiles("closed/a", "sticky/b", "team/c")
	f.unmount()
	f.mount("--read-only")
	wantErrno(t, "a read-only mount", os.WriteFile(f.in(".search/fox/a.tmp"), nil, 0o644), syscall.EROFS)
}

func TestAGuestOfAUsersMountChangesOnlyWhatTheModesAllow(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"closed/a": "fox\n", "open/b": "fox\n"})
	output := f.asOnADesktop("user_allow_other", `chmod 777 source/open
		owner dowsefs mount --wait --allow-other source mnt >/dev/null
		guest mv mnt/.search/fox/{a,z} 2>/dev/null || echo refused
		guest bash -c 'cd mnt/.search/fox; echo owl >b.tmp; mv b.tmp b'
		cat source/*/*; owner dowsefs unmount mnt`)
	wantList(t, []string{output}, "refused\nfox\nowl\n")
}

func TestUsersSaveInOneResultAtOnce(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"a/one": "fox 0\n", "b/two": "fox 0\n"}, `chown -R 61001 a; chown -R 61002:61002 b; chgrp -R 61001 a`)
	done := make(chan struct{})
	go func() {
		defer close(done)
		account{f, userA}.shell(`for i in {1..100}; do sed -i "s/ .*/ $i/" mnt/.search/fox/one; done`)
	}()
	account{f, userB}.shell(`for i in {1..100}; do sed -i "s/ .*/ $i/" mnt/.search/fox/two; done`)
	<-done
	wantList(t, []string{f.shell(`cat source/*/*`)}, "fox 100\nfox 100\n")
}

func TestAFileMadeOnAGuessIsWithheldUntilItsPlaceIsKnown(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{"moved": "", "copied": "mv team/plan .; mount -t tmpfs none team; mv plan team"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := sharedMount(t, files{"team/plan": "fox", "public/memo": "fox"}, prepare+`
				chgrp 62000 team; chmod 2770 team; setfacl -dm u:61001:rw team; setfacl -dm u:61002:rw public`)
			in := f.in(".search/fox/")
			for _, setRights := range []func(*os.File) error{
				func(*os.File) error { return nil },
				func(file *os.File) error { return file.Chmod(0o604) },
				func(file *os.File) error {
					return cmp.Or(unix.Fremovexattr(int(file.Fd()), "system.posix_acl_access"), file.Chmod(0o660))
				},
			} {
				wantContent(t, in+"plan", "fox")
				wantContent(t, in+"memo", "fox")
				draft := openUntilEnd(t, in+"draft", os.O_WRONLY|os.O_CREATE)
				twin := openUntilEnd(t, f.in("team/twin"), os.O_WRONLY|os.O_CREATE)
				for _, file := range []*os.File{draft, twin} {
					_, err := file.WriteString("fox")
					check(t, err)
					check(t, setRights(file))
					check(t, file.Close())
				}
				account{f, userB}.isRefused(`cat mnt/public/draft`, syscall.EACCES)
				check(t, os.Rename(in+"draft", in+"plan"))
				rights := func(name string) string {
					return f.shell(`cd source/team; stat -c '%a %u:%g' ` + name + `; getfacl -cn ` + name)
				}
				wantList(t, []string{rights("plan")}, rights("twin"))
				check(t, os.Remove(f.in("team/twin")))
				f.wantFiles("public/memo", "team/plan")
			}
		})
	}
}

func TestASaveGoesOnWhileTheIndexIsDown(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox"})
	f.mayLog = true
	in := f.in(".search/fox/")
	f.expect("fox", "a")
	indexer := freeze(t, f.status().IndexerPID)
	defer func() { check(t, indexer.Signal(unix.SIGCONT)) }()
	check(t, os.WriteFile(in+".a.swp", nil, 0o600))
	check(t, os.Rename(in+"a", in+"a~"))
	check(t, os.WriteFile(in+"a", []byte("owl"), 0o644))
	check(t, os.Remove(in+"a~"))
	f.shell(`sed -i s/owl/okapi/ mnt/.search/fox/a; rm mnt/.search/fox/.a.swp`)
	wantContent(t, f.behind("d/a"), "okapi")
	f.wantFiles("d/a")
}

func TestOnASourceOfEachKindAHitIsSavedAndRenamed(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "bindfs", append(serverKinds, "vfat", "exfat", "btrfs")...), files{"a/plan": "fox", "b/memo": "fox"})
	f.mount()
	in := f.in(".search/fox/")
	wantContent(t, in+"plan", "fox")
	wantContent(t, in+"memo", "fox")
	check(t, os.WriteFile(in+"draft", []byte("new fox"), 0o644))
	check(t, os.Rename(in+"plan", in+"old"))
	check(t, os.Rename(in+"draft", in+"plan"))
	check(t, os.Remove(in+"old"))
	f.shell(`cd mnt/.search/fox; sed -i s/fox/owl/ memo; mv memo note`)
	f.wantFiles("a/plan", "b/note")
	wantContent(t, f.share.onServer("a/plan"), "new fox")
	wantContent(t, f.share.onServer("b/note"), "owl")
	f.wantTrueIndex()
}

func TestAHitThatIsPutBackIsNotReplacedByAFileOfItsPassingName(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	in := f.in(".search/fox/")
	check(t, os.Rename(in+"a", in+"a.tmp"))
	check(t, os.Rename(in+"a.tmp", in+"a"))
	check(t, os.WriteFile(in+"a.tmp", []byte("a draft"), 0o644))
	wantErrno(t, "removing the hit", os.Remove(in+"a"), syscall.EROFS)
	check(t, os.Remove(in+"a.tmp"))
	f.wantFiles("a")
	wantContent(t, f.behind("a"), "fox")
}
