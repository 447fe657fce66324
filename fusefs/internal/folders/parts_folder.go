package folders

import (
	"errors"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/page"
)

// partsResult is the folder of a query with view=parts. Nothing in it can be changed.
type partsResult struct{ search resultFolder }

func (f partsResult) attr(l *searchLayer, v *virtual, who fuse.Caller) (fuse.Attr, error) {
	return f.search.attr(l, v, who)
}

func (f partsResult) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	entries, err := f.search.list(l, v, who)
	for i := range entries {
		entries[i].Ino = 0 // a part does not have its file's
	}
	return entries, err
}

func (f partsResult) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	e := f.search.editBy(l, v, who)
	if name == incompleteFile {
		return f.search.explain(e, name, out, e.offerGaps(v, out))
	}
	if _, err := e.resolve(name, name); err != nil {
		return f.search.explain(e, name, out, err)
	}
	b, _ := e.bound(name)
	file := partFile{path: b.path}
	if b.part != nil {
		file.part = *b.part
	}
	return l.offerPart(v, name, file, who, out)
}

// partLinks is @parts, or a folder below it. It lists nothing, and lets a page link to one part as
// @parts/FILE/TICKET/NAME, where the file lies beside the search folder.
type partLinks struct {
	emptyFolder
	file partFile
}

func (f partLinks) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	switch {
	case f.file.path == "":
		return l.offerPart(v, name, partLinks{file: partFile{path: name}}, who, out)
	case f.file.isWhole():
		var isTicket bool
		f.file.part, isTicket = page.ParseTicket(name)
		if !isTicket {
			return syscall.ENOENT
		}
		return l.offer(v, name, f, who, out)
	case isProbe(name) && name[0] != '.':
		return syscall.ENOENT
	}
	return l.offerPart(v, name, f.file, who, out)
}

func (f partLinks) holder() string { return f.file.path }

// inFile is a shape that stands for something in a file of the source.
type inFile interface {
	shape
	// holder returns the path of that file below the scope.
	holder() string
}

// offerPart answers a lookup, if the caller may open the file.
func (l *searchLayer) offerPart(v *virtual, name string, s inFile, who fuse.Caller, out *fuse.EntryOut) error {
	err := l.withHit(v, s.holder(), who, func(entry *mirror.Entry) error {
		if entry.Kind() != syscall.S_IFREG {
			return syscall.ENOENT
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = l.offer(v, name, s, who, out)
	if errors.Is(err, syscall.ESTALE) {
		return syscall.ENOENT
	}
	return err
}
