package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Verification is that of package index.
type Verification struct {
	Scope           string
	Content, Repair bool
}

// Difference is that of package index, but with a Path from the top of the source.
type Difference struct {
	Kind, Path, Detail string
	// doc is set where the content differs.
	doc uint32
	// known is the entry that differed, and isRuledOut is set if a rule skips it or a folder above it.
	known      tree.Entry
	isRuledOut bool
}

// Verified is the outcome of [Reporter.Verify].
type Verified struct {
	Entries     int
	Differences []Difference
	Unlisted    []Problem
}

// LostTexts returns the documents whose stored text is damaged.
func (v Verified) LostTexts() (docs []uint32) {
	for _, d := range v.Differences {
		if d.Kind == "text" {
			docs = append(docs, d.doc)
		}
	}
	return docs
}

// verifier is one comparison with the disk.
type verifier struct {
	*Reporter
	Verification
	ctx  context.Context
	fail context.CancelCauseFunc

	mu      sync.Mutex
	outcome Verified
}

// Verify scans the source afresh. Work that is known and waits is no difference. A repair queues
// the work that mends each, but for lost text, which it leaves to the caller.
func (r *Reporter) Verify(ctx context.Context, request Verification) (Verified, error) {
	if err := r.Contents.CheckWords(); err != nil {
		return Verified{}, err
	}
	v := &verifier{Reporter: r, Verification: request}
	v.ctx, v.fail = context.WithCancelCause(ctx)
	defer v.fail(nil)
	v.awaitLooks()
	r.Volumes.Approach(ctx, v.Scope)
	v.walk()
	// A busy name may be caught amid another change at the second look too.
	for range 3 {
		if len(v.outcome.Differences) > 0 && !r.Schedule.Progress().Unattended {
			v.dropFleeting()
		}
	}
	if v.ctx.Err() != nil {
		return Verified{}, context.Cause(v.ctx)
	}
	slices.SortFunc(v.outcome.Differences, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	ofWords, err := v.verifyWords()
	if err == nil && v.Repair {
		v.repair()
	}
	v.outcome.Differences = append(v.outcome.Differences, ofWords...)
	return v.outcome, err
}

// awaitLooks lets the changes that are known reach the model.
func (v *verifier) awaitLooks() {
	v.Reconciler.TakeNews()
	looks := schedule.Scope{Kinds: []schedule.Kind{schedule.Look}, Path: v.Scope}
	_ = v.Schedule.Wait(v.ctx, v.Schedule.Mark(looks))
	scans := schedule.Scope{Kinds: []schedule.Kind{schedule.Scan}, Path: v.Scope, WritesOnly: true}
	_ = v.Schedule.Wait(v.ctx, v.Schedule.Mark(scans))
}

// walk lists a folder on a goroutine of its own while there are few, and otherwise itself.
func (v *verifier) walk() {
	const helpers = 7
	var group sync.WaitGroup
	busy := make(chan struct{}, helpers)
	var enter func(path string)
	enter = func(path string) {
		for _, folder := range v.visitFolder(path) {
			select {
			case busy <- struct{}{}:
				group.Go(func() {
					enter(folder)
					<-busy
				})
			default:
				enter(folder)
			}
		}
	}
	if isFolder := v.visit(v.Scope, v.look(v.ctx, v.Scope)); isFolder {
		enter(v.Scope)
	}
	group.Wait()
}

// visitFolder returns the folders in it.
func (v *verifier) visitFolder(path string) (folders []string) {
	if v.ctx.Err() != nil {
		return nil
	}
	l := v.Volumes.List(v.ctx, path, volumes.Hooks{})
	seen := map[string]walker.Entry{}
	if l.Err != nil && !walker.Gone(l.Err) {
		v.giveUpOn(path, l.Err)
	}
	if l.Err == nil {
		for _, name := range model.Read(v.Model, func(view *model.View) []string { return namesIn(view, path) }) {
			seen[name] = walker.Entry{Err: syscall.ENOENT}
		}
	}
	for _, e := range l.Entries {
		seen[e.Name] = e
	}
	for _, name := range l.Mountpoints {
		seen[name] = v.look(v.ctx, walker.Join(path, name))
	}
	for name, e := range seen {
		if isFolder := v.visit(walker.Join(path, name), e); isFolder {
			folders = append(folders, walker.Join(path, name))
		}
	}
	return folders
}

func namesIn(v *model.View, folder string) (names []string) {
	for id := range v.Children(v.Find(folder)) {
		names = append(names, string(v.Name(id)))
	}
	return names
}

func (v *verifier) giveUpOn(path string, err error) {
	path, _ = walker.Below(v.Scope, path)
	reason := "it could not be compared (" + volumes.Plainly(err) + ")"
	v.mu.Lock()
	defer v.mu.Unlock()
	v.outcome.Unlisted = append(v.outcome.Unlisted, Problem{Path: path, IsFolder: true, Reason: reason})
}

// visit compares one path, and reports whether it is a folder to go into.
func (v *verifier) visit(path string, seen walker.Entry) bool {
	found, known, err := v.compareEntry(path, seen)
	if err != nil {
		v.giveUpOn(path, err)
		return false
	}
	if len(found) == 0 && v.Content && known.Doc != 0 && known.Flags&(tree.Unread|tree.Failed) == 0 {
		if kind, detail := v.compareContent(path, known.Doc); kind != "" {
			found = []Difference{{Kind: kind, Path: path, Detail: detail, doc: known.Doc, known: known}}
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.outcome.Differences = append(v.outcome.Differences, found...)
	if seen.Skipped == "" && seen.Err == nil && (path != v.Scope || !seen.Stat.IsFolder()) {
		v.outcome.Entries++
	}
	return seen.Skipped == "" && seen.Stat.IsFolder()
}

// compareEntry gives an error if the disk cannot be asked about a path.
func (v *verifier) compareEntry(path string, seen walker.Entry) (found []Difference, known tree.Entry, err error) {
	if seen.Skipped == "" && seen.Err == nil {
		err = v.Reconciler.Absence(v.ctx, path, seen.Stat)
	}
	view := v.Model.View()
	defer view.Close()
	id, isGone := view.Find(path), walker.Gone(seen.Err)
	known = view.Get(id)
	switch {
	case err != nil:
	case seen.Skipped == "" && seen.Err != nil && (!isGone || view.IsShare(id) || view.IsOffline(id)):
		err = seen.Err
	case isGone || seen.Skipped != "":
		found = staleBelow(view, id, seen)
	case id == 0:
		found = []Difference{{Kind: "missing", Path: path, Detail: "it is on disk, but not in the index"}}
	default:
		if kind, detail := compareStat(known, seen.Stat); kind != "" {
			found = []Difference{{Kind: kind, Path: path, Detail: detail, known: known}}
		}
	}
	return found, known, err
}

func staleBelow(v *model.View, top tree.ID, seen walker.Entry) (found []Difference) {
	if top == 0 {
		return nil
	}
	detail := "it is in the index, but " + cmp.Or(seen.Skipped, "not on disk")
	for id := range v.Walk(top) {
		found = append(found, Difference{
			Kind: "stale", Path: v.PathOf(id), Detail: detail, known: v.Get(id), isRuledOut: !walker.Gone(seen.Err),
		})
	}
	return found
}

func compareStat(known tree.Entry, st walker.Stat) (kind, detail string) {
	now := model.Stamped(known, st)
	switch {
	// Where folders have no numbers, one that another mount has shown is the same.
	case now.Kind != known.Kind || st.Inode != 0 && !model.SameObject(known, st):
		return "inode", "the name is another file's now"
	case now.Size != known.Size:
		return "size", fmt.Sprintf("it has %d bytes, and %d in the index", now.Size, known.Size)
	case known.Kind != query.Folder && model.MayBeRewritten(known, st):
		return "time", "it has changed since it was indexed"
	}
	return "", ""
}

func (v *verifier) compareContent(path string, doc uint32) (kind, detail string) {
	texts := v.Contents.TextReader()
	defer texts.Close()
	content, err := v.Contents.Record(doc)
	if err == nil {
		err = texts.Check(doc)
	}
	if errors.Is(err, textstore.ErrLost) {
		return "text", "its stored text is damaged"
	}
	if err != nil {
		v.fail(err)
		return "", ""
	}
	hasher := blake3.New()
	file, _, err := v.Volumes.Open(v.ctx, path)
	if err == nil {
		_, err = io.Copy(hasher, file.Section(0, math.MaxInt64))
		_, _ = file.Close()
	}
	switch {
	case err != nil:
		return "hash", "it cannot be read (" + volumes.Plainly(err) + ")"
	case [32]byte(hasher.Sum(nil)) != content.Hash:
		return "hash", "its content is not what was indexed"
	}
	return "", ""
}

// dropFleeting leaves out the changes that were on their way to the index.
func (v *verifier) dropFleeting() {
	time.Sleep(2 * reconcile.GatherTime)
	v.awaitLooks()
	v.outcome.Differences = slices.DeleteFunc(v.outcome.Differences, func(d Difference) bool {
		found, known, _ := v.compareEntry(d.Path, v.look(v.ctx, d.Path))
		return known != d.known || len(found) == 0 && d.doc == 0 && !d.isRuledOut
	})
}

func (v *verifier) repair() {
	cause := v.Schedule.Cause(schedule.Backlog)
	for _, d := range v.outcome.Differences {
		if d.Kind != "text" {
			v.Reconciler.Look(v.ctx, walker.Change{Path: d.Path, Written: d.Kind == "hash"}, cause)
		}
	}
	if len(v.outcome.Differences) > 0 {
		v.Schedule.Scan(v.Scope, cause)
	}
}
