package archive_test

import (
	"bytes"
	"errors"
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
