package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// differences runs verify, and returns "kind path" for each finding.
func (f *fixture) differences(path string, flags ...string) (found []string) {
	f.t.Helper()
	result := f.run(slices.Concat([]string{"verify", "--json"}, flags, []string{path})...)
	var report struct {
		Differences []struct{ Kind, Path, Detail string }
		Repaired    bool
	}
	if err := json.Unmarshal([]byte(result.stdout), &report); err != nil {
		f.t.Fatalf("%v: %+v", err, result)
	}
	for _, d := range report.Differences {
		found = append(found, strings.TrimSpace(d.Kind+" "+strings.TrimPrefix(d.Path, path+"/")))
	}
	if result.code != min(len(found), 1) || report.Repaired != (len(found) > 0 && slices.Contains(flags, "--repair")) {
		f.t.Errorf("verify %q: %+v", flags, result)
	}
	return found
}

func TestVerifyFindsAndMendsEachDifferenceFromTheDisk(t *testing.T) {
	t.Parallel()
	for _, isMounted := range []bool{true, false} {
		t.Run(fmt.Sprint("mounted=", isMounted), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{
				"d/gone/a": "fox", "d/grown": "cat", "d/touched": "cat", "d/replaced": "cat", "d/mapped": "cat", "d2/same": "fox", "spare": "fox",
			})
			// Stores to a page that is dirty already change no time of the file.
			file, err := os.OpenFile(f.behind("d/mapped"), os.O_RDWR, 0)
			check(t, err)
			defer file.Close()
			page, err := syscall.Mmap(int(file.Fd()), 0, 3, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
			check(t, err)
			defer func() { _ = syscall.Munmap(page) }()
			copy(page, "cow")
			stamp := infoAt(t, file.Name()).ModTime()
			top := f.source
			if isMounted {
				f.mount("--no-watch")
				top = f.mnt
			} else {
				f.ok("index", f.source)
			}
			wantList(t, f.differences(top, "--content"))

			copy(page, "fox")
			f.shell(`cd source; rm -r d/gone; echo fox >d/new; echo fox >>d/grown; touch -d 2010-01-01 d/touched; mv spare d/replaced`)
			mapped := "hash mapped"
			if !infoAt(t, file.Name()).ModTime().Equal(stamp) {
				mapped = "time mapped" // the page was written back meanwhile
			}
			inScope := []string{"stale gone", "stale gone/a", "size grown", mapped, "missing new", "inode replaced", "time touched"}
			wantList(t, f.differences(top+"/d", "--content"), inScope...)
			wantList(t, f.differences(top+"/d"), slices.DeleteFunc(slices.Clone(inScope), func(d string) bool { return d == "hash mapped" })...)
			wantList(t, f.differences(top+"/d2", "--content"))
			wantMention(t, f.run("verify", top).stdout, "stale     "+top+"/spare", "--repair mends them")

			wantList(t, f.differences(top+"/d", "--content", "--repair"), inScope...)
			wantList(t, f.differences(top+"/d", "--content"))
			f.differences(top, "--repair")
			wantList(t, f.differences(top, "--content"))
			wantList(t, f.search(top, "fox"), "d/mapped", "d/new", "d/replaced", "d2/same")
		})
	}
}

func TestVerifyFindsAndMendsATextIndexFromAnotherTime(t *testing.T) {
	t.Parallel()
	for kind, store := range map[string]string{"unindexed": "words", "orphan": "catalog"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f, index := indexedWithSettings(t, files{"a": "fox"})
			f.shell(`cp -a '` + index + "/" + store + `' saved; echo fox too >source/b`)
			f.ok("index", f.source)
			f.shell(`rm -r '` + index + "/" + store + `'; mv saved '` + index + "/" + store + `'`)
			want := map[string][]string{"unindexed": {"unindexed"}, "orphan": {"missing b", "orphan"}}[kind]
			wantList(t, f.differences(f.source), want...)
			wantList(t, f.differences(f.source, "--repair"), want...)
			wantList(t, f.differences(f.source, "--content"))
			wantList(t, f.search(f.source, "fox"), "a", "b")
		})
	}
}

func TestVerifyFindsAndMendsTextThatIsDamagedUnderAMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "quick fox"}, "--no-watch")
	harmFiles(t, f.status().Index+"/text/*.pack", "overwritten")
	wantList(t, f.differences(f.mnt, "--content"), "text a")
	wantList(t, f.differences(f.mnt, "--content", "--repair"), "text a")
	wantList(t, f.differences(f.mnt, "--content"))
	wantList(t, f.search(f.mnt, `"quick fox"`), "a")
}

func TestVerifyExitsWithThreeForAFolderItCannotListAndTwoForAnError(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"locked/a": "fox"})
	if os.Geteuid() == 0 {
		f.shell(`chown -R 65534:65534 .`)
		f.as = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	wantRefusal(t, f.run("verify", f.source), "no index")
	f.ok("index", f.source)
	wantRefusal(t, f.run("verify", f.behind("missing")), "missing")
	check(t, os.Chmod(f.behind("locked"), 0))
	result := f.run("verify", f.source)
	if wantMention(t, result.stdout, "unlisted", "locked", "0 differences"); result.code != 3 {
		t.Errorf("verify: %+v", result)
	}
}

func TestVerifyIsCleanOnABusyMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	var stop atomic.Bool
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop.Store(true)
	writer.Go(func() {
		for random := rand.New(rand.NewPCG(1, 0)); !stop.Load(); {
			churn(random, f.mnt)
		}
	})
	for range 6 {
		wantList(t, f.differences(f.mnt, "--content"))
	}
}
