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
	Files      int    `json:"files"`
	Folders    int    `json:"folders"`
	MountPID   int    `json:"mount_pid"`
	IndexerPID int    `json:"indexer_pid"`
}

func (b *bench) indexPath(name string) string { return b.path("index-" + name) }

// start mounts source with the index of that name, without waiting for a scan.
func (b *bench) start(owner *cleanup, name, source string, flags ...string) (*mount, error) {
	if err := b.ctx.Err(); err != nil {
		return nil, err
	}
	m := &mount{b: b, dir: b.path("mnt-" + name), index: b.indexPath(name)}
	if mounted(m.dir) {
		return nil, fmt.Errorf("%s is mounted already; unmount it, or give another -work", m.dir)
	}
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
	argv := slices.Concat([]string{b.dowsefs, "mount", "--rules", "none", "--engine", b.engine, "--index", m.index}, flags, []string{source, m.dir})
	if _, err := execute(context.Background(), mountTimeout, argv...); err != nil {
		return nil, err
	}
	s, err := m.status()
	if err == nil && s.MountPID > 0 {
		daemon, err = os.FindProcess(s.MountPID)
	}
	return m, err
}

// mount returns a mount that has caught up and that ends with the row.
func (b *bench) mount(name, source string, flags ...string) (*mount, error) {
	m, err := b.start(&b.rowCleanup, name, source, flags...)
	if err != nil {
		return nil, err
	}
	return m, m.wait()
}

// corpusMount is shared by the rows that only search.
func (b *bench) corpusMount() (m *mount, err error) {
	if b.shared != nil {
		return b.shared, nil
	}
	if b.shared, err = b.start(&b.finalCleanup, b.tag, b.corpus, "--read-only"); err != nil {
		return nil, err
	}
	return b.shared, b.shared.wait()
}

func (m *mount) wait() error {
	_, err := m.b.command(m.b.dowsefs, "wait", m.dir)
	return err
}

func (m *mount) status() (s status, err error) {
	out, err := m.b.command(m.b.dowsefs, "status", "--json", m.dir)
	if err != nil {
		return s, err
	}
	err = json.Unmarshal([]byte(out.text), &s)
	return s, err
}

func (m *mount) folder(query string) string { return filepath.Join(m.dir, ".search", query) }

// listing times ls on a folder, which must have exactly want entries.
func (b *bench) listing(flags, dir string, want int) (float64, error) {
	out, err := b.command("ls", flags, dir)
	got := len(out.split('\n'))
	if strings.Contains(flags, "l") {
		got-- // the line of the total
	}
	if err == nil && got != want {
		err = fmt.Errorf("%s lists %d entries, not %d", dir, got, want)
	}
	return out.seconds, err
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

func memory(pid int, key string) (float64, error) {
	var kb float64
	if _, err := fmt.Sscan(procField(fmt.Sprintf("%d/status", pid), key), &kb); err != nil {
		return 0, fmt.Errorf("reading %s of process %d: %w", key, pid, err)
	}
	return kb * 1024, nil
}
