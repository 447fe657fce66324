package mirror

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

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
	err = l.lookAt(v, f.path, who, func(_ place, _ int, st *stat) error {
		size, modified = int64(st.Size), time.Unix(st.Mtime.Sec, int64(st.Mtime.Nsec))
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
	scope, err := l.pathOf(v.scope)
	if err != nil {
		return nil, err
	}
	path := walker.Join(scope, f.path)
	if err := l.withHit(v, f.path, who, func(place, int, *stat) error { return nil }); err != nil {
		return nil, err
	}
	if !f.isWhole() {
		return f.unpack(l, v, path, who)
	}
	var file *os.File
	err = l.as(who, func() (err error) {
		file, _, err = l.source.OpenContent(path)
		return err
	})
	return file, err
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
	done := start(func() { file, failure = opener.OpenPart(ctx, l.searcher(who), path, f.part) })
	if err := await(who, func() <-chan struct{} { return done }); err != nil {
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
