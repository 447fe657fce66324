package index

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dowsefs/index/internal/tree"
)

func (s *search) gap(reason string) {
	if !slices.Contains(s.gaps, reason) {
		s.gaps = append(s.gaps, reason)
	}
}

// awaitWrites waits for the writes that came before the search, never for a scan,
// and notes what is still missing.
func (s *search) awaitWrites(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.request.Patience)
	defer cancel()
	if err := s.awaitWords(ctx); err != nil {
		return err
	}
	w := &s.work
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.starved != "":
		s.gap("Indexing is held: " + w.starved + ".")
	case w.paused && (w.scans.starting || w.scans.finished < w.scans.owed || s.needsContent && w.backlog.counts[bulk] > 0):
		s.gap("Indexing is paused; dowsefs resume continues it.")
	case w.scans.finished < w.scans.owed && !w.scans.starting:
		s.gap("A scan for changes that were missed is still running.")
	}
	if !s.needsContent {
		return context.Cause(w.life)
	}
	ticket := w.backlog.lastTicket
	defer w.rouse(urgent)()
	err := w.await(ctx, func() bool { return w.backlog.served(ticket) || w.starved != "" })
	if s.needsHashes && err == nil {
		defer w.rouse(recheck)()
		_ = w.await(ctx, func() bool { return !w.backlog.hashesFor(ticket) || w.held() })
		if w.backlog.heavy > 0 {
			s.gap("Some large files are not hashed yet.")
		}
	}
	if sequence := w.outbox.lastSequence; err == nil && s.session != nil {
		err = w.await(ctx, func() bool {
			return w.outbox.urgentWeight <= freshWeight || w.outbox.acknowledged(sequence) || w.starved != "" || w.link.session != s.session
		})
	}
	if w.life.Err() != nil {
		return context.Cause(w.life)
	}
	s.fresh, s.lastDoc, s.lagging = w.outbox.fresh(), w.outbox.lastDoc, w.lagging()
	if err != nil || w.backlog.counts[bulk] > 0 || s.session != nil && (s.lacksWords || len(s.fresh) < len(w.outbox.unindexed)) {
		s.gap(s.backlogGap())
	}
	return nil
}

// awaitWords finds the text index, if the search needs it.
func (s *search) awaitWords(ctx context.Context) (err error) {
	s.mu.RLock()
	hasNoText := s.settings.Mode == Shallow && len(s.settings.Deepened) == 0
	s.mu.RUnlock()
	if len(s.terms) == 0 || hasNoText {
		return nil
	}
	var ready bool
	if s.session, ready, err = s.awaitSession(ctx); err != nil {
		return errNoWords(err)
	}
	if !ready {
		s.gap("What the cluster has is still being checked.")
	}
	return nil
}

// backlogGap needs the work's mutex. Only the owner is told numbers, which count
// everybody's files.
func (s *search) backlogGap() string {
	w := &s.work
	switch {
	case s.options.Passive:
		return "The content of some files is not indexed yet; run dowsefs index to finish."
	case !s.rights.Owner():
		return "The content of some files is not indexed yet."
	}
	left := fmt.Sprintf("The content of %d files is not indexed yet", max(w.pending(), 1))
	if _, eta := w.pace(); eta > 0 {
		left += fmt.Sprintf(" (%d%% done, about %s left)", 100*w.done()/(w.done()+w.pending()), eta.Round(time.Second))
	}
	return left + "."
}

// findScope also returns the places in the scope of which the index may be out of
// date. It needs the tree shared.
func (s *search) findScope() (scope tree.ID, doubts []Problem) {
	scope = s.tree.Find(s.request.Scope)
	if s.tree.Flags(tree.Root)&tree.Unread != 0 {
		s.gap(s.scanGap())
	} else if scope == 0 && s.scopeIsKnown {
		s.gap("This place is not in the index; dowsefs why tells the reason.")
	}
	if scope == 0 {
		return 0, nil
	}
	for id := range s.unlisted {
		doubt := Problem{IsFolder: true, Reason: "could not be listed; @problems.txt has the cause"}
		if s.tree.Flags(id)&tree.Offline != 0 {
			doubt.Reason = "is offline, so its hits are as it last was"
		}
		if s.tree.Holds(scope, id) {
			doubt.Path = s.tree.Path(scope, id)
		} else if !s.tree.Holds(id, scope) {
			continue
		}
		doubts = append(doubts, doubt)
	}
	for _, id := range s.lagging {
		if s.tree.Holds(scope, id) {
			doubts = append(doubts, Problem{Path: s.tree.Path(scope, id), Reason: "is large and keeps changing, so it is read at a slower pace"})
		}
	}
	slices.SortFunc(doubts, byPath)
	return scope, doubts
}

// reportDoubts asks the source for rights, so the tree must not be held.
func (s *search) reportDoubts(doubts []Problem) {
	const mostNamed = 5
	doubts = slices.DeleteFunc(doubts, func(d Problem) bool { return !s.mayOpen(d.Path, d.IsFolder) })
	for _, d := range doubts[:min(len(doubts), mostNamed)] {
		s.gap(fmt.Sprintf("%q %s.", "./"+d.Path, d.Reason))
	}
}

func (s *search) scanGap() string {
	switch folders, others := s.tree.Counts(); {
	case s.options.Passive:
		return "The last scan did not finish; run dowsefs index to complete it."
	case s.rights.Owner():
		return fmt.Sprintf("The start-up scan is still running; %d files and %d folders are known so far.", others, folders)
	}
	return "The start-up scan is still running."
}
