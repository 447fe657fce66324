package integration

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// sambaShare is the manual's share, served by an smbd of the test's own.
type sambaShare struct {
	f    *fixture
	port string
}

const sambaGlobals = `[global]
server role = standalone server
interfaces = 127.0.0.1
bind interfaces only = yes
smb ports = PORT
disable netbios = yes
multicast dns register = no
load printers = no
disable spoolss = yes
rpc start on demand helpers = no
map to guest = bad user
guest account = nobody
guest ok = yes
private dir = STATE
lock directory = STATE
state directory = STATE
cache directory = STATE
pid directory = STATE
binddns dir = STATE
ncalrpc dir = STATE/rpc
log file = STATE/log.smbd
`

// overSamba shares a tree that the client owns, so that only dowsefs and the
// manual's settings stand between it and the originals.
func overSamba(t *testing.T, tree files, prepare string, flags ...string) sambaShare {
	t.Helper()
	needPrograms(t, "smbd", "smbclient")
	f := sharedMount(t, tree, "chown -R nobody .\n"+prepare, flags...)
	section := regexp.MustCompile("(?s)```ini\n(.*?)```").FindStringSubmatch(textAt(t, "../docs/sharing.md"))
	if section == nil {
		t.Fatal("docs/sharing.md has no smb.conf section")
	}
	port := reservePort(t)
	config := strings.NewReplacer("PORT", port, "STATE", f.dir+"/samba", "/srv/share", f.mnt).Replace(sambaGlobals + section[1])
	files{"samba/smb.conf": config}.write(t, f.dir)

	server := f.command("smbd", "--foreground", "--no-process-group", "--configfile="+f.dir+"/samba/smb.conf", "--log-basename="+f.dir+"/samba")
	server.SysProcAttr.Setpgid = true
	// In the foreground, smbd ends when this pipe does, even if the test is killed.
	_, err := server.StdinPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
		eventually(t, func() error { return groupRunning(server.Process.Pid) })
	})
	eventually(t, func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			log, _ := os.ReadFile(f.dir + "/samba/log.smbd")
			return fmt.Errorf("%w\n%s", err, log)
		}
		return conn.Close()
	})
	return sambaShare{f, port}
}

// reservePort keeps a port from others until the test ends, but for a server that asks for it with
// SO_REUSEADDR. It must not listen: a child that another test has just forked would keep that up
// even after a close, and be taken for the server.
func reservePort(t *testing.T) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	check(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	check(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	check(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	check(t, err)
	return strconv.Itoa(address.(*syscall.SockaddrInet4).Port)
}

// groupRunning reports a process of a group that may still hold files open.
func groupRunning(group int) error {
	processes, err := os.ReadDir("/proc")
	for _, process := range processes {
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat")
		_, rest, _ := strings.Cut(string(stat), ") ")
		if fields := strings.Fields(rest); len(fields) > 2 && fields[0] != "Z" && fields[2] == strconv.Itoa(group) {
			return fmt.Errorf("process %s still runs", process.Name())
		}
	}
	return err
}

// client returns all that smbclient prints: its exit code ignores most failures.
func (s sambaShare) client(commands string) string {
	s.f.t.Helper()
	// Samba takes an unknown user for its guest account.
	result := s.f.execute(s.f.command("smbclient", "//127.0.0.1/share", "--port", s.port, "--user=visitor%none",
		"--configfile=samba/smb.conf", "--command", commands))
	return result.stdout + result.stderr
}

func (s sambaShare) lists(folder string, want ...string) {
	s.f.t.Helper()
	output := s.client(`ls "` + folder + `/*"`)
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^  (.*?) +[A-Za-z]* +\d+  \w{3} \w{3} `).FindAllStringSubmatch(output, -1) {
		got = append(got, match[1])
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(append(want, ".", "..")))) {
		s.f.t.Errorf("%s lists %q, want %q\n%s", folder, got, want, output)
	}
}

func (s sambaShare) holds(path, want string) {
	s.f.t.Helper()
	if output := s.client(`get "` + path + `" fetched`); strings.Contains(output, "NT_STATUS") {
		s.f.t.Fatal(output)
	}
	if got := textAt(s.f.t, s.f.dir+"/fetched"); got != want {
		s.f.t.Errorf("%s holds %d bytes, %.40q, want %d, %.40q", path, len(got), got, len(want), want)
	}
	check(s.f.t, os.Remove(s.f.dir+"/fetched"))
}

func TestASambaClientSearchesFetchesAndWrites(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 50_000 {
		fmt.Fprintln(&long, "the annual report, line", i)
	}
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		s := overSamba(t, files{
			"a/b/long.txt": long.String(), "short.txt": "annual report", "hidden/secret.txt": "annual report",
			"a/Readme": "okapi one", "a/README": "okapi two", "c/readme": "okapi three",
		}, "chown -R 61001 hidden; chmod 700 hidden", flags...)
		s.lists(".search/annual", "long.txt", "short.txt")
		s.lists(".search/{annual report} in=a%2Fb", "long.txt")
		s.lists("a/.search/annual view=tree/b", "long.txt")
		s.holds(".search/{annual report} in=a%2Fb/long.txt", long.String())
		s.holds(".search/name=b type=folder/b/long.txt", long.String())
		s.holds(".search/annual/SHORT.TXT", "annual report")
		wantMention(t, s.client(`get .search/annual/secret.txt fetched`), "NT_STATUS_OBJECT_NAME_NOT_FOUND")

		alike := names(t, s.f.in(".search/okapi"))
		s.lists(".search/okapi", alike...)
		var contents []string
		for _, name := range alike {
			contents = append(contents, textAt(t, s.f.in(".search/okapi/"+name)))
			s.holds(".search/okapi/"+name, contents[len(contents)-1])
		}
		wantList(t, slices.Sorted(slices.Values(contents)), "okapi one", "okapi three", "okapi two")

		files{"upload": "a wombat"}.write(t, s.f.dir)
		s.client(`put upload a/new.txt`)
		s.lists(".search/wombat", "new.txt")
		wantContent(t, s.f.behind("a/new.txt"), "a wombat")
		s.client(`ls .search/colour=red/*`)
		wantMention(t, s.client(`get .search/@error.txt -`), "colour=red")
	})
}

func TestASambaClientCanDeleteOrMoveNoOriginalThroughAResult(t *testing.T) {
	t.Parallel()
	s := overSamba(t, files{"top/file": "okapi", "top/inner/deep": "okapi", "elsewhere/kept": "kept", "spare/file": "spare"},
		`ln -s ../elsewhere top/shortcut`)
	before := s.f.fingerprint(s.f.source)
	for _, folder := range []string{".search/okapi", ".search/name=top/top", ".search/okapi view=tree/top"} {
		for _, command := range []string{`del "@/file"`, `rename "@/file" moved`, `rename spare/file "@/file" -f`} {
			wantMention(t, s.client(strings.ReplaceAll(command, "@", folder)), "NT_STATUS_MEDIA_WRITE_PROTECTED")
		}
	}
	for _, folder := range []string{
		"okapi", "okapi view=tree", "okapi view=links", "name=top", "name=top/top/shortcut", "name=shortcut",
		"name=top view=links", "name=top view=links/top",
	} {
		s.client(`del ".search/` + folder + `/*"; deltree ".search/` + folder + `"`)
		if after := s.f.fingerprint(s.f.source); after != before {
			t.Fatalf("after deleting %s, the source holds\n%s\nand not\n%s", folder, after, before)
		}
	}
	s.client(`deltree spare`)
	wantAbsent(t, s.f.behind("spare"))
}
