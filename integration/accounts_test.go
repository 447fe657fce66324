package integration

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// These users and groups are numbers alone: the machine needs no account for them.
var (
	userA = &syscall.Credential{Uid: 61001, Gid: 61001}
	userB = &syscall.Credential{Uid: 61002, Gid: 61002}
	// userC has 62000 as a supplementary group.
	userC = &syscall.Credential{Uid: 61003, Gid: 61003, Groups: []uint32{62000}}
)

// account is one user at a fixture. Unlike the fixture's own user, several can be
// at work at once.
type account struct {
	f   *fixture
	ids *syscall.Credential
}

// sharedMount lets root's script prepare the source, and mounts it for everybody.
func sharedMount(t *testing.T, tree files, prepare string, flags ...string) *fixture {
	t.Helper()
	needRoot(t)
	needPrograms(t, "setfacl", "getfacl")
	f := newFixture(t, tree)
	f.shell("cd source\n" + prepare)
	f.mount(append(flags, "--allow-other")...)
	return f
}

func onBothDataPaths(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Helper()
	for name, flags := range map[string][]string{"passthrough": nil, "no-passthrough": {"--no-passthrough"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, flags...)
		})
	}
}

func (a account) command(program string, args ...string) *exec.Cmd {
	command := a.f.command(program, args...)
	command.SysProcAttr.Credential = a.ids
	command.Env = append(command.Env, "DOWSEFS="+binary)
	return command
}

// run runs dowsefs.
func (a account) run(args ...string) outcome {
	a.f.t.Helper()
	return a.f.execute(a.command(binary, args...))
}

func (a account) try(script string) outcome {
	a.f.t.Helper()
	return a.f.execute(a.command("bash", "-euo", "pipefail", "-c", script))
}

// shell runs a script, which must succeed.
func (a account) shell(script string) string {
	a.f.t.Helper()
	result := a.try(script)
	if result.code != 0 || result.stderr != "" {
		a.f.t.Errorf("user %d: %s\n%+v", a.ids.Uid, script, result)
	}
	return result.stdout
}

// sees compares the lines that a script prints, in any order.
func (a account) sees(script string, want ...string) {
	a.f.t.Helper()
	got := slices.Sorted(strings.FieldsFuncSeq(a.shell(script), func(r rune) bool { return r == '\n' }))
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		a.f.t.Errorf("user %d: %s\n got %q\nwant %q", a.ids.Uid, script, got, want)
	}
}

// isRefused runs a script, which must fail for this reason.
func (a account) isRefused(script string, reason syscall.Errno) {
	a.f.t.Helper()
	if result := a.try(script); result.code == 0 || !strings.Contains(strings.ToLower(result.stderr), reason.Error()) {
		a.f.t.Errorf("user %d: %s\n got %+v\nwant %q", a.ids.Uid, script, result, reason.Error())
	}
}
