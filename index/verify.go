package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Verification asks for a comparison of the index with the disk.
type Verification struct {
	// Scope is a path in the source.
	Scope string
	// Content also compares hashes, and reads the stored text.
	Content bool
	// Repair queues the work that mends each difference.
	Repair bool
}

// Difference is a way in which the index is wrong.
type Difference struct {
	// Kind is missing, stale, size, time, inode, hash or text, with a Path; unpublished,
	// for a Path that a cluster has otherwise; or unindexed or orphan, for a document
	// that the text index lacks or should not have.
	Kind string
	// Path is relative to the scope.
	Path   string
	Detail string
	doc    uint32
	// known is the entry that differed, and ruledOut is set if a rule skips it or a
	// folder above it.
	known    tree.Entry
	ruledOut bool
}

// Report is the outcome of [Index.Verify].
type Report struct {
	Entries     int
	Differences []Difference
	// Unlisted has the folders that could not be compared.
	Unlisted []Problem
}

// Verify scans the source afresh, without changing the index unless asked to. Work
// that is known and waits is no difference.
func (ix *Index) Verify(ctx context.Context, request Verification) (Report, error) {
	ix.stores.RLock()
	defer ix.stores.RUnlock()
	if ix.bleve != nil {
		// Stopping has the next start rebuild it.
		if err := ix.fault(contained(ix.bleve.Check)); err != nil {
			return Report{}, err
		}
	}
	v := &verifier{Index: ix, request: request}
	ix.applyNews()
	ix.source.Approach(request.Scope)
	if v.visit(request.Scope, ix.source.Look(request.Scope).Entry) {
		ix.source.Scan(ctx, request.Scope, nil, v.visitListing)
	}
	// A busy name may be caught amid another change at the second look too.
	for range 3 {
		if len(v.report.Differences) > 0 && !ix.options.Passive {
			v.dropFleeting()
		}
	}
	slices.SortFunc(v.report.Differences, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	if err := errors.Join(v.err, ctx.Err()); err != nil {
		return Report{}, err
	}
	ofText, err := ix.verifyWords(ctx, request)
	if err == nil && request.Repair {
		v.repair()
	}
	v.report.Differences = append(v.report.Differences, ofText...)
	for i := range v.report.Differences {
		v.report.Differences[i].Path, _ = walker.Below(request.Scope, v.report.Differences[i].Path)
	}
	return v.report, err
}

type verifier struct {
	*Index
	request Verification

	reporting sync.Mutex
	report    Report
	err       error
}

func (v *verifier) giveUpOn(path string, err error) {
	v.reporting.Lock()
	defer v.reporting.Unlock()
	path, _ = walker.Below(v.request.Scope, path)
	v.report.Unlisted = append(v.report.Unlisted, Problem{Path: path, IsFolder: true, Reason: "it could not be compared (" + plainly(err) + ")"})
}

func (v *verifier) visitListing(l *walker.Listing) (folders []string) {
	listed := map[string]bool{}
	for _, e := range l.Entries {
		path := walker.Join(l.Path, e.Name)
		if listed[e.Name] = true; v.visit(path, e) {
			folders = append(folders, path)
		}
	}
	if l.Err != nil {
		if !walker.Gone(l.Err) {
			v.giveUpOn(l.Path, l.Err)
		}
		return folders
	}
	var gone []string
	v.mu.RLock()
	if folder := v.tree.Find(l.Path); folder != 0 {
		for id := range v.tree.Children(folder) {
			if name := string(v.tree.Name(id)); !listed[name] {
				gone = append(gone, walker.Join(l.Path, name))
			}
		}
	}
	v.mu.RUnlock()
	for _, path := range gone {
		v.visit(path, walker.Entry{Err: syscall.ENOENT})
	}
	return folders
}

// visit compares one path, and reports whether it is a folder to go into.
func (v *verifier) visit(path string, seen walker.Entry) bool {
	found, known, err := v.compareEntry(path, seen)
	if err != nil {
		v.giveUpOn(path, err)
		return false
	}
	if len(found) == 0 && v.request.Content && known.Doc != 0 && known.Flags&(tree.Unread|tree.Failed) == 0 {
		if found = v.compareContent(path, known.Doc); len(found) > 0 {
			found[0].known = known
		}
	}
	v.reporting.Lock()
	defer v.reporting.Unlock()
	v.report.Differences = append(v.report.Differences, found...)
	if seen.Skipped == "" && seen.Err == nil && (path != v.request.Scope || !seen.Stat.IsFolder()) {
		v.report.Entries++
	}
	return seen.Skipped == "" && seen.Stat.IsFolder()
}

// compareEntry gives an error if the disk cannot be asked about a path.
func (v *verifier) compareEntry(path string, seen walker.Entry) (found []Difference, known tree.Entry, _ error) {
	v.writer.Lock()
	defer v.writer.Unlock()
	id, st := v.tree.Find(path), seen.Stat
	known = v.tree.Get(id)
	differs := func(kind, detail string) []Difference {
		return []Difference{{Kind: kind, Path: path, Detail: detail, known: known}}
	}
	switch gone := walker.Gone(seen.Err); {
	case seen.Skipped == "" && seen.Err != nil && (!gone || id != 0 && (v.isShare(id) || v.isOffline(id))):
		return nil, known, seen.Err
	case id == 0 && (gone || seen.Skipped != ""):
		return nil, known, nil
	case id == 0:
		return differs("missing", "it is on disk, but not in the index"), known, nil
	case gone || seen.Skipped != "":
		for below := range v.tree.Walk(id) {
			found = append(found, Difference{
				Kind: "stale", Path: v.tree.Path(tree.Root, below), Detail: "it is in the index, but " + cmp.Or(seen.Skipped, "not on disk"),
				known: v.tree.Get(below), ruledOut: !gone,
			})
		}
		return found, known, nil
	}
	if err := v.absence(id, path, st); err != nil {
		return nil, known, err
	}
	switch now := stamped(known, st); {
	case !sameObject(known, st):
		return differs("inode", "the name is another file's now"), known, nil
	case now.Size != known.Size:
		return differs("size", fmt.Sprintf("it has %d bytes, and %d in the index", now.Size, known.Size)), known, nil
	case known.Kind != query.Folder && (now.Modified != known.Modified || now.Changed != known.Changed):
		return differs("time", "it has changed since it was indexed"), known, nil
	}
	return nil, known, nil
}

func (v *verifier) compareContent(path string, doc uint32) []Difference {
	texts := v.texts.Reader()
	defer texts.Close()
	content, err := v.catalog.Content(doc)
	if err == nil {
		_, err = v.readText(texts, doc, func(catalog.Content) {}, func([]byte, bool) bool { return true })
	}
	if errors.Is(err, textstore.ErrLost) {
		return []Difference{{Kind: "text", Path: path, Detail: "its stored text is damaged", doc: doc}}
	}
	if err != nil {
		v.reporting.Lock()
		defer v.reporting.Unlock()
		v.err = err
		return nil
	}
	hasher := blake3.New()
	file, _, err := v.source.OpenContent(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(hasher, stoppable{v.ctx.Err, file})
	}
	switch {
	case err != nil:
		return []Difference{{Kind: "hash", Path: path, Detail: "it cannot be read (" + plainly(err) + ")", doc: doc}}
	case [32]byte(hasher.Sum(nil)) != content.Hash:
		return []Difference{{Kind: "hash", Path: path, Detail: "its content is not what was indexed", doc: doc}}
	}
	return nil
}

// dropFleeting leaves out the changes that were on their way to the index.
func (v *verifier) dropFleeting() {
	time.Sleep(2 * gatherTime)
	v.applyNews()
	v.report.Differences = slices.DeleteFunc(v.report.Differences, func(d Difference) bool {
		seen := v.source.Look(d.Path)
		if seen.FolderErr != nil {
			seen.Err = seen.FolderErr
		}
		found, known, _ := v.compareEntry(d.Path, seen.Entry)
		return known != d.known || len(found) == 0 && d.doc == 0 && !d.ruledOut
	})
}

func (v *verifier) repair() {
	p := &pass{Index: v.Index, cause: cause{lane: bulk}}
	var lost []uint32
	for _, d := range v.report.Differences {
		if d.Kind == "text" {
			lost = append(lost, d.doc)
		} else {
			p.locked(func() { p.look(walker.Change{Path: d.Path, Written: d.Kind == "hash"}) })
		}
	}
	v.requeue(lost)
	if len(v.report.Differences) > 0 {
		v.work.oweScan(v.request.Scope)
	}
}
