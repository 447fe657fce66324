package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestEachUserFindsExactlyWhatTheyCouldListAndRead(t *testing.T) {
	t.Parallel()
	tree := files{}
	for path := range strings.FieldsSeq(`open own group all-but-group granted denied group-granted group-denied masked
		private/p team/t unlistable/u unenterable/e invited/i barred/b private/inner/deep`) {
		tree["top/"+path] = "okapi " + path + "\n"
	}
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := sharedMount(t, tree, `cd top; chown -R 61001:61001 .; chgrp 62000 group all-but-group team
			chmod 600 own granted group-granted masked; chmod 640 group; chmod 604 all-but-group
			chmod 700 private invited; chmod 2770 team; chmod 711 unlistable; chmod 744 unenterable
			setfacl -m u:61002:r granted; setfacl -m u:61002:- denied barred; setfacl -m u:61002:rx invited
			setfacl -m g:62000:r group-granted; setfacl -m g:62000:- group-denied; setfacl -m u:61002:rw,m::w masked`, flags...)
		for _, c := range []struct {
			ids   *syscall.Credential
			paths string
		}{
			{userA, `open own group all-but-group granted denied group-granted group-denied masked
				private/p team/t unlistable/u unenterable/e invited/i barred/b private/inner/deep`},
			{userB, "open all-but-group granted group-denied invited/i"},
			{userC, "open group denied group-granted team/t barred/b"},
			{&syscall.Credential{Uid: userC.Uid, Gid: userC.Gid}, "open all-but-group denied group-denied barred/b"},
		} {
			user, paths := account{f, c.ids}, strings.Fields(c.paths)
			var names, contents []string
			for _, p := range paths {
				names, contents = append(names, path.Base(p)), append(contents, "okapi "+p)
			}
			user.sees(`cd source/top; find . -type f -readable -printf '%P\n' 2>/dev/null || true`, paths...)
			user.sees(`ls mnt/.search/okapi`, names...)
			user.sees(`cat mnt/.search/okapi/*`, contents...)
			user.sees(`cat mnt/.search/'okapi view=links'/*`, contents...)
			user.sees(`find mnt/.search/'okapi view=tree'/top \( -type f -o -empty \) -printf '%P\n'`, paths...)
			user.sees(`find mnt/.search/name=top/top \( -type f -o -empty \) -printf '%P\n'`, paths...)
			user.sees(`cd mnt/top; "$DOWSEFS" search . okapi`, paths...)
		}
		b := account{f, userB}
		for _, name := range []string{
			"okapi/own", "okapi/denied", "okapi/p", "okapi/u", "okapi view=links/own", "okapi view=tree/top/own", "okapi view=tree/top/private",
			"name=top/top/own", "name=top/top/private", "name=top/top/unlistable/u", "name=private/private",
		} {
			account{f, userA}.shell(`stat 'mnt/.search/` + name + `'`)
			b.isRefused(`stat 'mnt/.search/`+name+`'`, syscall.ENOENT)
		}
		b.sees(`cat mnt/top/unlistable/u; ls mnt/top/unlistable/.search/okapi`, "okapi unlistable/u")
		b.isRefused(`ls mnt/top/private/.search/okapi`, syscall.EACCES)
		b.isRefused(`cat mnt/top/denied`, syscall.EACCES)
		b.isRefused(`echo more >>mnt/.search/okapi/open`, syscall.EACCES)
	})
}

