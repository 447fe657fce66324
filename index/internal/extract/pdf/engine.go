package pdf

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// engine is PDFium, compiled to machine code by wazero. Its pool is nil before Start.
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
		engine.pool, err = compileCached(cacheDir)
		if err == nil {
			return nil
		}
	}
	engine.pool, err = compile(wazero.NewCompilationCache())
	if err != nil {
		return fmt.Errorf("starting the PDF engine: %w", err)
	}
	return nil
}

func started() pdfium.Pool {
	engine.Lock()
	defer engine.Unlock()
	return engine.pool
}

// TidyCache removes what wazy, the runtime of earlier releases, compiled. Nothing reads that.
func TidyCache(dir string) { removeAll(dir, cached(dir, "wazy-*")) }

// cached returns the names in a cache that match a pattern.
func cached(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
	return names
}

func removeAll(dir string, names []string) {
	for _, name := range names {
		_ = os.RemoveAll(filepath.Join(dir, name)) // what stays costs only room or time
	}
}

// compileCached replaces a cache that is damaged, which wazero only refuses.
func compileCached(dir string) (pdfium.Pool, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	turn, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	// The parsers start together, and all but the first find the engine compiled. Without locks, each compiles it.
	_ = unix.Flock(int(turn.Fd()), unix.LOCK_EX)
	entries := cached(dir, "wazero-*/*")
	pool, err := compile(cache)
	if err == nil || len(entries) == 0 {
		return pool, err
	}
	removeAll(dir, entries)
	return compile(cache)
}

func compile(cache wazero.CompilationCache) (pool pdfium.Pool, err error) {
	defer func() {
		if r := recover(); r != nil { // wazero trusts the lengths in its cache
			err = fmt.Errorf("%v", r)
		}
	}()
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	return webassembly.Init(webassembly.Config{
		Context: experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(reserve)),
		// A PDF that is attached to another is read while that one is open.
		MaxTotal: -1,
		FSConfig: wazero.NewFSConfig(), // the default mounts /
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithDebugInfoEnabled(false).
			WithCompilationCache(cache),
	})
}
