package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var reports = files{"a.txt": "the annual report", "d/b.txt": "annual report", "d/c.md": "annual report", "e.txt": "report annual"}

func TestSavedSearchesOutlastRestartsAndRebuilds(t *testing.T) {
	t.Parallel()
	const text = "ext=txt {annual report}"
	f := mounted(t, reports)
	saved := f.in(".search/@saved/")
	before := infoAt(t, saved).ModTime()
	f.shell(`cd $MNT/.search/@saved; test -w .; mkdir 'New folder' other; mv 'New folder' '` + text + `'; rmdir other`)
	if !infoAt(t, saved).ModTime().After(before) {
		t.Error("the time of @saved has not moved")
	}
	wantErrno(t, "a bad query", os.Mkdir(saved+"size=1,5G", 0o755), syscall.EINVAL)
	wantMention(t, textAt(t, f.in(".search/@error.txt")), "size=1,5G")
	wantErrno(t, "a bad edit", syscall.Rename(saved+text, saved+"(a"), syscall.EINVAL)
	wantErrno(t, "a trash folder", os.Mkdir(saved+".Trash-1000", 0o755), syscall.EINVAL)
	wantErrno(t, "a file", os.WriteFile(saved+"note", nil, 0o644), syscall.EROFS)
	wantErrno(t, "moving a real folder in", syscall.Rename(f.in("d"), saved+"d"), syscall.EROFS)
	wantErrno(t, "moving a search out", syscall.Rename(saved+text, f.in("out")), syscall.EROFS)
	wantErrno(t, "deleting a hit", os.Remove(saved+text+"/a.txt"), syscall.EROFS)

	manifest := filepath.Join(f.status().Index, "catalog", "MANIFEST")
	f.mayLog = true
	for round := range 3 {
		f.expect("@saved", text)
		f.expect("@saved/"+text, "a.txt", "b.txt")
		wantList(t, names(t, f.in("d/.search/@saved/"+text)), "b.txt")
		if f.unmount(); round == 1 {
			check(t, os.Truncate(manifest, 3))
		}
		f.mount()
	}
	check(t, os.Mkdir(saved+"name=a.txt view=links", 0o755))
	wantContent(t, saved+"name=a.txt view=links/a.txt", "the annual report")
}

func TestAUserSavesAtMostAThousandSearches(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{}, "--ephemeral")
	for i := range 1000 {
		check(t, os.Mkdir(f.in(fmt.Sprint(".search/@saved/", i)), 0o755))
	}
	wantErrno(t, "one more", os.Mkdir(f.in(".search/@saved/more"), 0o755), syscall.EDQUOT)
}

func TestASambaClientSavesASearchWithNewFolderAndRename(t *testing.T) {
	t.Parallel()
	s := overSamba(t, reports, "")
	if output := s.client(`cd .search/@saved; mkdir "New folder"; rename "New folder" "ext=txt {annual report}"`); strings.Contains(output, "NT_STATUS") {
		t.Fatal(output)
	}
	s.lists(".search/@saved", "ext=txt {annual report}")
	s.lists(".search/@saved/ext=txt {annual report}", "a.txt", "b.txt")
}
