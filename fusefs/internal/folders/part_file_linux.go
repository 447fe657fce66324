package folders

import (
	"context"
	"errors"
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
	"dowsefs/walker"
)

// partOpener is an [Index] that can open parts. It gives ESTALE for one that its file does not have
// any more, and EFBIG for one that is too large.
type partOpener interface {
	OpenPart(ctx context.Context, caller query.Caller, path string, part query.Part) (*os.File, error)
}

// partFile is a part as a read-only file. Other bytes get another node.
type partFile struct {
	// path is that of its file, below the scope.
	path string
	part query.Part
}

func (f partFile) holder() string { return f.path }

// isWhole reports whether the file is its own part.
func (f partFile) isWhole() bool { return f.part.Locator == "" }

func (f partFile) attr(l *searchLayer, v *virtual, who fuse.Caller) (attr fuse.Attr, err error) {
	var size int64
	modified := v.made
	err = l.source(v, who).LookAt(f.path, func(entry *mirror.Entry) error {
		size, modified = int64(entry.Attr().Size), entry.Modified()
		return nil
	})
	if !f.isWhole() {
		size, err = f.part.Size, nil // one that is open outlasts its file
	}
	if walker.Gone(err) {
		err = unix.ESTALE
	}
	return madeUpAttr(unix.S_IFREG|0o444, int(size), modified, who), err
}

func (f partFile) open(l *searchLayer, v *virtual, who fuse.Caller) (content, error) {
	scope, err := l.mirror.PathOf(v.scope)
	if err != nil {
		return nil, err
	}
	path := walker.Join(scope, f.path)
	if err := l.withHit(v, f.path, who, func(*mirror.Entry) error { return nil }); err != nil {
		return nil, err
	}
	if !f.isWhole() {
		return f.unpack(l, v, path, who)
	}
	return l.source(v, who).OpenContent(f.path)
}

func (f partFile) unpack(l *searchLayer, v *virtual, path string, who fuse.Caller) (*os.File, error) {
	opener, canOpen := l.index.(partOpener)
	if !canOpen {
		return nil, unix.ENOTSUP
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var file *os.File
	var failure error
	done := calls.Start(func() { file, failure = opener.OpenPart(ctx, l.mirror.Searcher(who), path, f.part) })
	if err := calls.Await(who, func() <-chan struct{} { return done }); err != nil {
		go func() {
			<-done
			_ = file.Close()
		}()
		return nil, err
	}
	if failure == nil {
		return file, nil
	}
	_ = l.refuse(who, path, failure) // for @error.txt
	// On ESTALE the kernel looks the name up again, and so finds the part as it is now.
	if result, isResult := v.parent.shape.(partsResult); isResult && errors.Is(failure, unix.ESTALE) {
		_ = result.search.visit(l, v.parent, who).refresh()
	}
	return nil, failure
}
