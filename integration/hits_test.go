package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAHitIsTheRealFile(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a.txt": "fox"})
	hit := f.in(".search/fox/a.txt")
	if !os.SameFile(infoAt(t, hit), infoAt(t, f.in("d/a.txt"))) {
		t.Error("the hit is another inode")
	}
	f.shell(`cd "$MNT/.search/fox"; test ! -L a.txt; grep -rq fox .; printf ' owl' >>a.txt; chmod 600 a.txt`)
	wantContent(t, f.behind("d/a.txt"), "fox owl")
	if mode := infoAt(t, f.behind("d/a.txt")).Mode(); mode != 0o600 {
		t.Errorf("the original has mode %v", mode)
	}
	f.expect("owl", "a.txt")
	f.shell(`cp -r "$MNT/.search/fox" copy; test ! -L copy/a.txt; cmp copy/a.txt "$SOURCE/d/a.txt"`)
}

func TestLinksInResultsAreRelativeAndLeadToThePlaceInTheMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"top/d/a.txt": "fox", "top/foxes/b": ""})
	check(t, os.Symlink("a.txt", f.in("top/d/foxlink")))
	for link, place := range map[string]string{
		".search/fox/foxlink":                 "top/d/foxlink",
		"top/.search/fox view=tree/d/foxlink": "top/d/foxlink",
		"top/.search/fox view=links/a.txt":    "top/d/a.txt",
		".search/fox view=links/foxes":        "top/foxes",
	} {
		target, err := os.Readlink(f.in(link))
		check(t, err)
		if filepath.IsAbs(target) || filepath.Join(f.in(link), "..", target) != f.in(place) || !os.SameFile(infoAt(t, f.in(link)), infoAt(t, f.in(place))) {
			t.Errorf("%s leads to %s, want %s", link, target, place)
		}
	}
}

func TestTheTreeViewLeavesAllElseOut(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/x": "fox", "a/y": "owl", "b/c/x": "fox!", "d/x": "owl"})
	wantList(t, []string{f.shell(`cd "$MNT/.search/fox view=tree"; find . -mindepth 1 -printf '%P:%y\n' | sort`)}, "a/x:f\na:d\nb/c/x:f\nb/c:d\nb:d\n")
	wantContent(t, f.in(".search/fox view=tree/b/c/x"), "fox!")
	wantAbsent(t, f.in(".search/fox view=tree/a/y"))
}

func TestNoDeleteOrMoveInAResultTouchesAnOriginal(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "foxes/a": "fox", "foxes/foxsub/b": "", "foxsub/": "", "draft": "new text"})
	before := f.fingerprint(f.source)
	wantList(t, names(t, f.in(".search/name=foxes/foxes")), "a", "foxsub")
	f.shell(`cp -r "$MNT/.search/name=foxes/foxes" copy; diff -r copy "$SOURCE/foxes"`)
	for _, folder := range []string{"fox -in=foxes", "fox -in=foxes view=links", "fox view=tree", "fox view=tree/foxes", "name=foxes/foxes"} {
		dir := f.in(".search/" + folder)
		hit, fresh := dir+"/a", dir+"/fresh"
		changes := map[string]error{
			"create": os.WriteFile(fresh, nil, 0o644), "mkdir": os.Mkdir(fresh, 0o755), "mkfifo": unix.Mkfifo(fresh, 0o644),
			"symlink": os.Symlink("a", fresh), "link": os.Link(f.in("draft"), fresh), "unlink": unix.Unlink(hit),
			"move out": unix.Rename(hit, f.in("fresh")), "save over": unix.Rename(f.in("draft"), hit),
			"exchange": unix.Renameat2(unix.AT_FDCWD, f.in("draft"), unix.AT_FDCWD, hit, unix.RENAME_EXCHANGE),
			"chmod":    os.Chmod(dir, 0o700), "setxattr": unix.Setxattr(dir, "user.a", []byte("b"), 0),
		}
		if folder == "name=foxes/foxes" {
			changes["rename"] = unix.Rename(hit, fresh)
		}
		if folder != "fox -in=foxes view=links" {
			changes["rmdir"] = unix.Rmdir(dir + "/foxsub")
		}
		for what, err := range changes {
			wantErrno(t, what+" in "+folder, err, syscall.EROFS)
		}
	}
	f.shell(`cd "$MNT/.search"
		for doomed in fox fox/*/ 'fox view=tree' 'fox view=links'; do
			if rm -rf "$doomed"; then exit 1; fi
		done`)
	wantList(t, []string{f.fingerprint(f.source)}, before)
}

func TestAnotherUserGetsEROFSInAResultToo(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mounted(t, files{"a": "fox", "foxes/b": ""}, "--allow-other")
	for _, change := range [][]string{{"unlink", "a"}, {"mkdir", "new"}, {"unlink", "foxes/b"}} {
		command := f.command(change[0], f.in(".search/fox/"+change[1]))
		command.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
		wantMention(t, f.execute(command).stderr, "Read-only file system")
	}
}
