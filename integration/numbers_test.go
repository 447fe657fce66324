package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// distinctNumbers is a script that fails if two entries in the working folder have one inode number.
const distinctNumbers = `test -z "$(find . -exec stat -c %i {} + | sort | uniq -d)"`

func TestASnapshotInAFoldersPlaceHasNumbersOfItsOwn(t *testing.T) {
	t.Parallel()
	needFeature(t, posixRules)
	needRoot(t)
	needPrograms(t, "mkfs.btrfs", "btrfs")
	f := newFixture(t, nil)
	f.shell(`truncate -s 128M disk; mkfs.btrfs -q disk; mount -o loop disk source
		btrfs -q subvolume create source/data; mkdir source/data/d; echo one >source/data/d/file`)
	f.mount()
	f.shell(`cd mnt; cat data/d/file
		btrfs -q subvolume snapshot "$SOURCE"/{data,next}; echo two >"$SOURCE"/next/d/file
		mv "$SOURCE"/{data,before}; mv "$SOURCE"/{next,data}
		test "$(cat data/d/file before/d/file)" = $'two\none'
		` + distinctNumbers + `
		if diff -rq data before; then exit 1; fi
		cp -a . ../copy; diff -r ../copy "$SOURCE"`)
	f.wantTrueIndex()
	f.shell(`echo three >source/data/d/file; echo four >mnt/data/d/new`)
	f.ok("wait", f.mnt)
	for word, path := range map[string]string{"one": "before/d/file", "three": "data/d/file", "four": "data/d/new"} {
		f.wantFound(word, files{path: ""})
	}
	const numbers = `cd mnt; find . -exec stat -c '%i %n' {} + | sort`
	before := f.shell(numbers)
	f.unmount()
	f.mount()
	wantList(t, []string{f.shell(numbers)}, before)
}

// repeatingShare repeats inode numbers, like an NFS export of btrfs subvolumes. It takes away
// the bits by which go-fuse keeps file systems apart.
type repeatingShare struct{ fuse.RawFileSystem }

const ownBits = 1<<32 - 1

func (s repeatingShare) Lookup(c <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	defer func() { out.Ino &= ownBits }()
	return s.RawFileSystem.Lookup(c, in, name, out)
}

func (s repeatingShare) GetAttr(c <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	defer func() { out.Ino &= ownBits }()
	return s.RawFileSystem.GetAttr(c, in, out)
}

func (repeatingShare) Statx(<-chan struct{}, *fuse.StatxIn, *fuse.StatxOut) fuse.Status {
	return fuse.ENOSYS
}

func TestFilesThatShareANumberOnAShareStayApart(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	f := newFixture(t, nil)
	f.shell(`for name in a b; do mkdir -p server/$name; mount -t tmpfs tmpfs server/$name; done
		echo one >server/a/file; echo three >server/b/file; touch -d 2020-01-01 server/b`)
	top, err := fs.NewLoopbackRoot(filepath.Join(f.dir, "server"))
	check(t, err)
	options := fuse.MountOptions{DirectMount: true, DisabledCapabilities: fuse.CAP_READDIRPLUS | fuse.CAP_PASSTHROUGH}
	server, err := fuse.NewServer(repeatingShare{fs.NewNodeFS(top, &fs.Options{})}, f.source, &options)
	check(t, err)
	go server.Serve()
	check(t, server.WaitMount())
	if a, b := rawStat(t, f.behind("a/file")), rawStat(t, f.behind("b/file")); a.Ino != b.Ino {
		t.Fatalf("the share gives the numbers %d and %d", a.Ino, b.Ino)
	}
	f.mount()
	f.shell(`cd mnt; exec 3<a/file; ` + distinctNumbers + `; echo more >>b/file; echo less >>a/file`)
	wantContent(t, f.dir+"/server/a/file", "one\nless\n")
	wantContent(t, f.dir+"/server/b/file", "three\nmore\n")
}

// renumber has the kernel forget the files of the source, as it does when memory is short.
func (f *fixture) renumber(path string) {
	f.t.Helper()
	before := rawStat(f.t, f.behind(path)).Ino
	eventually(f.t, func() error {
		// A remount shrinks the cache of this file system alone.
		check(f.t, unix.Mount("", f.source, "", unix.MS_REMOUNT, ""))
		if rawStat(f.t, f.behind(path)).Ino == before {
			return syscall.EAGAIN
		}
		return nil
	})
}

func TestAFileAndAWorkingFolderOutlastANewNumber(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "exfat-fuse"), files{"d/e/file": "one"})
	f.mount("--no-watch")
	folder, file := openUntilEnd(t, f.in("d/e"), unix.O_PATH), openUntilEnd(t, f.in("d/e/file"), unix.O_PATH)
	const numbers = `stat --cached=never -c %i mnt/d mnt/d/e mnt/d/e/file`
	before := f.shell(numbers)
	f.renumber("d/e")
	check(t, unix.Mkdirat(int(folder.Fd()), "made", 0o755))
	wantContent(t, procPath(file), "one")
	wantList(t, names(t, procPath(folder)), "file", "made")
	wantList(t, []string{f.shell(numbers)}, before)

	// The folder that takes its name has not got its number.
	f.shell(`mv source/d source/old; mkdir -p source/d/e; echo two >source/d/e/file
		cd mnt; cat d/e/file old/e/file; ` + distinctNumbers)
}

func procPath(file *os.File) string { return filepath.Join("/proc/self/fd", fmt.Sprint(file.Fd())) }

// SMB and exfat-fuse fail this themselves: for a second they show a name that was removed in another spelling.
func TestOnASourceThatIgnoresCaseTwoSpellingsBehaveAsTheyDoThere(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "", fatKinds...), nil)
	f.mount()
	const script = `mkdir d; echo one >d/Report.txt; cat D/REPORT.TXT
		echo two >>D/REPORT.TXT; cat d/report.txt; ls d
		mkdir D 2>&1 || true; (set -C; echo no >d/REPORT.txt) 2>/dev/null || echo exists
		perl -e 'rename "d/Report.txt", "d/REPORT.TXT" or print "$!\n"'; ls d; cat d/REPORT.TXT
		perl -e 'rename "d", "D" or print "$!\n"'; ls
		rm d/report.TXT; ls D; echo anew >d/Report.txt; cat d/Report.txt; rm -r d; ls`
	want := f.shell(`mkdir source/direct; cd source/direct; ` + script)
	wantList(t, []string{f.shell(`mkdir mnt/through; cd mnt/through; ` + script)}, want)
}
