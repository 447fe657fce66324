package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
)

type file struct{ name, content string }

func zipOf(files ...file) []byte {
	var entries []zipEntry
	for _, f := range files {
		entries = append(entries, deflated(f.name, f.content))
	}
	return zipped(entries...)
}

func tarOf(files ...file) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		_ = w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.content)), Format: tar.FormatGNU})
		_, _ = io.WriteString(w, f.content)
	}
	_ = w.Close()
	return out.Bytes()
}

func rarEntries(files []file) (entries []rarEntry) {
	for _, f := range files {
		entries = append(entries, rarEntry{name: f.name, content: f.content})
	}
	return entries
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return string(data)
}

func wantFiles(t *testing.T, r extracttest.Result, files []file) {
	t.Helper()
	if got := r.Parts(); len(got) != len(files) {
		t.Errorf("the parts are %q, want %d", got, len(files))
	}
	for _, f := range files {
		if got := r.Open(f.name); string(got) != f.content {
			t.Errorf("%s opens as %.40q, want %.40q", f.name, got, f.content)
		}
	}
}

// forEachKind runs a test on each kind of archive of some files.
func forEachKind(t *testing.T, files []file, test func(t *testing.T, name string, content []byte)) {
	for name, pack := range map[string]func(t *testing.T) []byte{
		"a.zip":    func(*testing.T) []byte { return zipOf(files...) },
		"a.tar":    func(*testing.T) []byte { return tarOf(files...) },
		"a.tgz":    func(*testing.T) []byte { return gzipped("a.tar", tarOf(files...)) },
		"4.rar":    func(*testing.T) []byte { return rar4(0, rarEntries(files)...) },
		"5.rar":    func(*testing.T) []byte { return rar5(0, rarEntries(files)...) },
		"a.7z":     func(t *testing.T) []byte { return sevenZip(t, files, "-ms=off")[0] },
		"solid.7z": func(t *testing.T) []byte { return sevenZip(t, files)[0] },
	} {
		t.Run(name, func(t *testing.T) { test(t, name, pack(t)) })
	}
}

var mixedFiles = []file{
	{"a.txt", "first words"}, {"b/empty", ""}, {"b/film.bin", noise(600_000)},
	{"b/" + strings.Repeat("long", 40) + ".txt", "long name"}, {"b/смета.txt", "last words"},
}

func TestMembersOpenWithTheirOwnBytes(t *testing.T) {
	forEachKind(t, mixedFiles, func(t *testing.T, name string, content []byte) {
		wantFiles(t, extracttest.Read(t, name, content).Reports("").Has("a.txt first words", "смета.txt last words"), mixedFiles)
		outer := extracttest.Read(t, "outer.zip", zipOf(file{name, string(content)})).Reports("")
		if got := outer.Open(name + "/b/смета.txt"); string(got) != "last words" {
			t.Errorf("inside a zip, the last member opens as %q", got)
		}
	})
}

func sourceOf(file io.ReaderAt, size int, parser document.Parser) document.Source {
	source := extract.SourceOf("", io.NewSectionReader(file, 0, int64(size)))
	source.Parser = parser
	return source
}

func TestAMemberIsReachedWithoutAPass(t *testing.T) {
	var files []file
	for i := range 8 {
		files = append(files, file{fmt.Sprint("film", i), noise(500_000 + i)})
	}
	files = append(files, file{"last.txt", "the end"})
	parsers := map[string]document.Parser{
		"a.zip": archive.Zip, "a.tar": archive.Tar, "4.rar": archive.Rar, "5.rar": archive.Rar, "a.7z": archive.SevenZip, "solid.7z": archive.SevenZip,
	}
	forEachKind(t, files, func(t *testing.T, name string, content []byte) {
		if name == "a.tgz" {
			return
		}
		file := &extracttest.Metered{ReaderAt: bytes.NewReader(content)}
		source := sourceOf(file, len(content), parsers[name])
		document.Parse(io.Discard, source.File, nil, source.Parser, source.Members)
		if file.Bytes > len(content)*11/10 {
			t.Errorf("reading takes %d bytes of %d", file.Bytes, len(content))
		}
		file.Bytes = 0
		var got bytes.Buffer
		err := document.Open(&got, source, extracttest.Read(t, name, content).Part("last.txt").Locator())
		if err != nil || got.String() != "the end" || name != "solid.7z" && file.Bytes > 128<<10 {
			t.Errorf("opening takes %d bytes of %d, and gives %q, %v", file.Bytes, len(content), got.String(), err)
		}
	})
}

