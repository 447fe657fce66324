package freedesktop

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"testing"
	"time"
)

func TestAThumbnailThatIsCutShortIsMadeAgain(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const path = "/pictures/a.png"
	cache, modified := Cache(t.TempDir()), time.Unix(1, 0)
	var picture bytes.Buffer
	must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))))
	must(cache.Put(path, modified, picture.Bytes()))
	whole, err := os.ReadFile(cache.file(KeyOf(path)))
	must(err)
	for size := len(whole); size >= 0; size-- {
		must(os.Truncate(cache.file(KeyOf(path)), int64(size)))
		if got := cache.Has(path, modified); got != (size == len(whole)) {
			t.Errorf("with %d of %d bytes, it counts: %t", size, len(whole), got)
		}
	}
}
