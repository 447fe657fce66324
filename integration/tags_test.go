package integration

import (
	"os"
	"os/user"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTagsLiveWithTheFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "1", "b": "2", "c": "3", "d/e": "4"})
	tag := func(path, tags string) { check(t, unix.Setxattr(path, "user.xdg.tags", []byte(tags), 0)) }
	if unix.Setxattr(f.behind("a"), "user.xdg.tags", []byte("Todo, work/2025"), 0) != nil {
		lacking(t, "user attributes in the folder for temporary files")
	}
	f.mount()
	tag(f.in("b"), "todo,{odd} \"one\"*")
	f.expect("tag=todo", "a", "b")
	f.expect("tag=tod OR tag=work")
	f.expect("tags:work%2F*", "a")
	f.expect("@tags", "Todo", "work%2F2025", "{odd} %22one%22%2A")
	f.expect("@tags/Todo", "a", "b")
	f.expect("@tags/{odd} %22one%22%2A", "b")
	wantList(t, f.records("search", f.mnt, "tag=work*")[0].Tags, "Todo", "work/2025")

	tag(f.behind("c"), "done")
	f.shell(`cd $MNT; mv b d/moved; ln a linked`)
	check(t, unix.Removexattr(f.in("a"), "user.xdg.tags"))
	f.ok("wait", f.mnt)
	f.expect("tag=*", "c", "moved")
	wantList(t, names(t, f.in("d/.search/@tags")), "todo", "{odd} %22one%22%2A")

	f.unmount()
	tag(f.behind("d"), "done")
	tag(f.behind("c"), "")
	f.mount()
	f.expect("tag=done,todo", "d", "moved")
}

func TestOwners(t *testing.T) {
	t.Parallel()
	needRoot(t)
	root, err := user.LookupId("0")
	check(t, err)
	f := mounted(t, files{"a": "", "d/b": ""})
	check(t, os.Chown(f.in("a"), 61001, -1))
	check(t, os.Chown(f.in("d"), 61002, -1))
	f.expect("owner=61001,61002", "a", "d")
	f.expect("owner:"+root.Username, "b")
	wantRefusal(t, f.run("search", f.mnt, "owner=-nobody-at-all"), "owner=-nobody-at-all", "no such user")
}

func TestTheCommandPrintsAndChangesTags(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "d/b": "fox"})
	before := f.fingerprint(f.source)
	f.ok("tag", "--add", "todo", "--add", " Café ", "mnt/a", "mnt/.search/fox/b")
	f.expect("tag=cafe", "a", "b")
	f.ok("tag", "--add", "TODO", "--remove", "cafe", "mnt/a")
	f.shell(`cd mnt/d; $DOWSEFS tag --add work/2025`)
	wantText(t, f.ok("tag", "mnt/a", "mnt/d", "mnt/d/b", "mnt"), "mnt/a: todo\nmnt/d: work/2025\nmnt/d/b: todo, Café\nmnt:\n")

	wantRefusal(t, f.run("tag", "--add", "fine", "--add", "a,b", "mnt/a"), "has a comma")
	wantRefusal(t, f.run("tag", "--add", "", "mnt/a"), "empty")
	wantRefusal(t, f.run("tag", "--add", "a\nb", "mnt/a"), "control characters")
	wantRefusal(t, f.run("tag", "--remove", "todo", "mnt/missing", "mnt/a"), "mnt/missing: no such file")
	wantText(t, f.shell(`getfattr -d source/a`), "")
	wantText(t, f.fingerprint(f.source), before)
}

func TestATagOnASourceWithoutAttributesIsRefused(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := newFixture(t, files{})
	f.shell(`mount -t ramfs ramfs source; echo fox > source/a`)
	f.mount()
	wantRefusal(t, f.run("tag", "--add", "todo", "mnt/a"), "no extended attributes")
}
