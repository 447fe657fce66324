package integration

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The scripts hold what released programs rely on. Add to them, and change nothing in them.
func TestPromisedFlagsExitCodesAndFields(t *testing.T) {
	t.Parallel()
	check(t, touchSources())
	testscript.Run(t, testscript.Params{
		Dir: "testdata/promised",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+":"+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "takes": takes, "fields": fields},
	})
}

// exits CODE ARGUMENT... runs dowsefs.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err, code := ts.Exec("dowsefs", args[1:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d", code)
	}
}

// takes COMMAND FLAG... gives each flag to a command. One that ends in = must take a value.
func takes(ts *testscript.TestScript, _ bool, args []string) {
	for _, flag := range args[1:] {
		name, hasValue := strings.CutSuffix(flag, "=")
		// A flag with a value swallows what follows it, or refuses it as its value.
		_ = ts.Exec("dowsefs", args[0], name, "--no-such-flag", "--help")
		complaint := ts.ReadFile("stderr")
		if regexp.MustCompile(`unknown.* `+name+`\b`).MatchString(complaint) || hasValue == strings.Contains(complaint, "unknown flag: --no-such-flag") {
			ts.Fatalf("%s %s: %s", args[0], flag, complaint)
		}
	}
}

// fields NAME:TYPE... looks at the first JSON record of the last output.
func fields(ts *testscript.TestScript, _ bool, args []string) {
	var record map[string]json.RawMessage
	ts.Check(json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))).Decode(&record))
	starts := map[string]string{"string": `"`, "number": "0123456789", "bool": "tf", "list": "["}
	for _, arg := range args {
		name, kind, _ := strings.Cut(arg, ":")
		if value := record[name]; value == nil || !strings.Contains(starts[kind], string(value[:1])) {
			ts.Fatalf("%s is %s, and no %s", name, value, kind)
		}
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	written, err := os.ReadFile("../docs/commands.md")
	if check(t, err); string(written) != newFixture(t, nil).ok("manual", "--markdown") {
		t.Error("run: go run ./cmd/dowsefs manual --markdown > docs/commands.md")
	}
}