func TestNamesLimitsAndSizesTellNothingOfHiddenFiles(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{
		"mixed/report.txt": "okapi", "mixed/hidden/report.txt": "okapi" + strings.Repeat(" ", 4995),
		"plain/notes.txt": strings.Repeat(" ", 100),
	}, `chown -R 61001 mixed/hidden; chmod 700 mixed/hidden`)
	a, b := account{f, userA}, account{f, userB}
	a.sees(`ls mnt/.search/okapi`, "report (mixed).txt", "report (mixed, hidden).txt")
	b.sees(`ls mnt/.search/okapi`, "report.txt")
	b.isRefused(`stat mnt/.search/okapi/'report (mixed).txt'`, syscall.ENOENT)
	for query, want := range map[string]struct{ a, b string }{
		"okapi sort=size limit=1":       {"mixed/hidden/report.txt", "mixed/report.txt"},
		"type=folder sort=size limit=1": {"mixed", "plain"},
		"name=mixed size=5005":          {"mixed", ""},
		"name=mixed size=5":             {"", "mixed"},
		"name=mixed -size=1k..max":      {"", "mixed"},
	} {
		script := `cd mnt; for hit in .search/'` + query + ` view=links'/*; do readlink "$hit" | cut -c7- || true; done`
		a.sees(script, strings.Fields(want.a)...)
		b.sees(script, strings.Fields(want.b)...)
	}
	wantMention(t, a.run("search", "--json", f.mnt, "name=mixed").stdout, `"size":5005,`)
	wantMention(t, b.run("search", "--json", f.mnt, "name=mixed").stdout, `"size":5,`)
}

func TestReportsTellNothingOfHiddenFiles(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"open.txt": "okapi", "hidden/broken.txt": "okapi caf\xe9 au lait", "hidden/more.txt": "okapi"},
		`chown -R 61001 hidden; chmod 700 hidden`)
	a, b := account{f, userA}, account{f, userB}
	wantMention(t, a.shell(`cat mnt/.search/@{status,problems}.txt`), "3 files in 1 folder", "Problems", "hidden/broken.txt")
	b.sees(`cat mnt/.search/@problems.txt`)
	b.sees(`cat mnt/.search/@status.txt <("$DOWSEFS" status mnt) | grep -E 'Entries|Problems|Pending|Skipped' | uniq`, "Entries:  1 file in 0 folders")
	var s status
	check(t, json.Unmarshal([]byte(b.run("status", "--json", f.mnt).stdout), &s))
	if s.Files != 1 || s.Folders+s.Problems+s.Pending+s.Skipped+s.FilesRead+s.Searches != 0 {
		t.Errorf("status: %+v", s)
	}
	b.sees(`"$DOWSEFS" wait mnt`)
	a.isRefused(`ls mnt/.search/plan=takeover`, syscall.EINVAL)
	wantMention(t, a.shell(`cat mnt/.search/@error.txt`), "takeover")
	b.sees(`cat mnt/.search/@error.txt`)
	for _, name := range []string{"more.txt", "missing.txt"} {
		wantRefusal(t, b.run("search", f.in("hidden/"+name), "okapi"), "permission denied")
	}
	b.isRefused(`ls '`+s.Index+`'`, syscall.EACCES)
}

func TestAnUnfinishedIndexGivesOtherUsersNoCounts(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f, _ := heldUp(t)
	f.ok("mount", "--allow-other", f.source, f.mnt)
	eventually(t, func() error {
		if s := f.status(); s.Phase != "reading" {
			return fmt.Errorf("status: %+v", s)
		}
		return nil
	})
	wantMention(t, textAt(t, f.in(".search/sloth/@incomplete.txt")), "1 file")
	b := account{f, userB}
	for _, text := range []string{b.shell(`cat mnt/.search/sloth/@incomplete.txt`), b.run("search", f.mnt, "sloth").stderr} {
		if wantMention(t, text, "not indexed yet"); strings.ContainsAny(text, "0123456789") {
			t.Errorf("another user is told %q", text)
		}
	}
	wantMention(t, b.run("status", "--json", f.mnt).stdout, `"pending":0,`)
}

