package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
)

// The writers below write to memory, which does not fail.

func gzipped(name string, content []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	w.Name = name
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

type zipEntry struct {
	zip.FileHeader
	content string
}

func deflated(name, content string) zipEntry {
	return zipEntry{zip.FileHeader{Name: name, Method: zip.Deflate}, content}
}

func stored(name, content string) zipEntry {
	h := zip.FileHeader{Name: name, UncompressedSize64: uint64(len(content)), CRC32: crc32.ChecksumIEEE([]byte(content))}
	return zipEntry{h, content}
}

// zipped stores the content of an entry that is not deflated as it is.
func zipped(entries ...zipEntry) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, e := range entries {
		create := w.CreateHeader
		if e.Method != zip.Deflate {
			create, e.CompressedSize64 = w.CreateRaw, uint64(len(e.content))
		}
		member, _ := create(&e.FileHeader)
		_, _ = io.WriteString(member, e.content)
	}
	_ = w.Close()
	return out.Bytes()
}

func sampleTar() []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: "folder/", Typeflag: tar.TypeDir})
	_ = w.WriteHeader(&tar.Header{Name: "shortcut", Linkname: "target", Typeflag: tar.TypeSymlink})
	for _, name := range []string{"café.txt", "._finder", "last.txt"} {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: 11, Format: tar.FormatGNU})
		_, _ = io.WriteString(w, "tarred text")
	}
	_ = w.Close()
	return out.Bytes()
}

// prose does not compress to nothing, so that there is a middle to cut.
func prose() []byte {
	text, random := []byte("opening words "), rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		text = append(text, " etaoinsh"[random.IntN(9)])
	}
	return append(text, " closing words"...)
}

func TestZipGivesNamesAndContents(t *testing.T) {
	unicodePath := binary.LittleEndian.AppendUint32([]byte("\x75\x70\x0b\x00\x01"), crc32.ChecksumIEEE([]byte("plain")))
	extracttest.Read(t, "a.zip", zipped(
		deflated("empty folder/", ""), deflated("one.txt", "ends"), deflated("два.txt", "starts"), deflated("gr\x81n.bin", "\x00\x01\x02"),
		zipEntry{FileHeader: zip.FileHeader{Name: "plain", Extra: append(unicodePath, "дом"...)}},
		deflated("__MACOSX/._one.txt", "finder"), deflated("inner.zip", string(zipped(deflated("deep.txt", "nested text")))),
	)).Has("empty folder", "one.txt ends два.txt starts", "grün.bin", "дом", "deep.txt nested text").
		Lacks("finder", "MACOSX", "plain").Reports(archive.LegacyNames)
	extracttest.ReadFixture(t, "bzip2-zip64.zip").Has("packed words").Reports("")
	extracttest.ReadFixture(t, "lzma.zip").Has("packed words").Reports("")
}

func TestUnreadableMembersGiveTheirNames(t *testing.T) {
	extracttest.ReadFixture(t, "password.zip").Has("note.txt").Lacks("packed").Reports(document.Encrypted)
	extracttest.Read(t, "a.zip", zipped(zipEntry{zip.FileHeader{Name: "old.txt", Method: 6}, "x"}, deflated("b.txt", "later"))).
		Has("old.txt", "later").Reports(archive.Unsupported)
	extracttest.Read(t, "a.zip", zipped(zipEntry{zip.FileHeader{Name: "sum.txt", CRC32: 1}, "altered"}, deflated("b.txt", "later"))).
		Has("altered", "later").Reports(document.Damaged)
}

func TestAnXZWithTooWideAWindowIsNotCalledDamaged(t *testing.T) {
	const blockAt, lzma2Filter, oneGB = 12, "\x21\x01", 36
	wide := extracttest.Fixture(t, "note.txt.xz")
	header := wide[blockAt:][:4*int(wide[blockAt])]
	header[bytes.Index(header, []byte(lzma2Filter))+len(lzma2Filter)] = oneGB
	binary.LittleEndian.PutUint32(wide[blockAt+len(header):], crc32.ChecksumIEEE(header))
	extracttest.Read(t, "note.txt.xz", wide).Reports(archive.Unsupported)
}

func TestZipWithoutDirectoryIsSalvaged(t *testing.T) {
	whole := zipped(deflated("a.txt", "first"), stored("b.txt", "stored"), deflated("c.txt", string(prose())))
	extracttest.Read(t, "a.zip", whole[:len(whole)/2]).Has("a.txt first b.txt stored c.txt opening words").Reports(document.Damaged)
}

