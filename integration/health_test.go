package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// health is the status, with what it says of faults.
type health struct {
	status
	Reason      string `json:"reason"`
	Notice      string `json:"notice"`
	Engine      string `json:"engine"`
	EngineError string `json:"engine_error"`
	Offline     []string
	OCR         struct {
		PagesDone int     `json:"pages_done"`
		PagesLeft int     `json:"pages_left"`
		Seconds   float64 `json:"eta_seconds"`
	}
	Volumes []volume
	Data    []struct {
		Path, Reason string
		Passthrough  bool
	}
}

type volume struct {
	Path, Type, Case, Rights, Outage string
	StableInodes                     bool `json:"stable_inodes"`
	BirthTimes                       bool `json:"birth_times"`
	Events                           bool
	Grain                            float64 `json:"grain_seconds"`
	OutageEnded                      string  `json:"outage_ended"`
}

func (f *fixture) healthOf(path string) (h health) {
	f.t.Helper()
	check(f.t, json.Unmarshal([]byte(f.ok("status", "--json", path)), &h))
	return h
}

func (f *fixture) awaitHealth(holds func(health) bool) (h health) {
	f.t.Helper()
	eventually(f.t, func() error {
		if h = f.healthOf(f.mnt); !holds(h) {
			return fmt.Errorf("status: %+v", h)
		}
		return nil
	})
	return h
}

// wantTrueIndex waits for the mount's index and compares it with the disk.
func (f *fixture) wantTrueIndex() {
	f.t.Helper()
	f.ok("wait", "--timeout", "2m", f.mnt)
	f.adoptDaemons()
	if result := f.run("verify", "--content", f.mnt); result.code != 0 {
		f.t.Fatalf("verify: %+v", result)
	}
}

// wantFound compares the hits of a query with the files of some trees.
func (f *fixture) wantFound(query string, trees ...files) {
	f.t.Helper()
	var want []string
	for _, tree := range trees {
		want = slices.AppendSeq(want, maps.Keys(tree))
	}
	slices.Sort(want)
	if got := f.search(f.mnt, query); !slices.Equal(got, want) {
		f.t.Fatalf("%q finds %d files, want %d; missing %.300q, extra %.300q", query, len(got), len(want),
			strings.Join(lackedBy(got, want), " "), strings.Join(lackedBy(want, got), " "))
	}
}

// foxNotes returns files that each have the phrase "quick fox" and words of their own.
func foxNotes(folder string, count, words int) files {
	tree := files{}
	for i := range count {
		text := []byte("quick fox " + folder)
		for word := range words {
			text = fmt.Appendf(text, " w%08x", uint32(i*words+word+1)*2654435761)
		}
		tree[fmt.Sprintf("%s/%05d.txt", folder, i)] = string(text)
	}
	return tree
}

// freeze returns when every thread of a process has stopped.
func freeze(t *testing.T, pid int) *os.Process {
	t.Helper()
	process := processWithID(t, pid)
	check(t, process.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = process.Signal(syscall.SIGCONT) })
	eventually(t, func() error {
		for _, thread := range names(t, fmt.Sprintf("/proc/%d/task", pid)) {
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread)); err == nil && !strings.Contains(string(stat), ") T ") {
				return fmt.Errorf("a thread has not stopped: %s", stat)
			}
		}
		return nil
	})
	return process
}

// killProcesses returns when they are gone.
func killProcesses(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		_ = processWithID(t, pid).Kill() // it may have ended with the one before
	}
	eventually(t, func() error { return stillRunning(pids...) })
}
