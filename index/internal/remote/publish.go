// Package remote keeps a copy of this host's entries on a cluster, and searches those of all hosts
// there. It has no evaluator of its own.
package remote

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"time"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/monitor"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/search"
)

// Publisher is safe for concurrent use. What it has yet to send need not be durable, as each
// session starts by comparing all entries.
type Publisher struct {
	Life     *life.Life
	Folder   *folder.Folder
	Schedule *schedule.Schedule
	Model    *model.Model
	Contents *contents.Store

	mu        monitor.Monitor // guards the rest, and is taken after the model's and the contents'
	isStarted bool
	next      round
	// rejected says of some entries, by the id that users see, why the cluster would not take them.
	rejected map[uint64]string
}

// round is what is sent in one go.
type round struct {
	// touched is set for the paths with all that is below them.
	touched map[string]bool
	// claims end its tasks in the schedule. isAwaited cuts the pause before it short.
	claims    []func()
	isAwaited bool
}

// Start has the entries published from now on.
func (p *Publisher) Start() {
	p.mu.Change(func() { p.isStarted = true })
	p.Touch("", true)
	p.Contents.KeepLinked(func(session *contents.Session) error {
		defer p.Touch("", true)
		return p.publish(session)
	})
}

// Touch notes a change of the catalog.
func (p *Publisher) Touch(path string, below bool) {
	const most = 50_000
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &p.next
	switch {
	case r.touched == nil:
		r.touched = map[string]bool{path: below}
		p.claim()
	case len(r.touched) >= most:
		r.touched = map[string]bool{"": true}
	case !r.touched[""]:
		r.touched[path] = r.touched[path] || below
	}
}

func (p *Publisher) claim() {
	if len(p.next.claims) == 0 {
		p.next.claims = append(p.next.claims, p.Schedule.Claim(schedule.Publish))
	}
	p.mu.Broadcast()
}

// Rejections tells of the entries and the texts that the cluster would not take.
func (p *Publisher) Rejections() search.Rejections {
	return search.Rejections{Docs: p.Contents.Rejections(), Entries: p.rejectedEntries()}
}

func (p *Publisher) rejectedEntries() map[uint64]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.rejected)
}

// RetryRejected sends again what the cluster would not take.
func (p *Publisher) RetryRejected() {
	if len(p.rejectedEntries()) > 0 {
		p.Touch("", true)
	}
}

// flush returns when the cluster has the entries as they were at the call.
func (p *Publisher) flush(ctx context.Context) error {
	p.mu.Change(func() {
		if p.isStarted {
			p.next.isAwaited = true
			p.claim()
		}
	})
	return p.Schedule.Wait(ctx, p.Schedule.Mark(schedule.Scope{Kinds: []schedule.Kind{schedule.Publish}}))
}

// Flush returns when the cluster has all entries and texts that were known at the call. It gives
// up on one that has been failing for long, counted from since.
func (p *Publisher) Flush(ctx context.Context, since time.Time) error {
	ctx, cancel := p.Contents.UntilHopeless(ctx, since)
	defer cancel()
	// The first round shows whether the index is still there, and the last brings the record.
	for last := (*contents.Session)(nil); ; {
		if err := p.flush(ctx); err != nil {
			return err
		}
		session, failure := p.Contents.Session()
		if session != nil && session == last || failure != nil && !p.isStarted {
			return failure
		}
		if err := p.Contents.Flush(ctx); err != nil {
			return err
		}
		last = session
	}
}

// publish keeps the entries and the record on the cluster current, until that fails.
func (p *Publisher) publish(session *contents.Session) error {
	const shortestPause, heartbeat = time.Second, 5 * time.Second
	var record cluster.Record
	var checked time.Time
	for pause := time.Duration(0); session.Err() == nil; {
		p.mu.Lock()
		p.mu.AwaitFor(session, pause, func() bool { return p.next.isAwaited })
		p.mu.AwaitFor(session, shortestPause, func() bool { return len(p.next.claims) > 0 })
		r := p.next
		p.next = round{}
		p.mu.Unlock()

		began := time.Now()
		hasNews := len(r.claims) > 0 || p.isBehind() != record.Behind
		var err error
		if hasNews || began.Sub(checked) >= heartbeat {
			checked, err = began, checkRecord(session, record)
		}
		pause = 0
		if hasNews && err == nil {
			record, err = p.send(session, r.touched, record)
			pause = max(shortestPause, 3*time.Since(began))
		}
		if err != nil {
			p.mu.Change(func() { p.next.claims = append(p.next.claims, r.claims...) })
			return err
		}
		for _, done := range r.claims {
			done()
		}
	}
	return nil
}

