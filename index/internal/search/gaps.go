package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bits-and-blooms/bitset"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

func (s *search) gap(reason string) {
	if !slices.Contains(s.gaps, reason) {
		s.gaps = append(s.gaps, reason)
	}
}

// checkMode refuses a query that only content could answer, where there is none.
func (s *search) checkMode() error {
	v := s.Model.View()
	defer v.Close()
	isDeeperBelow := slices.ContainsFunc(v.Settings().Deepened, func(d folder.Deepened) bool {
		_, inside := walker.Below(s.request.Scope, string(d.Path))
		return inside && v.Find(string(d.Path)) != 0
	})
	switch {
	case v.Settings().ModeAt(s.request.Scope) != folder.Shallow || s.Query.NeedsContent == nil:
	case !isDeeperBelow:
		return s.Query.NeedsContent
	default:
		s.gap("Content is indexed in only some of the folders here; dowsefs promote adds the rest.")
	}
	return nil
}

// awaitWrites waits for the writes in the scope that came before the search, never for a backlog,
// and notes what is still missing.
func (s *search) awaitWrites() error {
	ctx, cancel := context.WithTimeout(s.ctx, s.request.Patience)
	defer cancel()
	if err := s.awaitWords(ctx); err != nil {
		return err
	}
	scope := schedule.Scope{
		Kinds: []schedule.Kind{schedule.Look, schedule.Scan},
		Path:  s.request.Scope, WritesOnly: true, Patience: s.request.Patience,
	}
	if s.needsContent {
		scope.Kinds = append(scope.Kinds, schedule.Read)
	}
	if s.needsHashes {
		scope.Kinds = append(scope.Kinds, schedule.Hash)
	}
	if s.duplicates != nil {
		scope.Path = "" // a twin may be anywhere
	}
	mark := s.Schedule.Mark(scope)
	_ = s.Schedule.Wait(ctx, mark) // what it gives up on is pending
	s.awaitRechecks(ctx)
	s.pending = s.Schedule.Pending(mark)
	return context.Cause(s.ctx)
}

// awaitWords finds the text index, if the search needs it.
func (s *search) awaitWords(ctx context.Context) error {
	if len(s.Terms) == 0 || !model.Read(s.Model, (*model.View).Settings).Reaches(folder.Content) {
		return nil
	}
	session, isReady, err := s.Contents.AwaitSession(ctx)
	if err != nil {
		return errNoWords(err)
	}
	if !isReady {
		s.gap("What the cluster has is still being checked.")
	}
	s.session = session
	return nil
}

// doubt is a place in the scope of which the index may be out of date. Only those who may open it
// are told.
type doubt struct {
	path     string
	isFolder bool
	reason   string
}

// noteGaps tells of the work that the scope still waits for, and returns the doubts in it.
func (v *view) noteGaps() []doubt {
	s, progress := v.search, v.search.Schedule.Progress()
	isStarting := v.IsStarting() && (s.pending.Names || progress.Unattended)
	isUnread := s.needsContent && v.concerns(s.pending.Unread)
	switch {
	case progress.LackOfRoom != "":
		s.gap("Indexing is held: " + progress.LackOfRoom + ".")
	case progress.Paused && (s.pending.Names || isUnread):
		s.gap("Indexing is paused; dowsefs resume continues it.")
	case s.pending.Names && !isStarting:
		s.gap("A scan for changes that were missed is still running.")
	}
	if s.needsHashes && v.concerns(s.pending.Unhashed) {
		s.gap("Some large files are not hashed yet.")
	}
	switch lacksWords := v.lacksWords(); {
	case lacksWords && s.unindexed.IsUpgrading && progress.Unattended:
		s.gap("The index is that of an earlier release, and lacks some words, fields and parts; run dowsefs index to upgrade it.")
	case lacksWords && s.unindexed.IsUpgrading:
		s.gap("The index is being upgraded from an earlier release, and still lacks some words, fields and parts.")
	case lacksWords || isUnread:
		s.gap(s.backlogGap(progress))
	}
	if progress.Unattended {
		s.reportAge()
	}
	s.unreadScans = v.unreadScans()
	if isStarting {
		s.gap(v.scanGap(progress))
	} else if v.scope == 0 && s.isScopeVisible {
		s.gap("This place is not in the index; dowsefs why tells the reason.")
	}
	if v.scope == 0 {
		return nil
	}
	return v.doubts()
}

// reportAge is for an index that nothing keeps current.
func (s *search) reportAge() {
	current, err := s.Folder.LastCurrent()
	if err == nil && time.Since(current) >= humanize.Day {
		age := english.Plural(int(time.Since(current)/humanize.Day), "day", "")
		s.gap("The index is not mounted, and is " + age + " old; dowsefs index brings it up to date.")
	}
}

// concerns reports whether the result depends on any of some files.
func (v *view) concerns(files *bitset.BitSet) bool {
	if v.search.duplicates != nil {
		return files.Any()
	}
	return files.IntersectionCardinality(v.within) > 0
}