func TestAZipsDirectoryIsNeverHeldOrReadWhole(t *testing.T) {
	const members = 70_000 // which takes Zip64
	entries := make([]zipEntry, members)
	for i := range entries {
		entries[i] = stored(fmt.Sprintf("folder/%d.txt", i), "x")
	}
	content := zipped(entries...)
	held := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	file := &extracttest.Metered{ReaderAt: bytes.NewReader(content)}
	source, before, seen := sourceOf(file, len(content), archive.Zip), held(), 0
	outcome := document.Parse(io.Discard, source.File, nil, archive.Zip, func(*document.Document) error {
		if seen++; seen == members && held() > before+64*members {
			t.Errorf("%d bytes more are held", held()-before)
		}
		return nil
	})
	if seen != members || outcome.Cause != nil {
		t.Fatalf("%d members are read, with %v", seen, outcome.Cause)
	}
	last := extracttest.Read(t, "a.zip", content).Part(entries[members-1].Name).Locator()
	file.Bytes = 0
	if err := document.Open(io.Discard, source, last); err != nil || file.Bytes > 128<<10 {
		t.Errorf("opening takes %d bytes, and gives %v", file.Bytes, err)
	}
}

func TestFoldersAndLinksAreNoParts(t *testing.T) {
	link := stored("shortcut", "target")
	link.SetMode(fs.ModeSymlink | 0o777)
	for name, content := range map[string][]byte{
		"a.zip": zipped(deflated("folder/", ""), link, deflated("café.txt", ""), deflated("last.txt", "")),
		"a.tar": sampleTar(),
		"a.rar": rar4(0, rarEntry{name: "folder", flags: rarFolder}, rarEntry{name: "shortcut", content: "target", flags: rarLink},
			rarEntry{name: "café.txt"}, rarEntry{name: "last.txt"}),
	} {
		extracttest.Read(t, name, content).Reports("").Has("folder shortcut target").HasParts("café.txt", "last.txt")
	}
}

func TestDamageCostsOnlyTheMembersThatItTouches(t *testing.T) {
	files := []file{{"a.txt", "first"}, {"b.txt", "second"}, {"c.txt", "third"}}
	directory := zipOf(files...)
	directory[bytes.LastIndex(directory, []byte("b.txt"))-46]++
	wantFiles(t, extracttest.Read(t, "a.zip", directory).Reports(document.Damaged), files)

	header := tarOf(files...)
	header[2*512]++
	wantFiles(t, extracttest.Read(t, "a.tar", header).Reports(document.Damaged), []file{files[0], files[2]})

	data := rar5(0, rarEntries(files)...)
	data[bytes.Index(data, []byte("second"))]++
	extracttest.Read(t, "a.rar", data).Reports(document.Damaged).Has("first", "third")
	extracttest.Read(t, "a.rar", data[:len(data)-len("third")-10]).Reports(document.Damaged).Has("first")
}

func TestAStreamedZipIsSalvagedByItsDescriptors(t *testing.T) {
	files := []file{{"a.txt", "PK\x07\x08 is no end of PPP"}, {"empty", ""}, {"film.bin", noise(20_000)}}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: f.name, Method: zip.Store})
		_, _ = io.WriteString(member, f.content)
	}
	_ = w.Close()
	wantFiles(t, extracttest.Read(t, "a.zip", out.Bytes()[:out.Len()-30]).Reports(document.Damaged), files)
}

