package integration

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestABadQueryIsRefusedWithItsReason(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	for query, reason := range map[string]string{
		"colour=red": "colour", "{annual report": "}", "(a OR b": ")", "size=1,5G": "1,5G", "date=03-04-2025": "03-04-2025",
		"regex={a[}": "regex", "view=grid": "tree", "sort=colour": "size", "type=blob": "image",
		strings.Repeat("(", 33) + "fox" + strings.Repeat(")", 33): "32",
		strings.Repeat("a ", 64) + "a":                            "64",
	} {
		wantErrno(t, query, listingError(f.in(".search/"+query)), syscall.EINVAL)
		_, why, _ := strings.Cut(textAt(t, f.in(".search/@error.txt")), query+"\"\n")
		wantMention(t, why, reason)
		wantRefusal(t, f.run("search", f.mnt, query), reason)
	}
	f.expect(strings.Repeat("(", 32)+"fox"+strings.Repeat(")", 32), "a")
	f.expect(strings.Repeat("a ", 63)+"a", "a")
	longest := "fox -" + strings.Repeat("x", 1019)
	wantList(t, f.search(f.mnt, longest), "a")
	wantRefusal(t, f.run("search", f.mnt, longest+"x"), "1024")
}

func TestAPrefixOfVeryManyWordsIsAnswered(t *testing.T) {
	heavy(t)
	t.Parallel()
	var words strings.Builder
	for i := range 200_001 {
		fmt.Fprintf(&words, "7%06d\n", i)
	}
	f := mounted(t, files{"numbers.txt": words.String(), "small/one.txt": "7up"})
	f.expect("starts=7", "numbers.txt", "one.txt")
	wantList(t, f.search(f.in("small"), "starts=7"), "one.txt")
	f.expect("starts=7000", "numbers.txt")
}

func TestABadSourceMountpointOrIndexIsRefusedAndNothingChanges(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	f := newFixture(t, files{"a": "fox"})
	files{"full/precious": "kept"}.write(t, f.dir)
	f.ok("index", "--index", "newer", "source")
	f.ok("index", "--index", "foreign", "full")
	files{"newer/format": "dowsefs index format 999\n"}.write(t, f.dir)
	before := f.fingerprint(f.dir)
	for args, reason := range map[string]string{
		"mount missing mnt": "missing does not exist", "index missing": "missing does not exist",
		"mount source/a mnt": "not a folder", "mount source full": "not empty", "mount source full/precious": "precious",
		"mount --index full source mnt": "not an index", "index --index full source": "not an index",
		"mount --index foreign source mnt": "is the index of", "index --index source source": "--index",
		"mount --index newer source mnt": "999", "index --index newer source": "999", "search --index newer source fox": "999",
		"status --index newer source": "999", "wait --index newer source": "999",
		"mount --search-dir a/b source mnt": "--search-dir", "mount --rescan soon source mnt": "--rescan",
		"unmount source": "not the mountpoint", "status full": "no index",
	} {
		wantRefusal(t, f.run(strings.Fields(args)...), reason)
	}
	wantList(t, []string{f.fingerprint(f.dir)}, before)
}

func TestWhatIsInUseIsRefusedAndTheFirstMountIsUnharmed(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	files{"other/": ""}.write(t, f.dir)
	wantRefusal(t, f.run("mount", "other", f.mnt), "busy")
	wantRefusal(t, f.run("mount", f.source, "second"), "in use", f.mnt)
	wantAbsent(t, f.dir+"/second")
	wantRefusal(t, f.run("index", f.source), "in use", f.mnt)
	open, err := os.Open(f.in("a"))
	check(t, err)
	wantRefusal(t, f.run("unmount", f.mnt), "busy")
	check(t, open.Close())
	files{"b": "fox"}.write(t, f.mnt)
	f.expect("fox", "a", "b")
}

func TestAMachineWithoutFUSEIsToldWhatToInstall(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	needPrograms(t, "unshare", "setpriv", "fusermount3")
	f := newFixture(t, nil)
	privately := func(script string) outcome {
		return f.execute(f.command("unshare", "--mount", "--propagation=private", "bash", "-ec", script, binary))
	}
	if privately("true").code != 0 {
		lacking(t, "mount namespaces")
	}
	wantRefusal(t, privately(`mount -t tmpfs none /dev; : >/dev/null; "$0" mount source mnt`), "/dev/fuse", "install", "fuse3")
	wantRefusal(t, privately(`for program in $(type -ap fusermount3 fusermount); do mount --bind /dev/null "$program"; done
		setpriv --reuid=65534 --regid=65534 --clear-groups "$0" mount source mnt`), "fusermount3", "install", "fuse3")
	wantAbsent(t, f.mnt)
}