func (v *view) lacksWords() (lacks bool) {
	missing := v.search.unindexed.Missing
	if missing == nil || missing.IsEmpty() {
		return false
	}
	hasSome := func(lowest, highest uint32) bool {
		return !lacks && missing.IntersectsWithInterval(uint64(lowest), uint64(highest)+1)
	}
	v.EachDoc(v.within, hasSome, func(_ tree.ID, doc uint32) { lacks = lacks || missing.Contains(doc) })
	return lacks
}

// backlogGap tells numbers only to the owner, since they count everybody's files.
func (s *search) backlogGap(progress schedule.Progress) string {
	switch {
	case progress.Unattended:
		return "The content of some files is not indexed yet; run dowsefs index to finish."
	case !s.rights.Owner():
		return "The content of some files is not indexed yet."
	}
	gap := "The content of " + english.Plural(max(progress.Pending, 1), "file", "") + " is not indexed yet"
	if _, left := progress.Pace(); left > 0 {
		percent := 100 * progress.Done / (progress.Done + progress.Pending)
		gap += fmt.Sprintf(" (%d%% done, about %s left)", percent, left.Round(time.Second))
	}
	return gap + "."
}

// mostScansAsked bounds the rights that a guest's search asks for, only to say that scans wait.
const mostScansAsked = 512

// unreadScans returns the paths of some of the files in the scope that wait for OCR.
func (v *view) unreadScans() (paths []string) {
	if len(v.search.Terms) == 0 || v.OCRLanguages() == "" {
		return nil
	}
	for i := range v.AwaitingOCR(v.within).EachSet() {
		paths = append(paths, v.Path(v.scope, tree.ID(i)))
		if v.search.rights.Owner() || len(paths) == mostScansAsked {
			break
		}
	}
	return paths
}

// reportUnreadScans tells a guest only of those that they may open, unless there are too many to ask.
func (s *search) reportUnreadScans() {
	const atOnce = 16
	isTold := len(s.unreadScans) == mostScansAsked || s.rights.Owner() && len(s.unreadScans) > 0
	for some := range slices.Chunk(s.unreadScans, atOnce) {
		isTold = isTold || len(volumes.Permitted(s.ctx, s.rights, some, func(path string) volumes.Place { return s.place(path, false) })) > 0
	}
	if isTold {
		s.gap(ocrGap(s.Schedule.Progress()))
	}
}

func ocrGap(progress schedule.Progress) string {
	const gap = "Some scans here are still to be read by OCR"
	switch {
	case progress.Unattended:
		return gap + "; run dowsefs index to finish."
	case progress.Paused || progress.OCR.Obstacle() != "":
		return gap + ", which waits; dowsefs status tells why."
	}
	return gap + "."
}

func (v *view) scanGap(progress schedule.Progress) string {
	folders, others := v.Counts()
	switch {
	case progress.Unattended:
		return "The last scan did not finish; run dowsefs index to complete it."
	case v.search.rights.Owner():
		const gap = "The start-up scan is still running; %s and %s are known so far."
		return fmt.Sprintf(gap, english.Plural(others, "file", ""), english.Plural(folders, "folder", ""))
	}
	return "The start-up scan is still running."
}

func (v *view) doubts() (doubts []doubt) {
	for _, id := range v.Unlisted() {
		d := doubt{isFolder: true, reason: "could not be listed; @problems.txt has the cause"}
		if v.Flags(id)&tree.Offline != 0 {
			d.reason = "is offline, so its hits are as it last was"
		}
		if v.Holds(v.scope, id) {
			d.path = v.Path(v.scope, id)
		} else if !v.Holds(id, v.scope) {
			continue
		}
		doubts = append(doubts, d)
	}
	for _, id := range v.search.pending.Lagging {
		if v.search.needsContent && v.within.Test(uint(id)) {
			const reason = "is large and keeps changing, so it is read at a slower pace"
			doubts = append(doubts, doubt{path: v.Path(v.scope, id), reason: reason})
		}
	}
	slices.SortFunc(doubts, func(a, b doubt) int { return strings.Compare(a.path, b.path) })
	return doubts
}

// reportDoubts asks the source for rights, so no view must be held.
func (s *search) reportDoubts(doubts []doubt) {
	const mostNamed = 5
	placeOf := func(d doubt) volumes.Place { return s.place(d.path, d.isFolder) }
	doubts = volumes.Permitted(s.ctx, s.rights, doubts, placeOf)
	for _, d := range doubts[:min(len(doubts), mostNamed)] {
		s.gap(fmt.Sprintf("%q %s.", "./"+d.path, d.reason))
	}
	if !s.rights.Owner() || len(doubts) == 0 {
		s.reportSilence(s.rights)
	}
}

func (s *search) reportSilence(rights *volumes.Rights) {
	switch {
	case !rights.IsInDoubt(s.ctx):
	case rights.Owner():
		s.gap("A share here does not answer, so its hits are as it last was.")
	default:
		s.gap("A share here does not answer, so your rights on it are not known, and its hits are left out.")
	}
}

func (s *search) reportLostText() {
	if len(s.lost) == 0 {
		return
	}
	remedy := "they are being read again"
	if s.Schedule.Progress().Unattended {
		remedy = "run dowsefs verify --content --repair"
	}
	s.gap("The stored text of some files was damaged or replaced; " + remedy + ".")
	s.Schedule.Repair(s.lost)
}