func TestAChangeOfRightsBehindTheMountCountsAtOnce(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"top/open": "okapi\n", "top/file": "okapi\n", "top/folder/inner": "okapi\n"}, `chown -R 61002 .; chown -R 61001 top/file top/folder`)
	a, b := account{f, userA}, account{f, userB}
	for _, change := range []struct{ deny, allow string }{
		{"chmod go= file folder", "chmod go=rX file folder"},
		{"setfacl -m u:61002:- file folder", "setfacl -b file folder"},
	} {
		b.sees(`cat mnt/.search/okapi/* mnt/.search/'okapi view=links'/* mnt/.search/{'okapi view=tree',name=top}/top/{file,folder/*} | uniq`, "okapi")
		a.shell(`cd source/top; ` + change.deny)
		b.sees(`ls mnt/.search/'okapi view=tree'/top`, "open")
		b.sees(`ls mnt/.search/name=top/top`, "open")
		for _, listedEarlier := range []string{"okapi/file", "okapi/inner", "okapi view=links/inner", "okapi view=tree/top/folder", "name=top/top/folder/inner"} {
			b.isRefused(`stat 'mnt/.search/`+listedEarlier+`'`, syscall.ENOENT)
		}
		b.sees(`ls mnt/.search/okapi`, "open")
		b.sees(`"$DOWSEFS" search mnt okapi`, "mnt/top/open")
		b.isRefused(`cat mnt/top/file`, syscall.EACCES)
		a.shell(`cd source/top; ` + change.allow)
		b.sees(`ls mnt/.search/okapi`, "open", "file", "inner")
		b.sees(`find mnt/.search/'okapi view=tree' -type f -printf '%f\n'`, "open", "file", "inner")
	}
}

func TestUsersRacingInOneResultEachGetTheirOwn(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := sharedMount(t, files{
			"61001/same": "okapi 61001\n", "61001/only-61001": "okapi\n", "61002/same": "okapi 61002\n", "61002/only-61002": "okapi\n",
			"joint/file": "both\n",
		}, `chown 61001:61001 61001 joint; chown 61002 61002; chmod 700 *; setfacl -m u:61002:rx joint`, flags...)
		var racers sync.WaitGroup
		for _, ids := range []*syscall.Credential{userA, userB, userA, userB} {
			racers.Go(func() {
				account{f, ids}.sees(`cd mnt/.search; other=$((61001 + 61002 - UID))
					ls "user=$UID=" 2>/dev/null || true
					for _ in {1..150}; do
						read -r line <okapi/same; [[ $line == "okapi $UID" ]] || echo "read $line"
						[[ -e okapi/only-$UID ]] || echo "missed a hit"
						[[ ! -e okapi/only-$other ]] || echo "saw the other's hit"
						read -r line <@error.txt; [[ $line == *$UID* ]] || echo "read $line"
						read -r line <name=joint/joint/file
					done`)
			})
		}
		racers.Wait()
	})
}

func TestASymlinkInPlaceOfAFolderLeadsNowhereOutsideTheSource(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := sharedMount(t, files{"top/file": "okapi"}, "", flags...)
		files{"outside/file": "quagga", "outside/other": "quagga"}.write(t, f.dir)
		before := f.fingerprint(f.dir + "/outside")
		f.expect("okapi", "file")
		var held []*os.File
		for _, folder := range []string{"top", ".search/name=top/top", "top/.search/type=file"} {
			file, err := os.Open(f.in(folder))
			check(t, err)
			defer file.Close()
			held = append(held, file)
			wantContent(t, f.in(folder+"/file"), "okapi")
		}
		f.shell(`mv source/top moved; ln -s "$PWD/outside" source/top`)
		for _, folder := range held {
			at := fmt.Sprintf("/proc/self/fd/%d/", folder.Fd())
			_, readErr := os.ReadFile(at + "file")
			_, statErr := os.Stat(at + "other")
			for what, err := range map[string]error{
				"read": readErr, "stat": statErr, "write": os.WriteFile(at+"file", nil, 0o644), "create": os.WriteFile(at+"new", nil, 0o644),
				"mkdir": os.Mkdir(at+"folder", 0o755), "chmod": os.Chmod(at+"file", 0o777), "rename": os.Rename(at+"file", at+"renamed"),
				"unlink": os.Remove(at + "other"),
			} {
				if err == nil {
					t.Errorf("%s succeeds in %s", what, folder.Name())
				}
			}
		}
		wantAbsent(t, f.in(".search/okapi/file"))
		f.ok("wait", "--rescan", f.mnt)
		f.expect("quagga")
		wantList(t, []string{f.fingerprint(f.dir + "/outside")}, before)
	})
}
