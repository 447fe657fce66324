package integration

import (
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"
)

func pictureOf(t *testing.T, width, height int) string {
	t.Helper()
	var encoded strings.Builder
	check(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, height))))
	return encoded.String()
}

func (f *fixture) wantThumbnail(name string, width, height int) string {
	f.t.Helper()
	path := f.records("search", f.in(name), "*")[0].Thumbnail
	if size, err := png.DecodeConfig(strings.NewReader(textAt(f.t, path))); err != nil || size.Width != width || size.Height != height {
		f.t.Errorf("the thumbnail of %s is %d by %d: %v", name, size.Width, size.Height, err)
	}
	wantMention(f.t, f.execute(f.command("gio", "info", "-a", "thumbnail::*", f.in(name))).stdout, "thumbnail::is-valid: TRUE")
	return path
}

func TestFileManagersFindTheThumbnailsOfDeepMode(t *testing.T) {
	t.Parallel()
	needPrograms(t, "gio")
	const odd = "d/a; é\xff #1 (copy)[&=+,!$'*:@~].png"
	wide := pictureOf(t, 1024, 512)
	f := mounted(t, files{"wide.png": wide, odd: wide, "small": pictureOf(t, 10, 20), "cut.png": wide[:60]}, "--mode", "deep")
	if f.wantThumbnail("wide.png", 256, 128) != f.wantThumbnail(odd, 256, 128) {
		t.Error("one content has two thumbnails")
	}
	f.wantThumbnail("small", 10, 20)
	if path := f.records("search", f.mnt, "cut")[0].Thumbnail; path != "" {
		t.Errorf("a picture that does not decode has the thumbnail %s", path)
	}
	wantList(t, f.problems(), "cut.png")
	files{"small": pictureOf(t, 30, 20)}.write(t, f.mnt)
	f.shell(`cd $MNT; mv wide.png moved.png; touch -d 2020-01-01 moved.png; rm -r d`)
	f.ok("wait", f.mnt)
	f.wantThumbnail("moved.png", 256, 128)
	f.wantThumbnail("small", 30, 20)
	if cached := names(t, filepath.Join(f.dir, "cache/thumbnails/large")); len(cached) != 2 {
		t.Errorf("the cache holds %q for two pictures", cached)
	}
	kept, _ := filepath.Glob(filepath.Join(f.status().Index, "thumbnails/*/*"))
	f.unmount()
	f.ok("index", "--mode", "content", f.source)
	for _, path := range kept {
		wantAbsent(t, path)
	}
}

func TestAVideoGetsAThumbnailWhereFFmpegIsInstalled(t *testing.T) {
	t.Parallel()
	needPrograms(t, "gio", "ffmpeg")
	f := newFixture(t, files{})
	f.shell(`ffmpeg -v error -f lavfi -i testsrc=duration=1:size=640x360:rate=2 -c:v mpeg4 source/short.mp4`)
	f.mount("--mode", "deep")
	f.wantThumbnail("short.mp4", 256, 144)
}
