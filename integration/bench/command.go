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

func (b *bench) command(argv ...string) (output, error) {
	return execute(b.ctx, commandTimeout, argv...)
}

// lookup runs a search tool, for which exit code 1 means that nothing matched.
func (b *bench) lookup(argv ...string) (output, error) {
	out, err := b.command(argv...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return out, nil
	}
	return out, err
}

func (b *bench) commands(argvs ...[]string) error {
	for _, argv := range argvs {
		if _, err := b.command(argv...); err != nil {
			return err
		}
	}
	return nil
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
	seconds, err := timed(cmd.Run)
	if err != nil {
		err = fmt.Errorf("%s: %w: %.1000s", strings.Join(argv, " "), errors.Join(err, ctx.Err()), stderr.String())
	}
	return output{stdout.String(), seconds}, err
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func timed(work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// A trial does one contender's work once, and returns the seconds that count.
type trial func(run int) (float64, error)

// commandTrial is nil where the program is not installed.
func (b *bench) commandTrial(argv ...string) trial {
	if !installed(argv[0]) {
		return nil
	}
	return func(int) (float64, error) {
		out, err := b.command(argv...)
		return out.seconds, err
	}
}

// race returns the median of each trial, or 0 for a nil one. The trials take
// turns, so that a noisy moment costs all of them alike.
func (b *bench) race(runs int, gap time.Duration, trials ...trial) ([]float64, error) {
	samples := make([][]float64, len(trials))
	for run := range runs {
		if err := b.pause(gap); err != nil {
			return nil, err
		}
		for i, t := range trials {
			if t == nil {
				continue
			}
			seconds, err := t(run)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], seconds)
		}
	}
	medians := make([]float64, len(trials))
	for i := range samples {
		medians[i] = percentile(samples[i], 50)
	}
	return medians, nil
}

func (b *bench) pause(d time.Duration) error {
	select {
	case <-b.ctx.Done():
	case <-time.After(d):
	}
	return b.ctx.Err()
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
