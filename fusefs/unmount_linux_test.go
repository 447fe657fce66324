package fusefs

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/query"
	"dowsefs/walker"
)

type idleIndex struct{ Index }

func (idleIndex) Changed(walker.Change)                             {}
func (idleIndex) Generation() uint64                                { return 0 }
func (idleIndex) Search(query.Request) (query.Result, error)        { return query.Result{}, nil }
func (idleIndex) StatusText(query.Caller) string                    { return "" }
func (idleIndex) ProblemsText(query.Caller, string) (string, error) { return "", nil }

func TestNoDescriptorOrGoroutineOutlivesAnUnmount(t *testing.T) {
	if err := Available(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	defer unix.Umask(unix.Umask(0))
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	dir, err := os.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	source, mountpoint := walker.NewSource(dir, walker.Own{}), t.TempDir()
	inUse := func() (descriptors, goroutines int) {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open), runtime.NumGoroutine()
	}
	for _, served := range []bool{false, true} {
		t.Run(fmt.Sprint("served=", served), func(t *testing.T) {
			descriptors, goroutines := inUse()
			server, err := Mount(source, mountpoint, idleIndex{}, Options{Name: "test", SearchDir: ".search", NoPassthrough: served})
			if err != nil {
				t.Fatal(err)
			}
			work := exec.Command("bash", "-ec", `cd "$0"; mkdir d; echo a >d/a; echo b >d/b; exec 3>>d/a 4<d; flock 3
				mv d/a d/b; ln d/b d/c; ls -lR . .search/word; cat d/c .search/@help.txt; rm -r d`, mountpoint)
			if output, err := work.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
			if err := Unmount(mountpoint, true); err != nil {
				t.Fatal(err)
			}
			<-server.Done()
			for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
				d, g := inUse()
				if d <= descriptors && g <= goroutines {
					return
				}
				if time.Now().After(deadline) {
					t.Fatalf("%d descriptors and %d goroutines are left", d-descriptors, g-goroutines)
				}
			}
		})
	}
}
