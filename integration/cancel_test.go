package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

const slowStep = 300 * time.Millisecond

// wantCtrlCToEndItsWork interrupts a command once its work has begun. The work must then
// come to rest before all its steps are done.
func wantCtrlCToEndItsWork(t *testing.T, command *exec.Cmd, all int, steps func() int) {
	t.Helper()
	check(t, command.Start())
	eventually(t, func() error {
		if steps() < 2 {
			return fmt.Errorf("%v has begun no work", command.Args[:2])
		}
		return nil
	})
	check(t, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); fmt.Sprint(err) != "signal: interrupt" {
		t.Fatalf("the command ended with %v", err)
	}
	eventually(t, func() error {
		before := steps()
		time.Sleep(10 * slowStep)
		after := steps()
		if after > before || after >= all {
			return fmt.Errorf("the work went on to step %d", after)
		}
		return nil
	})
}

func TestCtrlCEndsASearchInTheIndexer(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"mounted", "unmounted"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "fox"})
			// The indexer asks getent about each owner in a query.
			asked := filepath.Join(f.dir, "asked")
			check(t, os.WriteFile(asked, nil, 0o644))
			f.shell(fmt.Sprintf(`mkdir bin
				printf '%%s\n' '#!/bin/sh' 'printf x >>%s' 'sleep %g' 'echo name:x:1:' >bin/getent
				chmod +x bin/getent`, asked, slowStep.Seconds()))
			withSlowAccounts := func(args ...string) *exec.Cmd {
				command := f.command(binary, args...)
				command.Env = append(command.Env, "PATH="+f.dir+"/bin:"+os.Getenv("PATH"))
				return command
			}
			f.ok("index", f.source)
			if way == "mounted" {
				needFUSE(t)
				check(t, withSlowAccounts("mount", "--wait", f.source, f.mnt).Run())
				f.adoptDaemons()
			}
			const owners = 60
			search := []string{"search", f.source}
			for i := range owners {
				search = append(search, fmt.Sprint("owner=u", i))
			}
			wantCtrlCToEndItsWork(t, withSlowAccounts(search...), owners, func() int { return len(textAt(t, asked)) })
			wantList(t, f.search(f.source, "fox"), "a")
		})
	}
}

func TestCtrlCEndsAVerifyInTheIndexer(t *testing.T) {
	t.Parallel()
	const folders = 400
	tree := files{}
	for i := range folders {
		tree[fmt.Sprint(i, "/a.txt")] = "fox"
	}
	var slow atomic.Bool
	var reads atomic.Int64
	f := mischievousSource(t, tree, mischief{
		afterRead: func(string) {
			if slow.Load() {
				reads.Add(1)
				time.Sleep(slowStep)
			}
		},
	})
	f.mount("--no-watch")
	indexer := f.status().IndexerPID
	slow.Store(true)
	verify := f.command(binary, "verify", "--content", f.mnt)
	wantCtrlCToEndItsWork(t, verify, folders, func() int { return int(reads.Load()) })
	if now := f.status().IndexerPID; now != indexer {
		t.Errorf("the indexer %d was replaced by %d", indexer, now)
	}
}
