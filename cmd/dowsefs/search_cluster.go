package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
	"dowsefs/query"
)

// askCluster returns the answer of each source of every host.
func askCluster(engine index.Engine, request query.Request) ([]answer, error) {
	gaps := awaitOwnMounts(engine)
	hosted, err := searchUntilInterrupted(engine, request)
	if err != nil {
		return nil, err
	}
	if len(hosted) == 0 {
		return nil, fmt.Errorf("no host has an index on the cluster %s yet; "+
			"give --engine to dowsefs index or dowsefs mount", engine.URL)
	}
	answers := make([]answer, len(hosted))
	for i, h := range hosted {
		answers[i] = answer{name: hostedName(h), Result: h.Result, err: h.Err}
		for j := range h.Result.Hits {
			hit := &h.Result.Hits[j]
			hit.Host, hit.Path = h.Host, h.Host+":"+filepath.Join(h.Source, hit.Path)
		}
	}
	return append(answers, gaps...), nil
}

// searchUntilInterrupted puts off the end by a signal until the search has closed its scrolls on the
// cluster, where each holds on to memory for minutes.
func searchUntilInterrupted(engine index.Engine, request query.Request) (hosted []index.Hosted, err error) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		hosted, err = engine.Search(ctx, request)
	}()
	select {
	case <-done:
		return hosted, err
	case s := <-signals:
		signal.Stop(signals)
		cancel()
		<-done
		_ = syscall.Kill(os.Getpid(), s.(syscall.Signal))
		select {}
	}
}

func hostedName(h index.Hosted) string {
	if h.Host == "" {
		return h.Index
	}
	return h.Host + ":" + h.Source
}

// awaitOwnMounts gives this user's mounts a moment to send the cluster what was just
// written. It returns a gap for each that needs longer.
func awaitOwnMounts(engine index.Engine) (gaps []answer) {
	places, _ := home.List("") // who cannot list them has mounted none
	var group sync.WaitGroup
	var mu sync.Mutex
	ctx, cancel := context.WithTimeout(context.Background(), control.ShortWait)
	defer cancel()
	for _, place := range places {
		settings, _ := index.LoadSettings(place.Index)
		if settings.Engine.URL != engine.URL {
			continue
		}
		holder := home.HolderOf(place.Index)
		if holder == nil {
			continue
		}
		group.Go(func() {
			defer holder.Close()
			if err := awaitAllButOCR(ctx, holder.Client, settings); err != nil {
				mu.Lock()
				defer mu.Unlock()
				late := query.Result{Gaps: []string{"The latest changes have not reached the cluster yet."}}
				gaps = append(gaps, answer{name: place.Source, Result: late})
			}
		})
	}
	group.Wait()
	return gaps
}

func awaitAllButOCR(ctx context.Context, client *control.Client, settings index.Settings) (err error) {
	if settings.OCR.Languages == "" {
		_, err = control.Wait.Do(ctx, client, false)
	} else {
		_, err = control.WaitBeforeOCR.Do(ctx, client, control.Nothing{})
	}
	return err
}
