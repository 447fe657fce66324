package sandbox

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// maxMemory is what a child may allocate.
const maxMemory = 2 << 30

// allowed has the system calls that the Go runtime, the C library under it and a
// parser need. None makes a descriptor of anything outside the process. Unlike
// Landlock, such a list also holds on old kernels, and for UDP and signals.
var allowed = []string{
	"read", "pread64", "write", "writev", "recvmsg", "close",
	"mmap", "mmap2", "munmap", "mremap", "mprotect", "madvise", "brk",
	"futex", "futex_time64", "nanosleep", "clock_nanosleep", "sched_yield", "sched_getaffinity", "restart_syscall",
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigreturn", "sigaltstack", "set_robust_list", "rseq",
	"epoll_create1", "epoll_ctl", "epoll_pwait", "eventfd2",
	"clock_gettime", "clock_gettime64", "gettimeofday", "getrandom", "getpid", "gettid", "exit", "exit_group",
}

// lockIn takes from this process all but its socket.
func lockIn() error {
	if err := limitResources(socketFD); err != nil {
		return err
	}
	if err := filterCalls(); err != nil {
		return fmt.Errorf("the kernel refuses a seccomp filter: %w", err)
	}
	return nil
}

func limitResources(lastFD int) error {
	if err := closeInherited(lastFD); err != nil {
		return err
	}
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	// RLIMIT_AS would count the address space that the runtime only reserves.
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: maxMemory * shadowFactor, unix.RLIMIT_CORE: 0} {
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit)
		most = min(most, limit.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: most, Max: most}); err != nil {
			return fmt.Errorf("limiting its memory: %w", err)
		}
	}
	return nil
}

// closeInherited spares the runtime's own descriptors, which are all close-on-exec.
func closeInherited(lastFD int) error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 && fd > lastFD {
			_ = unix.Close(fd)
		}
	}
	return err
}

func filterCalls(more ...string) error {
	machine, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Concat(allowed, more), func(name string) bool {
		_, exists := machine.SyscallNames[name]
		return !exists
	})
	first := func(name string, is seccomp.Operation, value uint64) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: name, Conditions: seccomp.ArgumentConditions{{Operation: is, Value: value}}}
	}
	return seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{
		DefaultAction: seccomp.ActionErrno,
		Syscalls: []seccomp.SyscallGroup{
			{Action: seccomp.ActionAllow, Names: names},
			// The flags of clone3 lie out of a filter's sight. On ENOSYS the C library uses clone.
			{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
			{Action: seccomp.ActionAllow, NamesWithCondtions: []seccomp.NameWithConditions{
				first("clone", seccomp.BitsSet, unix.CLONE_THREAD),
				first("tgkill", seccomp.Equal, uint64(os.Getpid())),
			}},
		},
	}})
}
