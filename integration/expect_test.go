package integration

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func wantErrno(t *testing.T, what string, err error, want syscall.Errno) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: %v, want %q", what, err, want.Error())
	}
}

func wantList(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func mentions(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("%q is missing from:\n%s", part, text)
	}
	return nil
}

func wantMention(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err := mentions(text, part); err != nil {
			t.Error(err)
		}
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got := textAt(t, path); got != want {
		t.Errorf("%q holds %q, want %q", path, got, want)
	}
}

func wantAbsent(t *testing.T, path string) {
	t.Helper()
	_, err := os.Lstat(path)
	wantErrno(t, path, err, syscall.ENOENT)
}

// wantRefusal checks for an error that is explained, and only on standard error.
func wantRefusal(t *testing.T, result outcome, parts ...string) {
	t.Helper()
	if result.code != 2 || result.stdout != "" || result.stderr == "" {
		t.Errorf("want a refusal with exit code 2, got %+v", result)
	}
	wantMention(t, result.stderr, parts...)
}

func textAt(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func infoAt(t *testing.T, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info
}

func listingError(folder string) error {
	_, err := os.ReadDir(folder)
	return err
}

// fingerprint changes with any name, mode, mtime or content below a folder.
func (f *fixture) fingerprint(folder string) string {
	f.t.Helper()
	return f.shell(`cd '` + folder + `'; find . -printf '%p %y %m %T@ %l\n' -type f -exec cksum {} \; | sort`)
}
