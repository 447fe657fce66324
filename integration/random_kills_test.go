package integration

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// churn makes one random change below top. A step may find nothing to work on, or
// a mount that has just been killed, so its errors mean nothing.
func churn(random *rand.Rand, top string) {
	folder := func() string { return fmt.Sprintf("%s/d%d/e%d", top, random.IntN(3), random.IntN(4)) }
	file := func() string { return fmt.Sprintf("%s/f%d.txt", folder(), random.IntN(12)) }
	switch n := random.IntN(40); {
	case n < 26:
		path := file()
		text := fmt.Sprintf("colour%d mark%d ", random.IntN(3), random.IntN(1000))
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(strings.Repeat(text, 1+random.IntN(200))), 0o644)
	case n < 32:
		_ = os.Rename(file(), file())
	case n < 36:
		_ = os.Remove(file())
	case n < 39:
		_ = os.Rename(folder(), folder())
	default:
		_ = os.RemoveAll(folder())
	}
}

func (f *fixture) filesWithText(text string) files {
	tree := files{}
	check(f.t, fs.WalkDir(os.DirFS(f.source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(textAt(f.t, f.behind(path)), text) {
			tree[path] = ""
		}
		return err
	}))
	return tree
}

func TestKillsAtRandomMomentsLeaveATrueIndex(t *testing.T) {
	t.Parallel()
	const killsPerSeed = 4
	kills := 2 * killsPerSeed
	if testing.Short() {
		kills = killsPerSeed
	}
	if text := os.Getenv("DOWSEFS_KILLS"); text != "" {
		var err error
		kills, err = strconv.Atoi(text)
		check(t, err)
	}
	for seed := 0; seed*killsPerSeed < kills; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			f := mounted(t, nil)
			f.mayLog = true
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for kill := range killsPerSeed {
				f.killAmidChanges(random)
				// Every other kill hits an indexer that is still recovering.
				if kill%2 == 0 {
					continue
				}
				f.wantTrueIndex()
				for colour := range 3 {
					f.wantFound(fmt.Sprint("colour", colour), f.filesWithText(fmt.Sprint("colour", colour)))
				}
				if notice := f.healthOf(f.mnt).Notice; notice != "" {
					t.Errorf("a kill caused a rebuild: %s", notice)
				}
			}
		})
	}
}

func (f *fixture) killAmidChanges(random *rand.Rand) {
	h := f.awaitHealth(func(h health) bool { return h.IndexerPID != 0 && h.State != "failed" })
	before, both := random.IntN(1500), random.IntN(3) == 0
	writes := rand.New(rand.NewPCG(random.Uint64(), 0))
	// A wait hurries the feeders, so that kills land among their writes too.
	waits := f.command("bash", "-c", `while "$0" wait mnt; do :; done`, binary)
	check(f.t, waits.Start())
	reached, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for step := range before + 50 {
			if step == before {
				close(reached)
			}
			churn(writes, []string{f.mnt, f.mnt, f.source}[writes.IntN(3)])
		}
	}()
	<-reached
	victims := []int{h.IndexerPID}
	if both {
		victims = append(victims, h.MountPID)
	}
	killProcesses(f.t, victims...)
	_, _ = waits.Process.Kill(), waits.Wait()
	if <-done; both {
		f.ok("mount", f.source, f.mnt)
	}
}
