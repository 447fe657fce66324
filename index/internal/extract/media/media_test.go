package media_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/media"
	"dowsefs/query"
)

// frame is a frame of ID3v2.3 or 2.4, of less than 128 bytes.
func frame(name string, flags byte, body string) string {
	return name + string([]byte{0, 0, 0, byte(len(body)), 0, flags}) + body
}

func id3(version byte, frames string) []byte {
	return append([]byte{'I', 'D', '3', version, 0, 0, 0, 0, byte(len(frames) >> 7), byte(len(frames) & 127)}, frames...)
}

var silence = append([]byte("\xff\xfb\x90\x00"), make([]byte, 400)...)

func deflate(content []byte) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

func TestAudioTags(t *testing.T) {
	for _, ext := range []string{"mp3", "flac", "ogg", "opus", "m4a", "wav"} {
		extracttest.ReadFixture(t, "song."+ext).Has("Søndag Morning", "Хор", "Low Tide", "Ambient", "1987", "second take").
			Lacks("encoder", "libopus", "title").Reports("")
	}
}

func TestTitleArtistAndDateAreFields(t *testing.T) {
	for _, ext := range []string{"mp3", "flac", "ogg", "opus", "m4a", "wav"} {
		extracttest.ReadFixture(t, "song."+ext).HasField(query.Title, "Søndag Morning").HasField(query.Author, "Хор").
			Written(time.Date(1987, 1, 1, 12, 0, 0, 0, time.UTC))
	}
	for _, ext := range []string{"jpg", "png", "webp", "tif", "avif"} {
		extracttest.ReadFixture(t, "photo."+ext).HasField(query.Title, "Закат").Written(time.Date(2019, 5, 4, 10, 0, 0, 0, time.UTC))
	}
}

func TestATitleThatIsAlsoTheAlbumIsAField(t *testing.T) {
	extracttest.Read(t, "a.mp3", id3(3, frame("TALB", 0, "\x00Tide")+frame("TIT2", 0, "\x00Tide"))).HasField(query.Title, "Tide")
}

func TestID3Frames(t *testing.T) {
	extracttest.Read(t, "a.mp3", id3(4, frame("TPE1", 0, "\x03first\x00second")+frame("TCON", 0, "\x00(17)Shanty")+
		frame("COMM", 0, "\x00engiTunNORM\x00000A3F")+frame("USLT", 0, "\x01eng\xff\xfe\x00\x00\xff\xfel\x00a\x00")+
		frame("TIT2", 9, "\x00\x00\x00\x09"+string(deflate([]byte("\x00squeezed"))))+frame("TALB", 2, "\x00L'Ha\xff\x00"),
	)).Has("first second", "Rock Shanty", "la", "squeezed", "Haÿ").Lacks("000A3F", "eng", "17").Reports("")
	extracttest.Read(t, "a.mp3", id3(2, "TT2\x00\x00\x05\x00caf\xe9")).Has("café").Reports("")
}

func TestID3v1(t *testing.T) {
	const title = "a title that is too long for thirty bytes"
	old := make([]byte, 128)
	copy(old, "TAG"+title[:30]+"Bj\xf6rn")
	old[127] = 8
	extracttest.Read(t, "a.mp3", slices.Concat(silence, old)).Has("too long for", "Björn", "Jazz").Reports("")
	extracttest.Read(t, "a.mp3", slices.Concat(id3(3, frame("TIT2", 0, "\x00"+title)), silence, old)).Has(title, "Björn").Lacks("t").Reports("")
}

func TestGenresByNumber(t *testing.T) {
	for number, want := range map[string]string{"0": "Blues\n", "125": "Dance Hall\n", "126": "", "99999": ""} {
		got := extracttest.Read(t, "a.mp3", id3(3, frame("TCON", 0, "\x00"+number))).Text
		if got != want {
			t.Errorf("the genre %s is %q, want %q", number, got, want)
		}
	}
}

func TestRepeatedVorbisFieldsAreAllRead(t *testing.T) {
	block := "\x00\x00\x00\x00\x02\x00\x00\x00\x0a\x00\x00\x00ARTIST=one\x0a\x00\x00\x00artist=two"
	extracttest.Read(t, "a.flac", append([]byte{'f', 'L', 'a', 'C', 0x84, 0, 0, byte(len(block))}, block...)).Has("one two").Reports("")
}

func TestNoTagsIsNoProblem(t *testing.T) {
	for name, content := range map[string][]byte{"a.mp3": silence, "a.jpg": []byte("\xff\xd8\xff\xe0\x00\x02\xff\xda\x00\x02\x00\x01")} {
		if text := extracttest.Read(t, name, content).Reports("").Text; text != "" {
			t.Errorf("%s has the text %q", name, text)
		}
	}
}

func TestPictureMetadata(t *testing.T) {
	for _, ext := range []string{"jpg", "png", "webp", "tif", "avif"} {
		// The name does not tell the format.
		result := extracttest.Read(t, "photo.jpg", extracttest.Fixture(t, "photo."+ext)).
			Has("harbour wall", "Pinhole", "Fisheye", "Закат", "grå himmel", "2019-05-04", "gull tern", "Tromsø").Lacks("6400", "editor").Reports("")
		if ext == "jpg" || ext == "png" || ext == "tif" {
			result.Has("Ærø ferry")
		}
		if ext == "jpg" || ext == "png" {
			result.Has("plain remark")
		}
	}
}

func TestTagsCutShortAreAProblem(t *testing.T) {
	for name, last := range map[string]string{
		"song.mp3": "Low", "song.flac": "Low", "song.ogg": "Low", "song.m4a": "Low", "song.wav": "Low",
		"photo.jpg": "gull", "photo.png": "gull", "photo.webp": "gull", "photo.tif": "gull", "photo.avif": "gull",
	} {
		whole := extracttest.Fixture(t, name)
		extracttest.Read(t, name, whole[:bytes.Index(whole, []byte(last))+len(last)]).Has(last).Reports(document.Damaged)
	}
}

func TestTextThatUnpacksWithoutEndIsAProblem(t *testing.T) {
	body := append([]byte("Raw profile type x\x00\x00"), deflate(make([]byte, 65<<20))...)
	png := binary.BigEndian.AppendUint32(extracttest.Fixture(t, "photo.png")[:33], uint32(len(body)))
	extracttest.Read(t, "a.png", slices.Concat(png, []byte("zTXt"), body)).Reports(media.LargeTag)
}

func fuzz(f *testing.F, pattern string, parser document.Parser) {
	names, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, name := range names {
		f.Add(extracttest.Fixture(f, filepath.Base(name)))
	}
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, parser, content) })
}

func FuzzAudio(f *testing.F)   { fuzz(f, "song.*", media.Audio) }
func FuzzPicture(f *testing.F) { fuzz(f, "photo.*", media.Picture) }
func FuzzScan(f *testing.F)    { fuzz(f, "photo.*", media.Scan) }
