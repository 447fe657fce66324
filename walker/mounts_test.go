package walker

import (
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOnlyMountsThatShowAreListed(t *testing.T) {
	byParent := map[int][]Mount{
		1: {{ID: 2, Path: "a/covered"}, {ID: 3, Path: "a"}, {ID: 4, Path: "auto", Expiry: time.Minute}},
		3: {{ID: 5, Path: "a/inner"}},
		4: {{ID: 6, Path: "auto"}},
		9: {{ID: 7, Path: "on-another-mount-of-the-same-path"}},
	}
	want := []Mount{{ID: 1}, {ID: 3, Path: "a"}, {ID: 5, Path: "a/inner"}, {ID: 6, Path: "auto", Expiry: time.Minute}}
	if got := appendShown(nil, Mount{ID: 1}, byParent); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheOptionsOfAnSMBMountDecideItsTraits(t *testing.T) {
	plain, shared := traitsOf("cifs", "rw,vers=3.1.1,noserverino"), traitsOf("cifs", "rw,multiuser,serverino")
	if plain.StableInodes || plain.Rights != ByLogin {
		t.Errorf("with noserverino: %+v", plain)
	}
	if !shared.StableInodes || shared.Rights != ByServer {
		t.Errorf("with multiuser and serverino: %+v", shared)
	}
}

func TestMountsOutlastAWantOfDescriptors(t *testing.T) {
	top, err := os.Open("/")
	if err != nil {
		t.Fatal(err)
	}
	defer top.Close()
	source := NewSource(top, Own{})
	want := source.MountAt("proc")
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	source.Moved("a", "b") // which has the table read again
	during := source.MountAt("proc")
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	after := source.MountAt("proc")
	if want.Type != "proc" || during != want || after != want {
		t.Errorf("the mount was %+v, then %+v, and then %+v", want, during, after)
	}
}
