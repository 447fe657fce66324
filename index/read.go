package index

import (
	"context"
	"errors"
	"time"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// reader reads files on one goroutine.
type reader struct {
	*Index
	hasher *blake3.Hasher
	// head holds all of a small file, so that it is read only once.
	head, buffer []byte
}

// reading is the outcome of reading a file once.
type reading struct {
	path          string
	mode          Mode
	options       extract.Options
	began         time.Time
	before, after walker.Stat
	job           *job
	// unhashed is set if the file is left to a heavy job.
	unhashed bool
	// differed is set if the tree had the file otherwise than the reader found it.
	differed bool
	// content has a Doc if the catalog knew it, and no Hash if there is nothing
	// to record.
	content catalog.Content
	writer  *textstore.Writer
	err     error
}

func (ix *Index) readLoop(d duty) {
	r := reader{Index: ix, hasher: blake3.New(), head: make([]byte, 1<<20), buffer: make([]byte, 128<<10)}
	for {
		j := ix.work.nextRead(d)
		if j == nil {
			return
		}
		r.run(j)
		ix.work.finishRead(j)
	}
}

// run follows a file that moves under its hands a few times.
func (r *reader) run(j *job) {
	for range 3 {
		result, ok := r.begin(j.id)
		if !ok || !r.hasRoom() {
			return
		}
		result.job = j
		if result.err = r.read(&result); errors.Is(result.err, errOvertaken) {
			return
		}
		settled := r.settle(j, &result)
		if result.writer != nil {
			result.writer.Release()
		}
		if settled {
			return
		}
	}
	r.work.queueRead(j.id, again)
}

// begin fails if there is nothing to read.
func (ix *Index) begin(id tree.ID) (reading, bool) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if e := ix.tree.Get(id); !ix.tree.Live(id) || e.Kind != query.File || e.Flags&(tree.Unread|tree.Failed) == 0 || ix.isOffline(id) {
		return reading{}, false
	}
	path := ix.tree.Path(tree.Root, id)
	return reading{path: path, mode: ix.modeAt(path), options: ix.optionsAt(path), began: time.Now()}, true
}

func (r *reader) read(result *reading) error {
	file, before, err := r.source.OpenContent(result.path)
	if result.before, result.after = before, before; err != nil {
		return err
	}
	defer file.Close()
	if result.mode == Shallow {
		return nil
	}
	if !result.job.heavy {
		r.filesRead.Add(1)
	}
	if err := r.readContent(file, result); err != nil {
		return err
	}
	result.after, err = walker.StatAt(int(file.Fd()), "")
	return err
}

// fault stops the index on an error of its own stores, which is no file's problem.
func (ix *Index) fault(err error) error {
	if err != nil {
		ix.stop(err)
		return context.Cause(ix.ctx)
	}
	return nil
}
