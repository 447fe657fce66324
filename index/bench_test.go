package index

import (
	"os"
	"testing"

	"dowsefs/walker"
)

// BenchmarkFirstIndex is for profiling. DOWSEFS_CORPUS names the tree to index.
func BenchmarkFirstIndex(b *testing.B) {
	source, err := os.Open(os.Getenv("DOWSEFS_CORPUS"))
	if err != nil {
		b.Skip("DOWSEFS_CORPUS names no folder")
	}
	defer source.Close()
	for b.Loop() {
		ix, err := Open(b.TempDir(), walker.NewSource(source, walker.Own{}), Options{})
		if err == nil {
			err = ix.Wait(b.Context())
		}
		if err == nil {
			err = ix.Close()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
