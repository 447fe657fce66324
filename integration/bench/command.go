package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const commandTimeout = 30 * time.Minute

// output is what a command printed, and how long its whole process took.
type output struct {
	text    string
	seconds float64
}

func (o output) split(separator rune) []string {
	return strings.FieldsFunc(o.text, func(r rune) bool { return r == separator })
}

func (b *bench) command(argv ...string) output { return must(execute(b.ctx, commandTimeout, argv...)) }

// lookup runs a search tool, for which exit code 1 means that nothing matched.
func (b *bench) lookup(argv ...string) output {
	out, err := execute(b.ctx, commandTimeout, argv...)
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited || exit.ExitCode() != 1 {
		check(err)
	}
	return out
}

func execute(ctx context.Context, timeout time.Duration, argv ...string) (output, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// A group of its own keeps Ctrl-C from cutting the clean-up short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	var err error
	seconds := timed(func() { err = cmd.Run() })
	if err != nil {
		err = fmt.Errorf("%s: %w: %.1000s", strings.Join(argv, " "), errors.Join(err, ctx.Err()), stderr.String())
	}
	return output{stdout.String(), seconds}, err
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func timed(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// A trial does one contender's work once, and returns the seconds that count.
type trial func(run int) float64

// commandTrial is nil where the program is not installed.
func (b *bench) commandTrial(argv ...string) trial {
	if !installed(argv[0]) {
		return nil
	}
	return func(int) float64 { return b.command(argv...).seconds }
}

// race returns the median of each trial, or 0 for a nil one. The trials take
// turns, so that a noisy moment costs all of them alike.
func (b *bench) race(runs int, gap time.Duration, trials ...trial) (medians []float64) {
	samples := make([][]float64, len(trials))
	for run := range runs {
		b.pause(gap)
		for i, t := range trials {
			if t != nil {
				samples[i] = append(samples[i], t(run))
			}
		}
	}
	for _, ofTrial := range samples {
		medians = append(medians, percentile(ofTrial, 50))
	}
	return medians
}

// pause fails the row if the benchmark has been interrupted.
func (b *bench) pause(d time.Duration) {
	select {
	case <-b.ctx.Done():
	case <-time.After(d):
	}
	check(b.ctx.Err())
}

// percentile interpolates, so that the median of two runs is their mean.
func percentile(samples []float64, p float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(samples))
	rank := p / 100 * float64(len(sorted)-1)
	low := int(rank)
	return sorted[low] + (rank-float64(low))*(sorted[min(low+1, len(sorted)-1)]-sorted[low])
}
