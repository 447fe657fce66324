package archive_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
)

// pack runs a program in a folder of files, and returns the files that it makes beside that folder.
func pack(t *testing.T, files []file, program string, arguments ...string) (pieces [][]byte) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir, command.Env = filepath.Join(dir, "files"), append(os.Environ(), "LC_ALL=C.UTF-8")
	err := os.Mkdir(command.Dir, 0o755)
	for _, f := range files {
		path := filepath.Join(command.Dir, f.name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.content), 0o644))
	}
	output, runErr := command.CombinedOutput()
	names, _ := filepath.Glob(filepath.Join(dir, "a.*"))
	for _, name := range names {
		piece, readErr := os.ReadFile(name)
		pieces, err = append(pieces, piece), errors.Join(err, readErr)
	}
	if err = errors.Join(err, runErr); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return pieces
}

func sevenZip(t *testing.T, files []file, options ...string) [][]byte {
	t.Helper()
	return pack(t, files, "7z", slices.Concat([]string{"a", "-mx=1", "-ms=1g"}, options, []string{"../a.7z", "."})...)
}

var letters = []file{{"a.txt", "first words"}, {"b.txt", string(prose())}, {"c.txt", "last words"}}

func TestTheMethodsOf7z(t *testing.T) {
	for _, method := range []string{"LZMA", "LZMA2", "PPMd", "BZip2", "Deflate", "Copy"} {
		wantFiles(t, extracttest.Read(t, method+".7z", sevenZip(t, letters, "-m0="+method)[0]).Reports(""), letters)
	}
	extracttest.Read(t, "a.7z", sevenZip(t, letters, "-m0=Deflate64")[0]).Reports(archive.Unsupported).Has("c.txt").HasParts()
	extracttest.Read(t, "empty.7z", sevenZip(t, nil)[0]).Reports("").HasParts()
}

func TestAnEncrypted7zGivesTheNamesThatItShows(t *testing.T) {
	extracttest.Read(t, "a.7z", sevenZip(t, letters, "-psecret")[0]).Reports(document.Encrypted).Has("a.txt b.txt c.txt").HasParts()
	extracttest.Read(t, "a.7z", sevenZip(t, letters, "-psecret", "-mhe")[0]).Reports(document.Encrypted).Lacks("a.txt")
}

func TestPiecesOfA7zSaySo(t *testing.T) {
	pieces := sevenZip(t, letters, "-v50k")
	extracttest.Read(t, "a.7z.001", pieces[0]).Reports(archive.Split)
	extracttest.Read(t, "a.zip", zipOf(file{"a.7z.002", string(pieces[1])})).Reports(archive.Split.Inside())
}

func TestADamaged7zGivesWhatLiesBeforeTheDamage(t *testing.T) {
	solid := sevenZip(t, letters)[0]
	extracttest.Read(t, "a.7z", solid[:len(solid)/2]).Reports(document.Damaged)
	copy(solid[len(solid)*3/4:], bytes.Repeat([]byte{0xff}, 100))
	extracttest.Read(t, "a.7z", solid).Reports(document.Damaged).Has("first words", "c.txt").Lacks("last words")
}

func TestASolid7zUnpacksNoMoreThanItsLimit(t *testing.T) {
	zeros := file{"a.bin", string(make([]byte, 300<<20))}
	bomb := sevenZip(t, []file{zeros, {"z.txt", "after"}})[0]
	extracttest.Read(t, "a.7z", bomb).Reports(document.TooPacked).Lacks("after")
}

const lzma2Method, lzmaMethod, ppmdMethod = "\x21", "\x03\x01\x01", "\x03\x04\x01"

// storedLZMA2 is "text" as one chunk that is not compressed.
const storedLZMA2 = "\x01\x00\x03text\x00"

// sevenZipOf returns an archive whose headers are sound, and whose one member is named "a".
func sevenZipOf(method string, properties, packed []byte, size uint16) []byte {
	le := binary.LittleEndian
	number := func(n int) []byte { return le.AppendUint64([]byte{0xff}, uint64(n)) }
	const hasProperties = 0x20
	coder := slices.Concat([]byte{hasProperties | byte(len(method))}, []byte(method), number(len(properties)), properties)
	packInfo := slices.Concat([]byte{0x06, 0, 1, 0x09}, number(len(packed)), []byte{0})
	unpackInfo := slices.Concat([]byte{0x07, 0x0b, 1, 0, 1}, coder, []byte{0x0c}, number(int(size)), []byte{0})
	subStreamsInfo := []byte{0x08, 0}
	filesInfo := []byte{0x05, 1, 0x11, 5, 0, 'a', 0, 0, 0, 0}
	header := slices.Concat([]byte{0x01, 0x04}, packInfo, unpackInfo, subStreamsInfo, []byte{0}, filesInfo, []byte{0})

	start := le.AppendUint64(nil, uint64(len(packed)))
	start = le.AppendUint64(start, uint64(len(header)))
	start = le.AppendUint32(start, crc32.ChecksumIEEE(header))
	signature := le.AppendUint32([]byte("7z\xbc\xaf\x27\x1c\x00\x04"), crc32.ChecksumIEEE(start))
	return slices.Concat(signature, start, packed, header)
}

func TestA7zWhoseCoderHasWrongProperties(t *testing.T) {
	read := func(method, properties string) extracttest.Result {
		return extracttest.Read(t, "a.7z", sevenZipOf(method, []byte(properties), []byte(storedLZMA2), 4))
	}
	read(lzma2Method, "\x28").Reports("").Has("text").HasParts("a")
	read(lzma2Method, "\x29").Reports(document.Damaged).HasParts()
	read(ppmdMethod, "\x06\xff\xff\xff\xff").Reports(document.LargeMember).HasParts()
}

// FuzzSevenZip keeps the headers sound, as their checksums would hide the decoders from it.
func FuzzSevenZip(f *testing.F) {
	methods := []string{lzma2Method, lzmaMethod, ppmdMethod}
	f.Add(uint8(0), []byte{0}, []byte(storedLZMA2), uint16(4))
	f.Add(uint8(1), []byte{0x5d, 0, 0, 1, 0}, make([]byte, 16), uint16(4))
	f.Add(uint8(2), []byte{6, 0, 0, 1, 0}, make([]byte, 16), uint16(4))
	f.Fuzz(func(t *testing.T, method uint8, properties, packed []byte, size uint16) {
		extracttest.NeverPanics(t, archive.SevenZip, sevenZipOf(methods[int(method)%len(methods)], properties, packed, size))
	})
}
