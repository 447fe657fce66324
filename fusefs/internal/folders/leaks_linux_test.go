package folders

import (
	"errors"
	"os"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/query"
)

func TestAPartThatIsOpenAtTheUnmountIsClosed(t *testing.T) {
	layer := layerWith(t, idleIndex{})
	var folder, part fuse.EntryOut
	check(t, calls.Failure(layer.Lookup(nil, &fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID}, ".search", &folder)))
	check(t, layer.offer(layer.virtual(folder.NodeId), "hit", partFile{path: "hit"}, ourselves(), &part))
	var opened fuse.OpenOut
	request := fuse.OpenIn{InHeader: fuse.InHeader{NodeId: part.NodeId, Caller: ourselves()}}
	check(t, calls.Failure(layer.Open(nil, &request, &opened)))
	file := layer.virtualHandle(opened.Fh).content

	layer.OnUnmount()
	if err := file.Close(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("it was left open: %v", err)
	}
}

func ourselves() fuse.Caller {
	return fuse.Caller{Owner: *fuse.CurrentOwner(), Pid: uint32(os.Getpid())}
}

// The requests come from the test, so that no lookup in between notices that the first file is gone.
func TestAMadeFileIsLetGoWhenAnotherTakesItsName(t *testing.T) {
	layer, _ := mountWith(t, &cannedIndex{answer: query.Result{Hits: []query.Hit{{Path: "hit", Kind: query.File}}}})
	top := fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID, Caller: ourselves()}
	in := top
	for _, name := range []string{".search", "word"} {
		var out fuse.EntryOut
		check(t, calls.Failure(layer.Lookup(nil, &in, name, &out)))
		in.NodeId = out.NodeId
	}
	check(t, calls.Failure(layer.Lookup(nil, &in, "hit", new(fuse.EntryOut))))
	create := func() uint64 {
		var out fuse.CreateOut
		request := fuse.CreateIn{InHeader: in, Flags: unix.O_WRONLY, Mode: unix.S_IFREG | 0o600}
		check(t, calls.Failure(layer.Create(nil, &request, "hit.tmp", &out)))
		layer.Release(nil, &fuse.ReleaseIn{InHeader: fuse.InHeader{NodeId: out.NodeId}, Fh: out.Fh})
		layer.Forget(out.NodeId, 1)
		return out.NodeId
	}

	first := create()
	check(t, calls.Failure(layer.Unlink(nil, &top, "hit.tmp")))
	create()
	if layer.mirror.Node(first) != nil {
		t.Error("the first file's node is still held")
	}
}
