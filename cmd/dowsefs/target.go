package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
	"dowsefs/query"
	"dowsefs/walker"
)

// target is a PATH in an index.
type target struct {
	home.Place
	// mount is nil unless the path lies in a mount. Of the place, only the scope is known then.
	mount *control.Client
}

// The PATH of most commands must exist, or lie on a share that is offline.
const mustExist, mayBeGone = false, true

// onTarget returns the action of a command whose first operand is a PATH.
func (in *invocation) onTarget(gone bool, use func(target) error) func() error {
	return func() error {
		t, err := in.target(gone)
		if err != nil {
			return err
		}
		return use(t)
	}
}

func (in *invocation) target(gone bool) (target, error) {
	path := in.path()
	spelled := bySpelling(path)
	if isMountpoint(spelled) && isServed(spelled) { // neither asks the source, which may hang
		return locate(in.chosenIndex, spelled, "")
	}
	if t, isHung := onHungShare(in.chosenIndex, path, spelled); isHung {
		return t, nil
	}
	_, missing := os.Stat(path)
	t, err := reach(in.chosenIndex, path, "", gone)
	switch {
	case missing == nil, err == nil && (gone || t.isOffline()):
		return t, err
	case isOutage(missing) && err == nil && t.mount != nil:
		return t, nil // the mount answers, so it is a share behind it that has failed
	case errors.Is(missing, syscall.ENOTCONN):
		return t, errDied(path)
	}
	return t, fmt.Errorf("%s: %w", path, errors.Unwrap(missing))
}

// isOutage reports whether an error says nothing of the path that it is for.
func isOutage(err error) bool {
	return err != nil && !walker.Gone(err) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENAMETOOLONG)
}

func errDied(path string) error {
	return fmt.Errorf("%s: its mount has died; mount it again, or clear it with dowsefs unmount", path)
}

func (t target) isOffline() bool {
	status, _ := ask(t, control.Status, me())
	return slices.ContainsFunc(status.Offline, func(share string) bool {
		_, inside := walker.Below(share, t.Scope)
		return inside || share == "."
	})
}

// bySpelling makes a path absolute without asking any file system. It gives "" for one that has "..".
func bySpelling(path string) string {
	if path == "" || strings.Contains("/"+path+"/", "/../") {
		return ""
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	cwd, _ := syscall.Getwd() // os.Getwd would ask
	return filepath.Join(cwd, path)
}

// isMountpoint reports whether dowsefs is the last that was mounted on a path.
func isMountpoint(path string) bool {
	mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != path, false })
	return len(mounts) > 0 && mounts[len(mounts)-1].FSType == fusefs.Type
}

// onHungShare goes by the spelling of a path that does not answer, once the index too takes it for
// offline. Until then the share may only be slow, and have a symlink to tell of.
func onHungShare(chosenIndex, path, spelled string) (t target, isHung bool) {
	const untilNoticed = 30 * time.Second
	answers := probe(func() {
		_, _ = os.Stat(path)
		_ = isServed(path)
	})
	if answers() || spelled == "" {
		return t, false
	}
	t, err := reachFromAbove(chosenIndex, spelled, "")
	for began := time.Now(); err == nil && time.Since(began) < untilNoticed; {
		if isHung = t.isOffline(); isHung || answers() {
			break
		}
	}
	return t, isHung
}

// reachFromAbove is reach by the nearest folder that answers. The top of a mount tells its address
// even if its whole source hangs.
func reachFromAbove(chosenIndex, path, rest string) (target, error) {
	addresses := make(chan string, 1)
	isLocated := probe(func() {
		address, _, _ := fusefs.Locate(path)
		addresses <- address
	})()
	switch {
	case isLocated && <-addresses != "":
		return locate(chosenIndex, path, rest)
	case path == "/", isLocated && rest != "" && probe(func() { _, _ = os.Stat(path) })():
		return reach(chosenIndex, path, rest, false)
	}
	return reachFromAbove(chosenIndex, filepath.Dir(path), walker.Join(filepath.Base(path), rest))
}

// probe starts a call that may hang. Each call of answers waits a moment for its end.
func probe(call func()) (answers func() bool) {
	const moment = 200 * time.Millisecond
	done := make(chan struct{})
	go func() {
		call()
		close(done)
	}()
	return func() bool {
		select {
		case <-done:
			return true
		case <-time.After(moment):
			return false
		}
	}
}

