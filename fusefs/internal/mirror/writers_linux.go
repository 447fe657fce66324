package mirror

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollTime = time.Second
	// writebackTime is a little more than the kernel lets a page stay dirty. Stores
	// to a page that is dirty already do not move a file's times.
	writebackTime = 36 * time.Second
)

// writers watches the files that stay open for writing, such as logs, databases
// and mappings, whose writes the mount may never see.
type writers struct {
	mu     sync.Mutex
	timers map[*handle]*time.Timer
}

func (w *writers) add(m *Mirror, h *handle) {
	var seen unix.Statx_t
	var moved time.Time
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timers == nil {
		w.timers = map[*handle]*time.Timer{}
	}
	w.timers[h] = time.AfterFunc(pollTime, func() {
		if !w.borrow(h) {
			return
		}
		defer h.borrowers.Done()
		st, err := statAt(h.fd, "")
		switch {
		case err == nil && (st.Size != seen.Size || st.Mtime != seen.Mtime || st.Ctime != seen.Ctime):
			seen, moved = st.Statx_t, time.Now()
			m.dropWritersAttributes(h.node)
			m.changed(h.node, true)
		case !moved.IsZero() && time.Since(moved) > writebackTime:
			moved = time.Time{}
			m.changed(h.node, true)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if timer := w.timers[h]; timer != nil {
			timer.Reset(pollTime)
		}
	})
}

func (w *writers) borrow(h *handle) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timers[h] == nil {
		return false
	}
	h.borrowers.Add(1)
	return true
}

func (w *writers) remove(h *handle) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timers[h].Stop()
	delete(w.timers, h)
}

func (w *writers) any() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.timers) > 0
}
