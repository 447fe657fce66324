package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// hang stops the share's server, so that every call to it waits, as with a server that is
// switched off. For up to a second the kernel still answers for names that it has just seen.
// The share is continued when the test ends, before the fixture unmounts it.
func (s *boundShare) hang() {
	t := s.f.t
	t.Helper()
	t.Cleanup(func() { _ = s.process.Signal(syscall.SIGCONT) }) // it may have been killed since
	check(t, s.process.Signal(syscall.SIGSTOP))
	eventually(t, func() error {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", s.process.Pid))
		for _, thread := range threads {
			text, _ := os.ReadFile(thread)
			if !strings.Contains(string(text), "(stopped)") {
				return fmt.Errorf("%s is not stopped", thread)
			}
		}
		return nil
	})
}

// resume lets a hung share answer the calls that wait for it, and those that follow.
func (s *boundShare) resume() {
	s.f.t.Helper()
	check(s.f.t, s.process.Signal(syscall.SIGCONT))
}
