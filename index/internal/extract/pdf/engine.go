package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/klippa-app/go-pdfium"
	pdfwazy "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

// engine is PDFium, compiled to machine code by wazy, whose code is faster than
// wazero's. Its pool is nil before Start.
var engine struct {
	sync.Mutex
	pool pdfium.Pool
}

// Start compiles the engine, which takes seconds unless cacheDir holds the result
// of an earlier call. Nothing opens a file after it. The cache is code that this
// process runs, so only its user may be able to write there; "" is no cache.
func Start(cacheDir string) (err error) {
	engine.Lock()
	defer engine.Unlock()
	if engine.pool != nil {
		return nil
	}
	// The compiler leaves far more garbage than reading most files makes.
	defer debug.FreeOSMemory()
	if cacheDir != "" {
		if engine.pool, err = compileCached(cacheDir); err == nil {
			return nil
		}
	}
	if engine.pool, err = compile(wazy.NewCompilationCache()); err != nil {
		return fmt.Errorf("starting the PDF engine: %w", err)
	}
	return nil
}

func started() pdfium.Pool {
	engine.Lock()
	defer engine.Unlock()
	return engine.pool
}

// compileCached replaces a cache that is damaged, which wazy only refuses.
func compileCached(dir string) (pdfium.Pool, error) {
	entries, _ := filepath.Glob(filepath.Join(dir, "wazy-*", "*"))
	for {
		cache, err := wazy.NewCompilationCacheWithDir(dir)
		if err != nil {
			return nil, err
		}
		pool, err := compile(cache)
		if err == nil || len(entries) == 0 {
			return pool, err
		}
		for _, entry := range entries {
			if err := os.Remove(entry); err != nil && !errors.Is(err, os.ErrNotExist) {
				return nil, err
			}
		}
		entries = nil
	}
}

func compile(cache wazy.CompilationCache) (pool pdfium.Pool, err error) {
	defer func() {
		if r := recover(); r != nil { // wazy trusts the lengths in its cache
			err = fmt.Errorf("%v", r)
		}
	}()
	ctx := api.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	return pdfwazy.Init(pdfwazy.Config{
		Context: api.WithMemoryAllocator(ctx, api.MemoryAllocatorFunc(reserve)),
		// A PDF that is attached to another is read while that one is open.
		MaxTotal: -1,
		FSConfig: wazy.NewFSConfig(), // the default mounts /
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazy.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
			WithDebugInfoEnabled(false).
			WithCompilationCache(cache),
	})
}
