package fusefs

import (
	"bytes"
	_ "embed"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

//go:embed help.txt
var help string

const (
	helpFile       = "@help.txt"
	statusFile     = "@status.txt"
	errorFile      = "@error.txt"
	problemsFile   = "@problems.txt"
	incompleteFile = "@incomplete.txt"
)

// textFile is one of the @ files. Each user has their own.
type textFile struct {
	uid uint32
	// gaps is the text of @incomplete.txt.
	gaps string
}

// render runs at each lookup, so that the size in a stat fits the read after it.
func (f textFile) render(l *searchLayer, v *virtual, who fuse.Caller) error {
	text := f.gaps
	switch v.name {
	case helpFile:
		text = help
	case statusFile:
		text = l.index.StatusText(l.searcher(who))
	case problemsFile:
		scope, err := l.pathOf(v.scope)
		if err != nil {
			return err
		}
		if text, err = l.index.ProblemsText(l.searcher(who), scope); err != nil {
			return syscall.EIO
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if v.name == errorFile {
		text = l.refusals[who.Uid]
	}
	if v.written.IsZero() || !bytes.Equal(v.text, []byte(text)) {
		v.text, v.written = []byte(text), time.Now()
	}
	return nil
}

func (textFile) attr(l *searchLayer, v *virtual, who fuse.Caller) (fuse.Attr, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return madeUpAttr(syscall.S_IFREG|0o644, len(v.text), v.written, who), nil
}
