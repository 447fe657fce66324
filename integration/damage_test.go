package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

var harms = map[string]func(content []byte) []byte{
	"emptied": func([]byte) []byte { return nil },
	"halved":  func(content []byte) []byte { return content[:len(content)/2] },
	"overwritten": func(content []byte) []byte {
		copy(content[len(content)/4:], bytes.Repeat([]byte{0xa5, 0, 0xff}, len(content))[:len(content)/2])
		return content
	},
}

func harmFiles(t *testing.T, pattern, harm string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("there is no %s (%v)", pattern, err)
	}
	for _, path := range paths {
		check(t, os.WriteFile(path, harms[harm]([]byte(textAt(t, path))), 0o600))
	}
}

// indexedWithSettings returns a closed index that would find one more file if it
// lost its settings.
func indexedWithSettings(t *testing.T, tree files) (f *fixture, index string) {
	t.Helper()
	f = newFixture(t, tree)
	f.mayLog = true
	files{"excluded.txt": "quick fox"}.write(t, f.source)
	f.ok("index", "--exclude", "excluded.txt", f.source)
	return f, f.healthOf(f.source).Index
}

func TestADamagedIndexFileIsMendedWhileTheMirrorWorks(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 40, 30)
	// An empty store is for a file whose loss takes nothing from the index.
	for pattern, store := range map[string]string{
		"format": "", "source": "", "catalog/*.vlog": "", "catalog/DISCARD": "",
		"catalog/MANIFEST": "catalog", "catalog/KEYREGISTRY": "catalog", "catalog/*.sst": "catalog",
		"words/root.bolt": "text index", "words/*.zap": "text index", "text/*.pack": "stored text",
	} {
		for harm := range harms {
			if testing.Short() && harm != "halved" {
				continue
			}
			t.Run(pattern+" "+harm, func(t *testing.T) {
				t.Parallel()
				f, index := indexedWithSettings(t, tree)
				harmFiles(t, index+"/"+pattern, harm)
				f.ok("mount", f.source, f.mnt)
				f.wantWorkingMirror()
				if pattern == "text/*.pack" && harm == "overwritten" {
					// Packs are too large to check at each start, so a phrase is first to tell.
					f.ok("wait", f.mnt)
					wantMention(t, f.run("search", f.mnt, `"quick fox"`).stderr, "incomplete")
					f.awaitHealth(func(h health) bool { return h.Notice != "" })
				}
				f.wantTrueIndex()
				f.wantFound("fox", tree)
				f.wantFound(`"quick fox"`, tree)
				h := f.healthOf(f.mnt)
				if store != "" {
					wantMention(t, h.Notice, store, "rebuilt")
				}
				if store == "catalog" {
					infoAt(t, index+"/catalog.damaged")
				}
			})
		}
	}
}

func TestADamagedTextIndexIsRebuiltWithoutReadingAFile(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 40, 30)
	f, index := indexedWithSettings(t, tree)
	for _, pattern := range []string{"root.bolt", "*.zap"} {
		for harm := range harms {
			harmFiles(t, index+"/words/"+pattern, harm)
			f.mount()
			f.wantFound("fox", tree)
			if h := f.healthOf(f.mnt); h.FilesRead != 0 || h.Notice == "" {
				t.Errorf("%s %s: %+v", pattern, harm, h)
			}
			f.unmount()
		}
	}
}

func TestDamagedSettingsAreReportedAndKept(t *testing.T) {
	t.Parallel()
	f, index := indexedWithSettings(t, files{"a": "fox"})
	harmFiles(t, index+"/settings.toml", "overwritten")
	damaged := textAt(t, index+"/settings.toml")
	f.mount()
	wantMention(t, f.healthOf(f.mnt).Notice, "settings.toml", "default settings")
	f.expect("fox", "a", "excluded.txt")
	wantContent(t, index+"/settings.toml", damaged)
}

func TestADamagedIndexThatIsNotMountedSaysSoAndVerifyMendsIt(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 40, 30)
	for _, pattern := range []string{"catalog/MANIFEST", "catalog/*.sst", "words/root.bolt", "words/*.zap", "text/*.pack"} {
		for harm := range harms {
			if testing.Short() && harm != "halved" {
				continue
			}
			t.Run(pattern+" "+harm, func(t *testing.T) {
				t.Parallel()
				f, index := indexedWithSettings(t, tree)
				harmFiles(t, index+"/"+pattern, harm)
				if result := f.run("search", f.source, `"quick fox"`); result.stderr == "" || len(result.stderr) > 600 {
					t.Errorf("search gives no short message: exit code %d, %q", result.code, result.stderr)
				}
				if result := f.run("verify", "--content", f.source); result.code != 1 || result.stderr != "" {
					t.Errorf("verify: %+v", result)
				}
				wantMention(t, f.run("verify", "--content", "--repair", f.source).stdout, "now mended")
				f.ok("verify", "--content", f.source)
				if found := f.search(f.source, `"quick fox"`); len(found) != len(tree) {
					t.Errorf("found %q", found)
				}
			})
		}
	}
}
