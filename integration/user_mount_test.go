package integration

import (
	"testing"
)

// asOnADesktop runs root's script where users may mount: in namespaces with a
// /dev/fuse and a fuse.conf of their own, whose mounts and processes end with it.
// In the script, owner and guest run a command as the source's owner and as another
// user. The owner is nobody, since fusermount3 wants a name.
func (f *fixture) asOnADesktop(fuseConf, script string) string {
	f.t.Helper()
	needRoot(f.t)
	needFUSE(f.t)
	needPrograms(f.t, "unshare", "setpriv", "fusermount3")
	// Copies of other tests' mounts would keep their processes from ending.
	const isolate = `umount --all --lazy --no-canonicalize --types fuse.dowsefs 2>/dev/null || true
	`
	privately := func(script string) outcome {
		return f.execute(f.command("unshare", "--mount", "--propagation=private", "--pid", "--kill-child", "--mount-proc",
			"bash", "-euo", "pipefail", "-c", isolate+script, binary, fuseConf))
	}
	if privately("true").code != 0 {
		lacking(f.t, "mount and PID namespaces")
	}
	result := privately(`chown -R 65534:65534 .
		mkdir machine; mount -t tmpfs -o mode=755 none machine
		mknod -m 666 machine/fuse c 10 229; mount --bind machine/fuse /dev/fuse
		echo "$1" >machine/fuse.conf; mount --bind machine/fuse.conf /etc/fuse.conf
		owner() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
		guest() { setpriv --reuid=61002 --regid=61002 --clear-groups "$@"; }
		fails() { "$@" 2>&1 && echo "$* succeeded" >&2 || echo "exit $?"; }
		PATH=${0%/*}:$PATH
		` + script)
	if result.code != 0 || result.stderr != "" {
		f.t.Fatalf("exit code %d from\n%s\n%s%s", result.code, script, result.stdout, result.stderr)
	}
	return result.stdout
}

func TestAUserMountsReadsWritesSearchesAndUnmounts(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "a fox\n"})
	output := f.asOnADesktop("", `owner bash -euo pipefail -c '
		dowsefs mount --wait source mnt >/dev/null
		head -c 3000000 /dev/urandom >random; cp random mnt/; cmp random source/random; cmp random mnt/random
		echo another fox >mnt/b; echo edited >>mnt/.search/fox/a
		cat mnt/.search/fox/{a,b}; dowsefs search mnt edited
		dowsefs unmount mnt; ls -A mnt'
		grep -lx dowsefs /proc/[0-9]*/comm || true`)
	wantList(t, []string{output}, "a fox\nedited\nanother fox\nmnt/a\n")
}

func TestAUserIsToldWhatTheirMountCannotRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"open": "fox", "unreadable": "fox", "locked/inner": "fox"})
	output := f.asOnADesktop("", `chmod 0 source/unreadable source/locked
		fails owner dowsefs mount --wait source mnt
		fails owner cat mnt/unreadable; fails owner ls mnt/locked
		owner cat mnt/.search/@problems.txt
		echo before: $(owner ls mnt/.search/fox).
		owner chmod u+rwX mnt/unreadable mnt/locked; owner dowsefs wait --rescan mnt
		echo after: $(owner ls mnt/.search/fox) $(owner cat mnt/.search/@problems.txt).
		owner dowsefs unmount mnt`)
	wantMention(t, output, "exit 3", f.behind("locked"), "mnt/unreadable: Permission denied", "'mnt/locked': Permission denied",
		"\nlocked/: ", "\nunreadable: ", "before: open.", "after: inner open unreadable .")
}

func TestAUserNeedsUserAllowOtherToShare(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	wantMention(t, f.asOnADesktop("", `fails owner dowsefs mount --allow-other source mnt; fails mountpoint mnt`),
		"only allowed if 'user_allow_other'", "--allow-other needs user_allow_other in /etc/fuse.conf\nexit 2", "not a mountpoint")
}

func TestAUsersSharedMountGivesOthersOnlyTheirOwnRights(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"open": "fox", "own": "fox", "hidden/inner": "fox"})
	output := f.asOnADesktop("user_allow_other", `chmod go= source/own source/hidden
		owner dowsefs mount --wait --allow-other source mnt
		echo owner: $(owner ls mnt/.search/fox). guest: $(guest ls mnt/.search/fox) $(guest cat mnt/.search/fox/open) $(guest dowsefs search mnt fox).
		fails guest cat mnt/own; fails guest touch mnt/new; fails guest rm -f mnt/open
		echo rescan: $(fails guest dowsefs wait --rescan mnt | grep -o 'only the user'). unmount: $(fails guest dowsefs unmount mnt | grep -o 'only the user').
		dowsefs wait --rescan mnt; owner dowsefs unmount mnt`)
	wantMention(t, output, "owner: inner open own. guest: open fox mnt/open.", "mnt/own: Permission denied", "'mnt/new': Permission denied",
		"'mnt/open': Permission denied", "rescan: only the user. unmount: only the user.")
}

func TestRootUnmountsAUsersPrivateMount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	wantMention(t, f.asOnADesktop("", `owner dowsefs mount --wait source mnt
		fails guest ls mnt; dowsefs unmount mnt/; fails mountpoint mnt
		if grep -lx dowsefs /proc/[0-9]*/comm >&2; then exit 1; fi`), "'mnt': Permission denied", "not a mountpoint")
}

func TestAUserTakesOverTheirDeadMount(t *testing.T) {
	t.Parallel()
	for _, mountpoint := range []string{"mnt", "source"} {
		f := newFixture(t, files{"a": "fox"})
		f.mayLog = true
		wantMention(t, f.asOnADesktop("", `at=`+mountpoint+`
			owner dowsefs mount --wait source $at
			pid=$(owner dowsefs status --json $at | grep -oP '"mount_pid":\K\d+')
			kill -9 $pid; tail --pid=$pid -s 0.01 -f /dev/null
			owner dowsefs mount --wait source $at
			echo found: $(owner ls $at/.search/fox).
			owner dowsefs unmount $at; fails mountpoint $at`), "found: a.", "not a mountpoint")
	}
}

func TestAGuestMakesNoSetuidFileOfTheMountsOwner(t *testing.T) {
	f := newFixture(t, nil)
	output := f.asOnADesktop("user_allow_other", `chmod 777 source
		owner dowsefs mount --wait --allow-other source mnt >/dev/null
		guest perl -MFcntl -e 'sysopen F, "mnt/made", O_CREAT|O_WRONLY, 04755 or die $!'
		stat -c '%u %a' source/made; owner dowsefs unmount mnt`)
	wantMention(t, output, " 755\n")
}
