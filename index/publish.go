package index

import (
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"time"

	"dowsefs/index/internal/fulltext/cluster"
)

// publishing is what the cluster's copy of the entries is yet to be told, under the
// work's mutex. It need not be durable, as each session starts by comparing them all.
type publishing struct {
	// touched is set for the paths with all that is below them.
	touched map[string]bool
	// busy is set during a round.
	busy bool
	// asked and done count the wishes for a round.
	asked, done uint64
}

// touch notes a change of the catalog.
func (w *work) touch(path string, below bool) {
	const most = 50_000
	p := &w.publishing
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(p.touched) == 0 {
		w.changed.Broadcast()
	}
	switch {
	case p.touched[""]:
	case len(p.touched) >= most:
		p.touched = map[string]bool{"": true}
	case p.touched == nil:
		p.touched = map[string]bool{path: below}
	default:
		p.touched[path] = p.touched[path] || below
	}
}

// awaitPublished returns when the cluster has the entries as they were at the call.
func (w *work) awaitPublished(ctx context.Context) error {
	p := &w.publishing
	w.mu.Lock()
	defer w.mu.Unlock()
	p.asked++
	w.changed.Broadcast()
	asked := p.asked
	return w.await(ctx, func() bool { return p.done >= asked })
}

// isBehind needs the mutex.
func (w *work) isBehind() bool {
	return w.scans.starting || w.scans.finished < w.scans.owed || w.backlog.counts[bulk]+w.backlog.counts[urgent] > 0 ||
		len(w.outbox.unindexed) > 0 || len(w.publishing.touched) > 0
}

// publishLoop keeps the entries and the record on the cluster current, until that fails.
func (ix *Index) publishLoop(s *session) error {
	const shortestPause, heartbeat = time.Second, 5 * time.Second
	w, p := &ix.work, &ix.work.publishing
	var record cluster.Record
	awaitFor := func(longest time.Duration, done func() bool) bool {
		ctx, cancel := context.WithTimeout(s.ctx, longest)
		defer cancel()
		return w.await(ctx, func() bool { return p.asked > p.done || done() }) == nil
	}
	for pause := time.Duration(0); s.ctx.Err() == nil; {
		w.mu.Lock()
		awaitFor(pause, func() bool { return false })
		hasNews := awaitFor(heartbeat, func() bool { return len(p.touched) > 0 || w.isBehind() != record.Behind })
		touched, asked := p.touched, p.asked
		p.touched, p.busy = nil, hasNews
		w.mu.Unlock()

		began := time.Now()
		if err := checkRecord(s, record); err != nil {
			return err
		}
		if pause = 0; hasNews {
			if err := ix.publishRound(s, touched, &record); err != nil {
				return err
			}
			w.update(func() { p.done, p.busy = asked, false })
			pause = max(shortestPause, 3*time.Since(began))
		}
	}
	return nil
}

// markBehind warns other hosts off an index that is yet to be compared, as one from a
// snapshot claims to be whole. Being a write, it also keeps a cluster that only answers
// reads from passing for one that is back.
func markBehind(s *session) error {
	record, err := s.cluster.Record(s.ctx)
	if errors.Is(err, cluster.ErrUnfilled) {
		return nil
	} else if err != nil {
		return err
	}
	record.Behind = true
	return s.cluster.SetRecord(s.ctx, record)
}

// checkRecord notices an index that was emptied, or put back from a snapshot.
func checkRecord(s *session, written cluster.Record) error {
	if written.Updated.IsZero() {
		return nil
	}
	record, err := s.cluster.Record(s.ctx)
	if errors.Is(err, cluster.ErrUnfilled) || err == nil && !record.Updated.Equal(written.Updated) {
		return errors.New("its index was changed by somebody else")
	}
	return err
}

func (ix *Index) publishRound(s *session, touched map[string]bool, record *cluster.Record) error {
	// Should this host go down halfway, the others are to know.
	if len(touched) > 0 && !record.Behind {
		*record = ix.record()
		record.Behind = true
		if err := s.cluster.SetRecord(s.ctx, *record); err != nil {
			return err
		}
	}
	writer, owners, sent := s.cluster.NewEntryWriter(s.ctx), map[uint32][]string{}, map[uint64]bool{}
	ix.mu.RLock()
	stillRejected := maps.Clone(ix.rejectedEntries)
	ix.mu.RUnlock()
	err := ix.compareEntries(s, touched, func(e outgoing) error {
		if owners[e.owner] == nil {
			owners[e.owner] = userNames(s.ctx, e.owner)
		}
		if stillRejected[e.ID] != "" {
			sent[e.ID] = true
		}
		content, err := ix.catalog.Content(e.Doc)
		if e.Owners = owners[e.owner]; content.Doc != 0 && e.hashed {
			e.Hash = hex.EncodeToString(content.Hash[:])
		}
		if content.TextSize == 0 {
			e.Doc = 0
		}
		return errors.Join(ix.fault(err), writer.Put(e.Entry))
	}, writer.Delete)
	if err != nil {
		return err
	}
	rejected, err := writer.Finish()
	if err != nil {
		return err
	}
	if maps.DeleteFunc(stillRejected, func(id uint64, _ string) bool { return sent[id] || touched[""] }); rejected == nil {
		rejected = stillRejected
	}
	maps.Copy(rejected, stillRejected)
	ix.mu.Lock()
	ix.rejectedEntries = rejected
	ix.mu.Unlock()
	*record = ix.record()
	return s.cluster.SetRecord(s.ctx, *record)
}

func (ix *Index) record() cluster.Record {
	r := cluster.Record{Updated: time.Now().UTC()}
	r.Host, _ = os.Hostname() // it is never missing on Linux
	source, _ := SourceOf(ix.dir)
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	_, r.Files = ix.tree.Counts()
	r.Path, r.NamesOnly = []byte(source), ix.settings.Mode == Shallow
	r.Unlisted = len(ix.unlisted)+len(ix.rejectedEntries)+len(ix.rejectedDocs) > 0
	ix.work.mu.Lock()
	defer ix.work.mu.Unlock()
	r.Behind = ix.work.isBehind()
	return r
}
