package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const mountTimeout = 2 * time.Minute

// mount is a running dowsefs. Its unmount may be called more than once.
type mount struct {
	b          *bench
	dir, index string
	unmount    func() error
}

type status struct {
	State      string `json:"state"`
	Phase      string `json:"phase"`
	Files      int    `json:"files"`
	Folders    int    `json:"folders"`
	MountPID   int    `json:"mount_pid"`
	IndexerPID int    `json:"indexer_pid"`
}

func (b *bench) indexPath(name string) string { return b.path("index-" + name) }

// start mounts source with the index of that name, without waiting for a scan.
func (b *bench) start(owner *cleanup, name, source string, flags ...string) *mount {
	check(b.ctx.Err())
	m := &mount{b: b, dir: b.path("mnt-" + name), index: b.indexPath(name)}
	expect(!mounted(m.dir), "%s is mounted already; unmount it, or give another -work", m.dir)
	var daemon *os.Process
	m.unmount = sync.OnceValue(func() error {
		if !mounted(m.dir) {
			return nil
		}
		_, err := execute(context.Background(), mountTimeout, b.dowsefs, "unmount", m.dir)
		if err != nil && daemon != nil {
			_ = daemon.Kill() // It may be gone already.
		}
		return errors.Join(err, detach(m.dir))
	})
	owner.add(m.unmount)
	// Interrupted half-way, the command would leave a daemon that nobody knows of.
	argv := []string{b.dowsefs, "mount", "--rules", "none", "--engine", b.engine, "--index", m.index}
	argv = slices.Concat(argv, flags, []string{source, m.dir})
	must(execute(context.Background(), mountTimeout, argv...))
	if pid := m.status().MountPID; pid > 0 {
		daemon = must(os.FindProcess(pid))
	}
	return m
}

// mount returns a mount that has caught up and that ends with the row.
func (b *bench) mount(name, source string, flags ...string) *mount {
	m := b.start(&b.rowCleanup, name, source, flags...)
	m.wait()
	return m
}

// corpusMount is shared by the rows that only search.
func (b *bench) corpusMount() *mount {
	if b.shared == nil {
		b.shared = b.start(&b.finalCleanup, b.tag, b.corpus, "--read-only")
		b.shared.wait()
	}
	return b.shared
}

func (m *mount) wait() { m.b.command(m.b.dowsefs, "wait", m.dir) }

func (m *mount) status() (s status) {
	out := m.b.command(m.b.dowsefs, "status", "--json", m.dir)
	check(json.Unmarshal([]byte(out.text), &s))
	return s
}

func (m *mount) folder(query string) string { return filepath.Join(m.dir, ".search", query) }

// listing times ls on a folder, which must have exactly want entries.
func (b *bench) listing(flags, dir string, want int) float64 {
	out := b.command("ls", flags, dir)
	expectEntries(out, flags, dir, want)
	return out.seconds
}

func expectEntries(ls output, flags, dir string, want int) {
	got := len(ls.split('\n'))
	if strings.Contains(flags, "l") {
		got-- // the line of the total
	}
	expect(got == want, "%s lists %d entries, not %d", dir, got, want)
}

// mounted asks statfs, which unlike stat tells of a daemon that has died.
func mounted(dir string) bool {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return errors.Is(err, unix.ENOTCONN) || err == nil && fs.Type == unix.FUSE_SUPER_MAGIC
}

func detach(dir string) error {
	if !mounted(dir) {
		return nil
	}
	_, err := execute(context.Background(), mountTimeout, "fusermount3", "-uz", dir)
	return err
}

// procField returns the value of the first "key: value" line of a file in /proc.
func procField(file, key string) string {
	data, _ := os.ReadFile("/proc/" + file)
	for line := range strings.Lines(string(data)) {
		if k, value, _ := strings.Cut(line, ":"); strings.TrimSpace(k) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func memory(pid int, key string) float64 {
	var kb float64
	_, err := fmt.Sscan(procField(fmt.Sprintf("%d/status", pid), key), &kb)
	expect(err == nil, "reading %s of process %d: %w", key, pid, err)
	return kb * 1024
}

// idleMemory returns the anonymous memory of both processes, after half a minute without work.
func (m *mount) idleMemory() float64 {
	m.b.pause(time.Duration(min(m.b.scale, 1) * float64(30*time.Second)))
	s := m.status()
	return memory(s.MountPID, "RssAnon") + memory(s.IndexerPID, "RssAnon")
}
