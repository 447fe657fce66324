package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// savers are the ways in which programs change "fox" to "fox owl" in the file $1.
var savers = map[string]string{
	"sed":                    `sed -i 's/fox/fox owl/' "$1"`,
	"vim":                    vim + `-c 'set backupcopy=no' -c '%s/fox/fox owl/' -c wq "$1"`,
	"vim with backupcopy":    vim + `-c 'set backupcopy=yes' -c '%s/fox/fox owl/' -c wq "$1"`,
	"vim by its own choice":  vim + `-c '%s/fox/fox owl/' -c wq "$1"`,
	"GIO":                    `echo fox owl | gio save "$1"`,
	"GIO with a backup":      `for text in fox 'fox owl'; do echo $text | gio save --backup "$1"; done`,
	"a shell's mv":           `sed 's/fox/fox owl/' "$1" >"$1.tmp"; mv "$1.tmp" "$1"`,
	"a shell's copy and mv":  `mv "$1" "$1.old"; echo fox owl >"$1"`,
	"O_TMPFILE, as Qt saves": `perl -e '` + savingAsQt + `' "$1"`,
}

// vim keeps its swap file and its backup beside the file, also below /tmp.
const vim = `vim -u NONE -i NONE -N -es -c 'set swapfile updatecount=200 directory=. backupdir=. backupskip=' `

// savingAsQt has the numbers of O_TMPFILE|O_RDWR and linkat on amd64 and arm64.
const savingAsQt = `$hit = shift; -f $hit or die; ($folder = $hit) =~ s,/[^/]*$,,; chomp($machine = qx(uname -m));
	($flags, $linkat) = $machine eq "x86_64" ? (020200002, 265) : (020040002, 37);
	sysopen F, $folder, $flags, 0666 or die $!; syswrite F, "fox owl\n";
	($open, $new) = ("/proc/self/fd/" . fileno F, "$hit.abcdef");
	syscall($linkat, -100, $open, -100, $new, 0x400) == 0 or die $!; rename $new, $hit or die $!`

// describe is a script that prints all about notes.txt that a save may change, but for its text and times.
const describe = `stat -c '%F %a %u:%g %h' notes.txt; getfacl -cn notes.txt; getfattr -d notes.txt`

// Each program saves one file through a result, and its twin in the real folder. Some choose to save in
// place in a result, and so keep more than they do of the twin.
func TestProgramsSaveAHitAsTheyDoTheOriginal(t *testing.T) {
	t.Parallel()
	needPrograms(t, "vim", "sed", "gio", "perl", "getfattr")
	hits := map[string]string{
		"files": "fox in=%d/notes (%[1]d, saved).txt",
		"links": "fox in=%d view=links/notes (%[1]d, saved).txt",
		"tree":  "fox in=%d view=tree/%[1]d/saved/notes.txt",
	}
	for view, hit := range hits {
		t.Run(view, func(t *testing.T) {
			t.Parallel()
			programs := slices.Sorted(maps.Keys(savers))
			tree := files{}
			for i := range programs {
				tree[fmt.Sprint(i, "/saved/notes.txt")], tree[fmt.Sprint(i, "/twin/notes.txt")] = "fox\n", "fox\n"
			}
			f := sharedMount(t, tree, `chown -R 61003:62000 *; chmod 2770 */*; setfacl -dm u:61002:r */*
				chmod 640 */*/notes.txt; setfacl -m u:61001:rw */*/notes.txt; setfattr -n user.xdg.tags -v todo */*/notes.txt`)
			a := account{f, userC}
			for i, program := range programs {
				saved, twin := fmt.Sprint(i, "/saved"), fmt.Sprint(i, "/twin")
				idOf := func(folder string) string { return f.records("search", f.in(folder), "name=notes.txt ext=txt")[0].ID }
				savedID, twinID := idOf(saved), idOf(twin)
				before := f.shell("cd source/" + saved + ";" + describe)
				save := func(path string) {
					a.shell(fmt.Sprintf("export HOME=/nonexistent; set -- %q\n%s", path, savers[program]))
				}
				save(f.in(".search/" + fmt.Sprintf(hit, i)))
				save(f.in(twin + "/notes.txt"))
				wantContent(t, f.behind(saved+"/notes.txt"), "fox owl\n")
				wantContent(t, f.in(saved+"/notes.txt"), "fox owl\n")
				got, want := f.shell("cd source/"+saved+";"+describe), f.shell("cd source/"+twin+";"+describe)
				wantList(t, names(t, f.behind(saved)), names(t, f.behind(twin))...)
				if got != want && got != before {
					t.Errorf("%s has left\n%s\nand in the real folder\n%s", program, got, want)
				}
				if keeps, twinKeeps := idOf(saved) == savedID, idOf(twin) == twinID; twinKeeps && !keeps {
					t.Errorf("%s has lost the file's id", program)
				}
			}
			f.wantTrueIndex()
		})
	}
}

