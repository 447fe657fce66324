package main

import (
	"fmt"
	"runtime"
	"strings"
)

// A target bounds ours divided by the peer's figure, or with speedup the
// inverse. The zero target only reports.
type target struct {
	limit   float64
	speedup bool
	// floor is set where ours is no cost, and the limit is a lower one.
	floor bool
}

var noLess = target{limit: 1, floor: true}

func atMost(ratio float64) target      { return target{limit: ratio} }
func timesAsFast(ratio float64) target { return target{limit: ratio, speedup: true} }

// result is a line of the table. Both figures are costs, and theirs is 0 where
// the peer did not run.
type result struct {
	work         string
	unit         func(float64) string
	ours, theirs float64
	peer         string
	target       target
}

func (r result) ratio() float64 {
	if r.target.speedup {
		return r.theirs / r.ours
	}
	return r.ours / r.theirs
}

// margin is 1 on the target, and more where the target is beaten.
func (r result) margin() float64 {
	if r.target.speedup || r.target.floor {
		return r.ratio() / r.target.limit
	}
	return r.target.limit / r.ratio()
}

func (r result) ratioText() string {
	if r.target.speedup {
		return figure(r.ratio()) + "× as fast"
	}
	return figure(r.ratio()) + "×"
}

func (t target) String() string {
	switch {
	case t.limit == 0:
		return "–"
	case t.speedup || t.floor:
		return fmt.Sprintf("≥ %g×", t.limit)
	}
	return fmt.Sprintf("≤ %g×", t.limit)
}

func figure(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

func inSeconds(v float64) string {
	if v < 1 {
		return figure(v*1000) + " ms"
	}
	return figure(v) + " s"
}

func inBytes(v float64) string {
	if v < 1e5 {
		return figure(v) + " B"
	}
	return figure(v/1e6) + " MB"
}

func (b *bench) printHeader() {
	var kb float64
	_, _ = fmt.Sscan(procField("meminfo", "MemTotal"), &kb)
	kernel, _ := execute(b.ctx, commandTimeout, "uname", "-sr")
	disk, _ := execute(b.ctx, commandTimeout, "findmnt", "-nfo", "FSTYPE", "-T", b.work)
	fmt.Printf("%s, %d cores, %.0f GiB, %s, %s. Corpus %s, scale %g, medians of %d runs (first indexes: %d).\n\n",
		procField("cpuinfo", "model name"), runtime.NumCPU(), kb/(1<<20), strings.TrimSpace(kernel.text),
		strings.TrimSpace(disk.text), b.corpus, b.scale, b.runs, b.slowRuns)
	fmt.Println("| Work | dowsefs | Against | Ratio | Target | Result |\n|---|---|---|---|---|---|")
}

func (b *bench) report(r result) {
	against, ratio, verdict := "–", "–", "–"
	switch {
	case r.theirs > 0:
		against, ratio = r.peer+": "+r.unit(r.theirs), r.ratioText()
	case r.peer != "":
		against = r.peer + ": absent or left out"
	}
	if r.theirs > 0 && r.target.limit > 0 {
		b.results = append(b.results, r)
		verdict = "met"
		if r.margin() < 1 {
			verdict = "**missed**"
		}
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.unit(r.ours), against, ratio, r.target, verdict)
}
