package index

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"dowsefs/walker"
)

// indexCorpus indexes all of the tree that DOWSEFS_CORPUS names, and returns the
// number of its entries. It calls atRest before it closes the index.
func indexCorpus(b *testing.B, mode Mode, options Options, atRest func(*Index)) (entries float64) {
	b.Helper()
	source, err := os.Open(os.Getenv("DOWSEFS_CORPUS"))
	if err != nil {
		b.Skip("DOWSEFS_CORPUS names no folder")
	}
	defer source.Close()
	dir := b.TempDir()
	if err := (Settings{Mode: mode}).Save(dir); err != nil {
		b.Fatal(err)
	}
	ix, err := Open(dir, walker.NewSource(source, walker.Own{}), options)
	if err != nil {
		b.Fatal(err)
	}
	err = ix.Wait(b.Context())
	atRest(ix)
	v := ix.model.View()
	folders, others := v.Counts()
	v.Close()
	if err = errors.Join(err, ix.Close()); err != nil {
		b.Fatal(err)
	}
	return float64(folders + others)
}

// BenchmarkFirstIndex is for profiling.
func BenchmarkFirstIndex(b *testing.B) {
	for b.Loop() {
		indexCorpus(b, Content, Options{}, func(*Index) {})
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkEphemeral(b *testing.B) {
	var entries, heap float64
	for b.Loop() {
		before := heapInUse()
		entries = indexCorpus(b, Shallow, Options{Ephemeral: &Settings{Mode: Shallow}}, func(ix *Index) {
			b.StopTimer()
			defer b.StartTimer()
			ix.model.Compact()
			heap = heapInUse() - before
		})
	}
	b.ReportMetric(heap/entries, "heap-B/entry")
	b.ReportMetric(entries*float64(b.N)/b.Elapsed().Seconds(), "entries/s")
}

// BenchmarkSearchBesidePictures reports how much slower a word search is for JPEGs without text.
func BenchmarkSearchBesidePictures(b *testing.B) {
	note := map[string]string{"note": "a grey heron stands"}
	alone, beside := newBench(b, note), newBench(b, note)
	beside.addPictures(20_000)
	spent := map[*bench]time.Duration{}
	for b.Loop() {
		for _, index := range []*bench{alone, beside} {
			began := time.Now()
			index.expect("heron", "note")
			spent[index] += time.Since(began)
		}
	}
	b.ReportMetric(float64(spent[beside])/float64(spent[alone]), "x-alone")
}
