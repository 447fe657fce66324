package volumes

import (
	"context"
	"time"
)

// A volume is silent when a probe has had no answer for silentTicks, nor has any other call. As
// some come from the kernel's caches, it also is when the probe has had none for probeTicks.
// Counting ticks rather than time means that a stopped process takes nothing for silent.
const (
	tick        = 500 * time.Millisecond
	silentTicks = 8
	probeTicks  = 40
	// idleTicks pass between the probes of a volume that is not in use.
	idleTicks = 10
)

// health is what is known of whether one volume answers.
type health struct {
	mount
	// probe is closed when it is answered, and nil while there is none.
	probe chan struct{}
	// ticks counts from the start of the last probe, and quiet from the last answer after that.
	ticks, quiet int
	lastAnswers  uint64
}

// Monitor finds the volumes that do not answer, until ctx ends. It calls changed with the top of
// each, at every tick while it is silent, and once when that is over.
func (v *Volumes) Monitor(ctx context.Context, changed func(top string, silent bool)) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	known := map[*crew]*health{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		v.Refresh()
		current := map[*crew]*health{}
		for _, m := range *v.mounts.Load() {
			h := known[m.crew]
			if h == nil {
				h = &health{}
			}
			h.mount, current[m.crew] = m, h
			h.check(v.source.Ping, changed)
		}
		for c, h := range known {
			if current[c] == nil && c.isSilent() {
				changed(h.path, false) // it was unmounted, so its path can be asked about again
			}
		}
		known = current
	}
}

func (h *health) check(ping func(path string) error, changed func(top string, silent bool)) {
	answers := h.answers.Load()
	h.ticks, h.quiet = h.ticks+1, h.quiet+1
	if answers != h.lastAnswers {
		h.lastAnswers, h.quiet = answers, 0
	}
	select {
	case <-h.probe:
		h.probe = nil
	default:
	}
	isStalled := len(h.calls) > 0 && h.quiet > 0
	switch {
	case h.probe != nil && (h.isSilent() || h.quiet >= silentTicks || h.ticks >= probeTicks):
		// First the index learns of it, so that no work is given up without a trace.
		changed(h.path, true)
		h.uptime.Load().end(ErrSilent)
	case h.probe != nil:
	case h.isSilent():
		h.beginUptime()
		changed(h.path, false)
	case isStalled || h.isIndexed.Load() && !h.expires && h.ticks >= idleTicks:
		h.startProbe(ping)
	}
}

func (h *health) startProbe(ping func(path string) error) {
	probe, path := make(chan struct{}), h.path
	h.probe, h.ticks, h.quiet = probe, 0, 0
	go func() {
		_ = ping(path) // an error is an answer too
		close(probe)
	}()
}
