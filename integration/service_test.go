package integration

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// installed puts the program where mount(8), which drops PATH and HOME, looks for it.
const installed = `mount --bind "${0%/*}" /usr/local/bin
	`

func TestMountAndFstabMountItAsAnyFileSystem(t *testing.T) {
	t.Parallel()
	needPrograms(t, "mount.fuse3")
	f := newFixture(t, files{"a": "fox", ".hidden": "fox", "node_modules/b": "fox", "c,d": "fox", "e f": "fox"})
	output := f.asOnADesktop("", installed+`mkdir mnt
		mount -t fuse.dowsefs -o 'wait,ro,noexec,noatime,nofail,_netdev,x-systemd.automount,search_dir=Find,rules=system:dev,exclude="c,d"' "$PWD/source" mnt
		echo first: $(ls -A mnt/Find/fox) $(findmnt -no VFS-OPTIONS mnt).
		fails touch mnt/new; fails mount -o remount,rw mnt
		umount mnt

		echo "$PWD/source $PWD/source fuse.dowsefs defaults,allow_other,wait,index=$PWD/my\\040index,exclude=e\\040f 0 0" >fstab
		mount --fstab fstab --all; mount --fstab fstab --all
		echo second: $(guest ls -A source/.search/fox) $(grep -c fuse.dowsefs /proc/mounts) $(cat 'my index/format').
		dowsefs unmount source
		fails mount -t fuse.dowsefs -o mode=deep,colour=red "$PWD/source" mnt; fails mountpoint mnt`)
	wantMention(t, output, "first: .hidden a e f ro,nosuid,nodev,noexec,noatime.", "Read-only file system", "unmount it, and mount it again",
		"second: a c,d 1 dowsefs index format", `no option "colour"`, "not a mountpoint")
	if !strings.HasPrefix(output, "first:") {
		t.Errorf("mount was not silent:\n%s", output)
	}
}

func TestAUserMountsWithOptionsAndNoEnvironment(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	wantMention(t, f.asOnADesktop("", `owner env -i "$0" source mnt -o rw,dev,suid,noexec,sync,wait,index=index
		echo $(owner ls mnt/.search/fox) $(grep fuse.dowsefs /proc/mounts | cut -d' ' -f4)
		owner env -i "$0" unmount mnt`), "a rw,sync,nosuid,nodev,noexec,")
}

func TestAServiceSaysWhenItIsReady(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	f := newFixture(t, files{"a": "fox"})
	manager, err := net.ListenPacket("unixgram", f.dir+"/notify")
	check(t, err)
	defer func() { _ = manager.Close() }()
	var log bytes.Buffer
	service := f.command(binary, "mount", "--foreground", "--", f.source, f.mnt)
	service.Env, service.Stderr = append(service.Env, "NOTIFY_SOCKET="+f.dir+"/notify"), &log
	check(t, service.Start())
	f.adopt(service.Process.Pid)
	message := make([]byte, 100)
	check(t, manager.SetReadDeadline(time.Now().Add(time.Minute)))
	n, _, err := manager.ReadFrom(message)
	check(t, err)
	wantList(t, []string{string(message[:n])}, "READY=1")
	wantContent(t, f.in("a"), "fox")
	if status := f.ok("status", f.mnt); strings.Contains(status, "Log:") {
		t.Errorf("it names a log that it does not write:\n%s", status)
	}
	check(t, service.Process.Signal(syscall.SIGTERM))
	if err := service.Wait(); err != nil || log.Len() > 0 || len(f.mounts()) > 0 {
		t.Errorf("it ended with %v, and logged %q", err, log.String())
	}
}

func TestTheLogThatStatusNamesStaysBounded(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	f.mayLog = true
	log := regexp.MustCompile(`(?m)^Log: +(.+)$`).FindStringSubmatch(f.ok("status", f.mnt))[1]
	check(t, os.WriteFile(log, []byte(strings.Repeat("an old line\n", 300_000)+"the last line\n"), 0o600))
	eventually(t, func() error {
		if size := infoAt(t, log).Size(); size > 0 {
			return fmt.Errorf("the log has %d bytes", size)
		}
		return nil
	})
	if old := textAt(t, log+".old"); len(old) != 1<<20 || !strings.HasSuffix(old, "the last line\n") {
		t.Errorf("log.old has %d bytes", len(old))
	}
	killProcesses(t, f.status().IndexerPID)
	f.wantTrueIndex()
	if text := textAt(t, log); !strings.Contains(text, "starting the indexer again") || len(text) > 1000 {
		t.Errorf("the log goes on with %.200q", text)
	}
}

func TestAnOddPathIsOneLabelOfAMetric(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a\"b\\c\n\xff/file": ""})
	source := f.behind("a\"b\\c\n\xff")
	f.ok("index", source)
	wantMention(t, f.ok("status", "--prometheus", source), "# TYPE dowsefs_files gauge\ndowsefs_files{source=\""+f.source+`/a\"b\\c\\n\\xff"} 1`+"\n")
	wantRefusal(t, f.run("status", "--prometheus", "--json", source), "one of")
}

func TestBashCompletesCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		lacking(t, "bash-completion")
	}
	f := newFixture(t, nil)
	for typed, want := range map[string]string{"unm": "unmount", "mount --allow": "--allow-other", "index --mode de": "deep", "completion z": "zsh", "index sou": "source"} {
		wantList(t, strings.Fields(f.shell(`set +eu; PATH=${DOWSEFS%/*}:$PATH; . `+library+`; . <(dowsefs completion bash)
			COMP_LINE='dowsefs `+typed+`' COMP_POINT=${#COMP_LINE} COMP_WORDS=($COMP_LINE) COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_dowsefs 2>/dev/null; echo "${COMPREPLY[@]}"`)), want)
	}
	wantRefusal(t, f.run("completion", "csh"), "bash, zsh or fish")
}

func TestThePackagesHoldAProgramThatRunsAndItsManual(t *testing.T) {
	t.Parallel()
	heavy(t)
	needPrograms(t, "dpkg-deb")
	f := newFixture(t, files{"a": "fox"})
	here, err := os.Getwd()
	check(t, err)
	// The fixture's own cache folder would have Go compile everything anew.
	f.shell(`XDG_CACHE_HOME='` + os.Getenv("XDG_CACHE_HOME") + `' '` + here + `/../cmd/dowsefs/packaging/build' dist
		mkdir tar; tar -C tar -xf dist/*.tar.gz; dpkg-deb -x dist/*.deb deb`)
	wantMention(t, f.shell(`dpkg-deb -f dist/*.deb`), "Package: dowsefs", "Depends: fuse3")
	for _, top := range []string{"tar", "deb/usr"} {
		wantMention(t, f.shell(`cd `+top+`; bin/dowsefs index "$SOURCE"; bin/dowsefs search "$SOURCE" fox; ldd bin/dowsefs 2>&1 || true
			zcat share/man/man1/dowsefs.1.gz; cat lib/systemd/{system,user}/dowsefs@.service share/doc/dowsefs/copyright
			ls share/{bash-completion/completions/dowsefs,zsh/*/_dowsefs,fish/*/dowsefs.fish,doc/dowsefs/docs/queries.md}`),
			f.behind("a"), "not a dynamic executable", ".TH DOWSEFS 1", "--allow-other", "Type=notify", "contains github.com/hanwen/go-fuse")
	}
}