func TestAZipMayHaveBytesAroundIt(t *testing.T) {
	content := slices.Concat([]byte(noise(999)), zipOf(mixedFiles...), make([]byte, 300))
	wantFiles(t, extracttest.Read(t, "a.zip", content).Reports(""), mixedFiles)
}

func TestAZipThatEndsWithAnotherIsNotTakenForThatOne(t *testing.T) {
	whole := zipped(deflated("a.txt", "outer"), stored("inner.zip", string(zipOf(file{"b.txt", "inner"}))))
	cut := whole[:bytes.Index(whole, []byte("PK\x05\x06"))+22]
	extracttest.Read(t, "a.zip", cut).Reports(document.Damaged).HasParts("a.txt", "inner.zip", "inner.zip/b.txt")
}

func TestPiecesOfASplitZipGiveTheMembersThatTheyHold(t *testing.T) {
	files := []file{{"a.txt", "first"}, {"b.bin", noise(80_000)}, {"c.txt", "middle"}, {"d.bin", noise(70_000)}, {"e.txt", "last"}}
	pieces := pack(t, files, "zip", "-q", "-s", "64k", "../a.zip", "a.txt", "b.bin", "c.txt", "d.bin", "e.txt")
	extracttest.Read(t, "renamed", pieces[0]).Reports(archive.Split).Has("a.txt first")
	extracttest.Read(t, "a.z02", pieces[1]).Reports(archive.Split).Has("c.txt middle")
	wantFiles(t, extracttest.Read(t, "a.zip", pieces[2]).Reports(archive.Split).Has("a.txt", "c.txt"), files[4:])

	whole := zipOf(files...)
	extracttest.Read(t, "a.zip.001", whole[:60_000]).Reports(archive.Split).Has("a.txt first")
	wantFiles(t, extracttest.Read(t, "a.zip.002", whole[60_000:]).Reports(archive.Split), files[2:])
}

func TestNamesThatAreNotUTF8NeedAnEncoding(t *testing.T) {
	for name, e := range map[string]encoding.Encoding{"Договор.txt": charmap.CodePage866, "表示ソ.txt": japanese.ShiftJIS} {
		raw, _ := e.NewEncoder().String(name)
		files := []file{{raw, "x"}, {"già.txt", "y"}}
		for _, c := range []struct {
			parser  document.Parser
			content []byte
		}{
			{archive.Zip, zipOf(files...)},
			{archive.Tar, tarOf(files...)},
			{archive.Rar, rar4(0, rarEntries(files)...)},
			{archive.Gzip, slices.Concat([]byte("\x1f\x8b\x08\x08\x00\x00\x00\x00\x00\x03"+raw+"\x00"), gzipped("", []byte("già.txt"))[10:])},
		} {
			extracttest.Read(t, "a", c.content).Reports(archive.LegacyNames).Has("già.txt")
			var text strings.Builder
			source := sourceOf(bytes.NewReader(c.content), len(c.content), c.parser)
			outcome := document.Parse(&text, source.File, e, c.parser, func(*document.Document) error { return nil })
			if outcome.Cause != nil || !strings.HasPrefix(text.String(), name+"\n") || strings.Contains(text.String(), "gi") && !strings.Contains(text.String(), "già") {
				t.Errorf("with its encoding, %s is read as %q, with %v", name, text.String(), outcome.Cause)
			}
		}
	}
}

func TestLegacyNamesHideNoWorseProblem(t *testing.T) {
	locked := zipEntry{zip.FileHeader{Name: "b.txt", Flags: 1}, "x"}
	extracttest.Read(t, "a.zip", zipped(deflated("gr\x81n.txt", "x"), locked)).Reports(document.Encrypted)
}
