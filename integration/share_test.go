package integration

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"
)

// share is a real share or disk of one of the sourceKinds, and its mountpoint.
// The guest runs one test at a time, so a test may stop or cut off the server that all shares of a kind use.
type share struct {
	f    *fixture
	kind sourceKind
	at   string
	// backing is the server's folder, or the disk's image.
	backing string

	stopped, cut bool
}

// newFixtureOn returns a fixture whose source is of a kind, or for "" and "ext4" a plain folder.
func newFixtureOn(t *testing.T, kind string, tree files) *fixture {
	t.Helper()
	f := newEmptyFixture(t)
	if kind == "" || kind == "ext4" {
		tree.write(t, f.source)
		return f
	}
	f.share = f.newShare(kind, tree)
	f.share.connect(f.source)
	if !f.share.hasServer() {
		tree.write(t, f.source)
	}
	return f
}

// newShare makes a share or an empty disk that is not mounted yet. A server starts with the tree.
func (f *fixture) newShare(name string, tree files) *share {
	f.t.Helper()
	kind, known := sourceKinds[name]
	if !known {
		f.t.Fatalf("there is no kind of source %q", name)
	}
	s := &share{f: f, kind: kind}
	s.backing = filepath.Join(f.dir, fmt.Sprint(filepath.Base(f.dir), "-", len(f.shares))) // Samba's name for it
	f.shares = append(f.shares, s)
	if s.hasServer() {
		check(f.t, os.Mkdir(s.backing, 0o755))
		tree.write(f.t, s.backing)
	}
	s.administer(kind.create)
	return s
}

func (s *share) hasServer() bool { return s.kind.server != "" }

// onServer returns a path on the server's side. A disk has no other side than its mountpoint.
func (s *share) onServer(path string) string {
	if s.hasServer() {
		return filepath.Join(s.backing, path)
	}
	return filepath.Join(s.at, path)
}

// administer runs a script as root, with the variables that sourceKind describes.
func (s *share) administer(script string, options ...string) {
	t := s.f.t
	t.Helper()
	owner, err := user.Current()
	check(t, err)
	line := []string{"bash", "-euo", "pipefail", "-c", script}
	if os.Geteuid() != 0 {
		line = slices.Concat([]string{"/run/as-root", "--reuid=0", "--regid=0", "--clear-groups"}, line)
	}
	command := s.f.command(line[0], line[1:]...)
	command.SysProcAttr.Credential = nil
	command.Env = append(command.Env, "BACKING="+s.backing, "AT="+s.at, "OWNER="+owner.Username,
		"OPTIONS="+strings.Join(append([]string{""}, options...), ","))
	result := s.f.execute(command)
	if result.code != 0 {
		t.Fatalf("exit code %d from\n%s\n%s%s", result.code, script, result.stdout, result.stderr)
	}
}

// connect mounts the share, with any further mount options.
func (s *share) connect(at string, options ...string) {
	s.f.t.Helper()
	check(s.f.t, os.MkdirAll(at, 0o755))
	s.at = at
	s.administer(s.kind.connect, options...)
}

// disconnect unmounts the share, even if it is in use.
func (s *share) disconnect() {
	s.f.t.Helper()
	s.administer(`umount --no-canonicalize --internal-only --lazy "$AT"`)
}

// reconnect mounts the share anew, so that the kernel forgets all about it. Nothing may be using it.
func (s *share) reconnect(options ...string) {
	s.f.t.Helper()
	s.administer(`umount "$AT"`)
	s.connect(s.at, options...)
}

// cacheTimes is above two caches of a second in a row. The mount options keep them to that.
const cacheTimes = 2200 * time.Millisecond

// outwaitCaches returns once the client shows what has been done on the server.
func (s *share) outwaitCaches() {
	if s != nil && s.hasServer() {
		time.Sleep(cacheTimes)
	}
}

func (s *share) tellServer(order string) {
	s.f.t.Helper()
	s.administer("guest-server " + s.kind.server + " " + order)
}

// stopServer ends the server as a crash would. Clients' connections are reset.
func (s *share) stopServer() {
	s.f.t.Helper()
	s.tellServer("stop")
	s.stopped = true
}

func (s *share) startServer() {
	s.f.t.Helper()
	s.tellServer("start")
	s.stopped = false
}

// cutLink drops every packet between the client and the server, and tells neither.
func (s *share) cutLink() {
	s.f.t.Helper()
	s.tellServer("cut")
	s.cut = true
}

func (s *share) mendLink() {
	s.f.t.Helper()
	s.tellServer("mend")
	s.cut = false
}

// revive undoes what a test has left broken, so that its mounts can end.
func (s *share) revive() {
	if s.cut {
		s.mendLink()
	}
	if s.stopped {
		s.startServer()
	}
}

func (s *share) remove() {
	mounts, _ := mountinfo.GetMounts(mountinfo.SingleEntryFilter(s.at))
	if len(mounts) > 0 {
		s.disconnect()
	}
}