func TestOverlappingMembersAreReadOnce(t *testing.T) {
	whole := zipped(deflated("a.txt", string(prose())))
	start, end := bytes.LastIndex(whole, []byte("PK\x01\x02")), len(whole)-22
	const copies = 5000
	bomb := slices.Concat(whole[:start], bytes.Repeat(whole[start:end], copies), whole[end:])
	record := bomb[len(bomb)-22:]
	binary.LittleEndian.PutUint32(record[8:], copies<<16|copies)
	binary.LittleEndian.PutUint32(record[12:], uint32(copies*(end-start)))
	if n := strings.Count(extracttest.Read(t, "a.zip", bomb).Reports(document.Damaged).Text, "opening"); n < 1 || n > 5 {
		t.Errorf("the member was read %d times", n)
	}
}

func TestTar(t *testing.T) {
	for name, content := range map[string][]byte{"a.tar": sampleTar(), "a.tgz": gzipped("", sampleTar())} {
		extracttest.Read(t, name, content).Has("folder shortcut target café.txt tarred text last.txt tarred text").Lacks("finder").Reports("")
	}
}

func TestTarCutShort(t *testing.T) {
	for _, size := range []int{3*512 + 6, 4 * 512, 4*512 + 100} {
		extracttest.Read(t, "a.tar", sampleTar()[:size]).Has("café.txt tarred").Reports(document.Damaged)
	}
}

func TestSparseFile(t *testing.T) {
	extracttest.ReadFixture(t, "sparse.tar").Has("note.txt packed words", "after the hole").Reports("")
}

func TestCompressedFiles(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	for name, content := range map[string][]byte{
		"a.bz2": extracttest.Fixture(t, "note.txt.bz2"), "a.xz": extracttest.Fixture(t, "note.txt.xz"),
		"a.gz": gzipped("", []byte("packed words\n")), "a.zst": encoder.EncodeAll([]byte("packed words\n"), nil),
	} {
		extracttest.Read(t, name, slices.Concat(content, content)).Has("packed words packed words").Reports("")
		extracttest.Read(t, name, content[:len(content)-3]).Reports(document.Damaged)
	}
}

func TestGzip(t *testing.T) {
	whole := gzipped("diary.txt", prose())
	extracttest.Read(t, "a.gz", append(slices.Clone(whole), make([]byte, 100)...)).Has("diary.txt opening", "closing words").Reports("")
	extracttest.Read(t, "a.gz", whole[:len(whole)/2]).Has("opening words").Reports(document.Damaged)
	whole[len(whole)-6]++
	extracttest.Read(t, "a.gz", whole).Has("closing words").Reports(document.Damaged)
}

func TestBombsEnd(t *testing.T) {
	content := []byte("core")
	for range document.MaxDepth + 1 {
		content = gzipped("", content)
	}
	extracttest.Read(t, "a.gz", content).Lacks("core").Reports(document.TooDeep)

	var header bytes.Buffer
	_ = tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "zeros", Size: 1 << 32})
	encoder, _ := zstd.NewWriter(nil)
	bomb := slices.Concat(encoder.EncodeAll(header.Bytes(), nil), bytes.Repeat(encoder.EncodeAll(make([]byte, 4<<20), nil), 200))
	extracttest.Read(t, "a.tar.zst", bomb).Has("zeros").Reports(document.TooPacked)
}

func fuzz(f *testing.F, seeds [][]byte, parsers ...document.Parser) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, parser := range parsers {
			extracttest.NeverPanics(t, parser, content)
		}
	})
}

func FuzzZip(f *testing.F) {
	whole := zipped(deflated("a", "one"), zipEntry{zip.FileHeader{Name: "b"}, "two"})
	fuzz(f, [][]byte{whole, whole[:len(whole)-22], extracttest.Fixture(f, "bzip2-zip64.zip"), extracttest.Fixture(f, "lzma.zip")}, archive.Zip)
}

func FuzzTar(f *testing.F) {
	fuzz(f, [][]byte{sampleTar(), extracttest.Fixture(f, "sparse.tar")}, archive.Tar)
}

func FuzzRar(f *testing.F) {
	members := []rarEntry{{name: "dir", flags: rarFolder}, {name: "a.txt", content: "one"}}
	fuzz(f, [][]byte{rar4(0, members...), rar5(0, members...)}, archive.Rar)
}

func FuzzCompressed(f *testing.F) {
	encoder, _ := zstd.NewWriter(nil)
	fuzz(f, [][]byte{
		gzipped("name", []byte("text")), encoder.EncodeAll([]byte("text"), nil),
		extracttest.Fixture(f, "note.txt.bz2"), extracttest.Fixture(f, "note.txt.xz"),
	}, archive.Gzip, archive.Bzip2, archive.XZ, archive.Zstd)
}
