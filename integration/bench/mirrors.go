package main

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A mirror is a way to reach a scratch source. Each has a source of its own, or
// dowsefs would index what its peers write while they are timed.
type mirror struct {
	dir string
	// settle waits for the background work that a trial has caused.
	settle func()
}

// mirrors returns one for each of kinds, or nil where the program is absent.
// A kind is "disk", "dowsefs", "daemon" (no passthrough), "bindfs" or "mergerfs".
func (b *bench) mirrors(data string, fill func(source string), kinds ...string) []*mirror {
	mirrors := make([]*mirror, len(kinds))
	for i, kind := range kinds {
		if (kind == "bindfs" || kind == "mergerfs") && !installed(kind) {
			continue
		}
		name := data + "-" + kind
		source := b.kept(name, func(source string) {
			check(os.Mkdir(source, 0o755))
			fill(source)
		})
		mirrors[i] = b.mirror(kind, name, source)
	}
	return mirrors
}

func (b *bench) mirror(kind, name, source string) *mirror {
	var flags []string
	switch kind {
	case "disk":
		return &mirror{source, func() {}}
	case "bindfs", "mergerfs":
		dir := b.path("mnt-" + name)
		b.mountPeer(kind, source, dir)
		return &mirror{dir, func() {}}
	case "daemon":
		flags = []string{"--no-passthrough"}
	}
	m := b.mount(name, source, flags...)
	return &mirror{m.dir, m.wait}
}

// mountPeer keeps the peer in the foreground, where its process is ours to end.
func (b *bench) mountPeer(program, source, dir string) {
	check(os.MkdirAll(dir, 0o755))
	args := []string{"-f", source, dir}
	if program == "mergerfs" {
		// By default it creates nothing on a disk with less than 4 GB free.
		args = append(args, "-o", "minfreespace=1M")
	} else if os.Geteuid() != 0 {
		args = append(args, "--no-allow-other")
	}
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(cmd.Start())
	b.rowCleanup.add(func() error {
		_, _ = cmd.Process.Kill(), cmd.Wait() // Wait only says that it was killed.
		return detach(dir)
	})
	for start := time.Now(); !mounted(dir); b.pause(10 * time.Millisecond) {
		expect(time.Since(start) < 10*time.Second, "%s did not mount %s; run %q to see why", program, dir, cmd)
	}
}

// raceMirrors does the same work on each mirror, after one run that warms it.
func (b *bench) raceMirrors(mirrors []*mirror, gap time.Duration, work func(dir string) float64) []float64 {
	trials := make([]trial, len(mirrors))
	for i, m := range mirrors {
		if m == nil {
			continue
		}
		trials[i] = func(int) float64 {
			seconds := work(m.dir)
			m.settle()
			return seconds
		}
	}
	b.race(1, 0, trials...)
	return b.race(b.runs, gap, trials...)
}

// reportAgainstMirrors takes the times of dowsefs, bindfs and mergerfs.
func (b *bench) reportAgainstMirrors(work string, times []float64, goal target) {
	peer, theirs := "bindfs", times[1]
	switch {
	case times[1] == 0 && times[2] == 0:
		peer = "bindfs, mergerfs"
	case times[1] == 0:
		peer, theirs = "mergerfs (bindfs is absent)", times[2]
	case times[2] == 0:
		peer = "bindfs (mergerfs is absent)"
	case times[2] < times[1]:
		peer, theirs = "mergerfs", times[2]
	}
	b.report(result{work, inSeconds, times[0], theirs, peer, goal})
}