// checkRecord notices an index that was emptied, put back from a snapshot, or written by a clone.
func checkRecord(session *contents.Session, written cluster.Record) error {
	if written.Updated.IsZero() {
		return nil
	}
	record, err := session.Cluster.Record(session)
	if err == nil && record.Updated.After(written.Updated) {
		// A clone of the running machine has the same lease, and has given the same numbers to
		// other texts. So the index is of no use to either, and both fill one anew.
		return cmp.Or(session.Cluster.Withdraw(session), cluster.ErrTaken)
	}
	if errors.Is(err, cluster.ErrUnfilled) || err == nil && !record.Updated.Equal(written.Updated) {
		return errors.New("its index was changed by somebody else")
	}
	return err
}

// send returns the record that it has left on the cluster.
func (p *Publisher) send(s *contents.Session, touched map[string]bool, record cluster.Record) (cluster.Record, error) {
	// Should this host go down halfway, the others are to know.
	if len(touched) > 0 && !record.Behind {
		record = p.record()
		record.Behind = true
		if err := s.Cluster.SetRecord(s, record); err != nil {
			return record, err
		}
	}
	if err := p.sendEntries(s, touched); err != nil {
		return record, err
	}
	record = p.record()
	return record, s.Cluster.SetRecord(s, record)
}

func (p *Publisher) sendEntries(session *contents.Session, touched map[string]bool) error {
	writer, owners := session.Cluster.NewEntryWriter(session), map[uint32][]string{}
	rejected := map[uint64]string{}
	if !touched[""] {
		maps.Copy(rejected, p.rejectedEntries())
	}
	put := func(e outgoing) error {
		delete(rejected, e.ID)
		if owners[e.owner] == nil {
			owners[e.owner] = search.UserNames(session, e.owner)
		}
		e.Owners = owners[e.owner]
		content, err := p.Contents.Record(e.Doc)
		if content.Doc != 0 && e.isHashed {
			e.Hash = hex.EncodeToString(content.Hash[:])
		}
		e.Sections, e.HasParts = content.Sections, content.HasParts
		if content.TextSize == 0 {
			e.Doc = 0
		}
		return errors.Join(p.Life.Fail(err), writer.Put(e.Entry))
	}
	if err := p.compare(session, session.Cluster, touched, put, writer.Delete); err != nil {
		return err
	}
	more, err := writer.Finish()
	if err == nil {
		maps.Copy(rejected, more)
		p.mu.Change(func() { p.rejected = rejected })
	}
	return err
}

func (p *Publisher) isBehind() bool {
	unindexed := p.Contents.Unindexed()
	lacksText := !unindexed.Fresh.IsEmpty() || !unindexed.Missing.IsEmpty()
	p.mu.Lock()
	defer p.mu.Unlock()
	progress := p.Schedule.Progress()
	return lacksText || len(p.next.touched) > 0 || progress.Behind || progress.OCR.PagesLeft > 0
}

func (p *Publisher) record() cluster.Record {
	host, _ := os.Hostname() // it is never missing on Linux
	source, _ := folder.SourceOf(p.Folder.Dir())
	r := cluster.Record{Host: host, Path: []byte(source), Updated: time.Now().UTC(), Behind: p.isBehind(), Format: folder.Format}
	rejections := p.Rejections()
	v := p.Model.View()
	defer v.Close()
	_, r.Files = v.Counts()
	r.Languages = v.Settings().Languages
	r.NamesOnly, r.Unlisted = v.Settings().Mode == folder.Shallow, !rejections.IsEmpty() || len(v.Unlisted()) > 0
	return r
}
