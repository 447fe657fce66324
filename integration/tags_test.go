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
