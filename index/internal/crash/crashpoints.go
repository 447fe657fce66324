//go:build crashpoints

package crash

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

var passes atomic.Int64

// At kills the process if DOWSEFS_CRASH is POINT:N:FILE and this is the Nth pass of
// that point while FILE does not exist. It makes FILE, so the next process lives.
func At(point string) {
	plan := strings.SplitN(os.Getenv("DOWSEFS_CRASH"), ":", 3)
	if len(plan) != 3 || plan[0] != point || syscall.Access(plan[2], syscall.F_OK) == nil || strconv.FormatInt(passes.Add(1), 10) != plan[1] {
		return
	}
	if _, err := syscall.Open(plan[2], syscall.O_CREAT|syscall.O_EXCL, 0o600); err == nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