// editMacro adds a word to a document: "locked" if its lock file is in its real folder by then.
const editMacro = `<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Edit(docPath, lockPath)
	On Error GoTo Done
	Dim hidden(0) As New com.sun.star.beans.PropertyValue
	hidden(0).Name = "Hidden" : hidden(0).Value = True
	doc = StarDesktop.loadComponentFromURL(ConvertToURL(docPath), "_blank", 0, hidden())
	doc.Text.End.String = IIf(FileExists(ConvertToURL(lockPath)), " locked", " free")
	doc.store()
	doc.Text.End.String = " twice"
	doc.store()
	doc.close(True)
Done:
	StarDesktop.terminate()
End Sub
</script:module>`

// office runs LibreOffice without a window, and with a profile of the fixture's own.
func (f *fixture) office(args ...string) {
	f.t.Helper()
	command := f.command("soffice", append([]string{"-env:UserInstallation=file://" + f.dir + "/office", "--headless"}, args...)...)
	command.Env = append(command.Env, "HOME="+f.dir)
	command.SysProcAttr.Setpgid = true // soffice is a script that starts the program
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if result := f.execute(command); result.code != 0 {
		f.t.Fatalf("LibreOffice gave %+v", result)
	}
}

func TestLibreOfficeEditsAndSavesAHit(t *testing.T) {
	t.Parallel()
	heavy(t)
	needPrograms(t, "soffice")
	f := newFixture(t, nil)
	files{"letter.txt": "fox"}.write(t, f.dir)
	f.office("--convert-to", "odt", "--outdir", f.behind("a"), "letter.txt")
	files{"office/user/basic/Standard/Module1.xba": editMacro}.write(t, f.dir)
	f.shell(`cp -r source/a source/b; chmod 640 source/a/letter.odt`)
	f.mount()
	id := f.records("search", f.in("a"), "fox")[0].ID
	f.office(fmt.Sprintf(`macro:///Standard.Module1.Edit("%s","%s")`, f.in(".search/fox/letter (a).odt"), f.behind("a/.~lock.letter.odt#")))
	saved := f.records("search", f.mnt, "{fox locked twice}")
	if len(saved) != 1 || saved[0].ID != id {
		t.Errorf("the new text is in %+v, want the file with the id %s", saved, id)
	}
	wantList(t, []string{f.shell(`cd source; find . -type f -printf '%p %m\n' | sort`)}, "./a/letter.odt 640\n./b/letter.odt 644\n")
}

func TestWordsStepsSaveAHitOverSMB(t *testing.T) {
	t.Parallel()
	s := overSamba(t, files{"a/contract.docx": "old fox", "b/contract.docx": "other fox", "c/minutes.txt": "fox"}, "")
	files{"owner": "ann", "draft": "new fox"}.write(t, s.f.dir)
	id := s.f.records("search", s.f.in("a"), "contract")[0].ID
	// The second document is opened last, so the temporary file starts out in the wrong folder.
	output := s.client(`put draft a/twin; cd ".search/name=contract OR minutes"; get "contract (a).docx" -;` +
		`put owner "~$ntract (a).docx"; get ../../a/~$ntract.docx -; get minutes.txt -; put draft ~WRD0000.tmp;` +
		`rename "contract (a).docx" ~WRL0001.tmp; rename ~WRD0000.tmp "contract (a).docx"; del ~WRL0001.tmp; del "~$ntract (a).docx"`)
	if strings.Contains(output, "NT_STATUS") {
		t.Fatal(output)
	}
	wantContent(t, s.f.behind("a/contract.docx"), "new fox")
	if saved, twin := infoAt(t, s.f.behind("a/contract.docx")), infoAt(t, s.f.behind("a/twin")); saved.Mode() != twin.Mode() {
		t.Errorf("the saved file has the mode %v, and one made in its folder %v", saved.Mode(), twin.Mode())
	}
	wantList(t, strings.Fields(s.f.shell(`cd source; find * -type f | sort`)), "a/contract.docx", "a/twin", "b/contract.docx", "c/minutes.txt")
	if now := s.f.records("search", s.f.in("a"), "contract")[0].ID; now != id {
		t.Errorf("the id has changed from %s to %s", id, now)
	}
}
