package main

import (
	"errors"
	"fmt"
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
	settle func() error
}

// mirrors returns one for each of kinds, or nil where the program is absent.
// A kind is "disk", "dowsefs", "daemon" (no passthrough), "bindfs" or "mergerfs".
func (b *bench) mirrors(data string, fill func(source string) error, kinds ...string) ([]*mirror, error) {
	mirrors := make([]*mirror, len(kinds))
	for i, kind := range kinds {
		if (kind == "bindfs" || kind == "mergerfs") && !installed(kind) {
			continue
		}
		name := data + "-" + kind
		source, err := b.kept(name, func(source string) error {
			if err := os.Mkdir(source, 0o755); err != nil {
				return err
			}
			return fill(source)
		})
		if err != nil {
			return nil, err
		}
		if mirrors[i], err = b.mirror(kind, name, source); err != nil {
			return nil, err
		}
	}
	return mirrors, nil
}

func (b *bench) mirror(kind, name, source string) (*mirror, error) {
	var flags []string
	switch kind {
	case "disk":
		return &mirror{source, b.ctx.Err}, nil
	case "bindfs", "mergerfs":
		dir := b.path("mnt-" + name)
		return &mirror{dir, b.ctx.Err}, b.mountPeer(kind, source, dir)
	case "daemon":
		flags = []string{"--no-passthrough"}
	}
	m, err := b.mount(name, source, flags...)
	if err != nil {
		return nil, err
	}
	return &mirror{m.dir, m.wait}, nil
}

// mountPeer keeps the peer in the foreground, where its process is ours to end.
func (b *bench) mountPeer(program, source, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	args := []string{"-f", source, dir}
	if program == "mergerfs" {
		// By default it creates nothing on a disk with less than 4 GB free.
		args = append(args, "-o", "minfreespace=1M")
	} else if os.Geteuid() != 0 {
		args = append(args, "--no-allow-other")
	}
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.rowCleanup.add(func() error {
		_, _ = cmd.Process.Kill(), cmd.Wait() // Wait only says that it was killed.
		return detach(dir)
	})
	for start := time.Now(); !mounted(dir); {
		if time.Since(start) > 10*time.Second {
			return fmt.Errorf("%s did not mount %s; run %q to see why", program, dir, cmd)
		}
		if err := b.pause(10 * time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// raceMirrors does the same work on each mirror, after one run that warms it.
func (b *bench) raceMirrors(mirrors []*mirror, gap time.Duration, work func(dir string) (float64, error)) ([]float64, error) {
	trials := make([]trial, len(mirrors))
	for i, m := range mirrors {
		if m == nil {
			continue
		}
		trials[i] = func(int) (float64, error) {
			seconds, err := work(m.dir)
			return seconds, errors.Join(err, m.settle())
		}
	}
	if _, err := b.race(1, 0, trials...); err != nil {
		return nil, err
	}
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