// reach finds rest below a path, by the nearest folder that is there. With itself, a symlink at
// the end is meant rather than what it leads to.
func reach(chosenIndex, path, rest string, itself bool) (target, error) {
	for {
		folder, name := filepath.Split(strings.TrimRight(path, "/"))
		info, err := os.Lstat(path)
		if isOutage(err) && isServed(path) {
			break
		}
		isEnd := err != nil || itself && rest == "" && !info.IsDir()
		if !isEnd || name == "" || name == "." || name == ".." {
			break
		}
		path, rest = cmp.Or(folder, "."), walker.Join(name, rest)
	}
	return locate(chosenIndex, path, rest)
}

// locate finds rest below a path that is there.
func locate(chosenIndex, path, rest string) (t target, _ error) {
	address, scope, err := fusefs.Locate(path)
	switch {
	case errors.Is(err, syscall.ENOTCONN):
		return t, errDied(path)
	case err != nil:
		return t, fmt.Errorf("%s: %w", path, err)
	case address != "":
		t.Scope = walker.Join(scope, rest)
		t.mount, err = control.Dial(address, control.AnyOwner)
		if err != nil {
			return t, fmt.Errorf("reaching the process behind %s: %w", path, err)
		}
		return t, nil
	}
	path, err = home.Real(path)
	if err == nil {
		t.Place, err = home.Find(chosenIndex, filepath.Join(path, rest))
	}
	return t, err
}

// isServed reports whether a mount answers for a path, whatever has become of its source.
func isServed(path string) bool {
	address, _, _ := fusefs.Locate(path)
	return address != ""
}

// acquire connects to the process that serves the index, or else claims its folder.
func (t target) acquire() (*control.Client, *os.File, error) {
	if t.mount != nil {
		return t.mount, nil, nil
	}
	claimed, holder, err := home.Acquire(t.Index, t.Source)
	if holder != nil {
		return holder.Client, nil, nil
	}
	return nil, claimed, err
}

// checkRelease refuses a mount of the first release, which would pass over what is new in a request.
func (t target) checkRelease() error {
	client := t.mount
	if client == nil {
		holder := home.HolderOf(t.Index)
		if holder == nil {
			return nil
		}
		defer holder.Close()
		client = holder.Client
	}
	if _, err := control.Greet.Do(context.Background(), client, control.Nothing{}); err != nil {
		return errors.New("the mount runs an earlier release of dowsefs, or has just ended; mount it again")
	}
	return nil
}

// request is about the target, as this user sees it.
func (t target) request() query.Request {
	return query.Request{Scope: t.Scope, Caller: me(), Patience: control.ShortWait}
}

// ask makes one call. If no process serves the index, it is opened as it was left.
// The end of this process, as by Ctrl-C, hangs up, and so cancels the call.
func ask[Request, Reply any](t target, call control.Call[Request, Reply], request Request) (none Reply, _ error) {
	client, claimed, err := t.acquire()
	if err != nil {
		return none, err
	}
	if client != nil {
		return call.Do(context.Background(), client, request)
	}
	defer home.Release(claimed)
	source, err := openSource(t.Source)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		source, err = os.Open(os.DevNull) // the index takes that for a source that is unplugged
	}
	if err != nil {
		return none, err
	}
	defer source.Close()
	return supervisor.Consult(supervisor.Config{Source: source, Index: claimed}, call, request)
}

// catchUp waits for the process that serves the index, or else runs an indexer.
func (t target) catchUp(ctx context.Context, rescan bool) error {
	client, claimed, err := t.acquire()
	switch {
	case client != nil:
		_, err = catchUp(ctx, client, rescan)
	case claimed != nil:
		err = t.indexOnce(ctx, claimed, nil)
	}
	return err
}

func (t target) indexOnce(ctx context.Context, claimed *os.File, first func(*control.Client) error) error {
	source, err := openSource(t.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = indexOnce(ctx, supervisor.Config{Source: source, Index: claimed}, first)
	return err
}

// below joins PATH, as the user wrote it, with a place below it.
func below(top, path string) string {
	if strings.Contains(top, "..") && path != "" {
		return strings.TrimRight(top, "/") + "/" + path // the .. may follow a symlink
	}
	joined := filepath.Join(top, path)
	if strings.HasPrefix(joined, "-") {
		return "./" + joined // or a program would take it for a flag
	}
	return joined
}

// openSource opens a real path.
func openSource(path string) (*os.File, error) {
	source, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the source %s does not exist", path)
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("the source %s is not a folder", path)
	case err != nil:
		return nil, fmt.Errorf("the source %s cannot be opened: %w", path, errors.Unwrap(err))
	}
	return source, nil
}

// me is only believed in this process: a socket asks the kernel who calls.
func me() query.Caller { return query.Caller{UID: uint32(os.Geteuid())} }
