package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/internal/durable"
)

// Format covers all that an index folder holds, the tokenizer's terms too. Earlier ones are upgraded.
const Format = 2

const formatLine = "dowsefs index format %d\n"

// ErrInUse is the error for a folder that another process holds.
var ErrInUse = errors.New("the index is in use")

// Claim opens and locks the index folder for a source, making it if need be.
func Claim(dir, source string) (*os.File, error) {
	if err := durable.MakeFolder(dir); err != nil {
		return nil, fmt.Errorf("making the index folder: %w; choose another with --index", err)
	}
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("opening the index folder: %w; choose another with --index", err)
	}
	err = lock(folder)
	if err == nil {
		err = prepare(folder, source)
	}
	if err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

func lock(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}

func prepare(folder *os.File, source string) error {
	dir := folder.Name()
	known, err := SourceOf(dir)
	if err == nil && known != source {
		return fmt.Errorf("%s is the index of %s, not of %s; choose another folder with --index or, "+
			"if the source has moved, add --moved-from %[2]s", dir, known, source)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	if !isOurs(names) {
		return fmt.Errorf("%s is not empty and is not an index; give --index a new or empty folder", dir)
	}
	// The index holds the text of files that others may not read.
	if err := folder.Chmod(0o700); err != nil {
		return err
	}
	if err := replaceFile(dir, formatFile, fmt.Appendf(nil, formatLine, Format)); err != nil {
		return err
	}
	return replaceFile(dir, sourceFile, []byte(source+"\n"))
}

// isOurs reports whether a folder whose format or source is not known is a new one, or an
// index in which one of those two files is damaged.
func isOurs(names []string) bool {
	if slices.Contains(names, formatFile) && slices.Contains(names, sourceFile) && slices.Contains(names, CatalogDir) {
		return true
	}
	harmless := []string{"lost+found", formatFile, formatFile + unfinished, sourceFile + unfinished}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(harmless, name) })
}

// CheckNew returns why an ephemeral index could not move into a folder.
func CheckNew(dir string) error {
	// The entries of another index may be all that is known of a share that is offline.
	_, err := os.Stat(filepath.Join(dir, CatalogDir))
	if !errors.Is(err, fs.ErrNotExist) {
		return errors.New("it holds an index already, which a mount without --ephemeral uses")
	}
	free, reserve := FreeSpace(dir)
	if reserve > 0 && free < max(reserve, leastToOpen) {
		return errors.New("its disk is full")
	}
	return nil
}

// Rehome says that the source of an index is now at this path.
func Rehome(dir, source string) error {
	if err := replaceFile(dir, MovedFile, nil); err != nil {
		return err
	}
	return replaceFile(dir, sourceFile, []byte(source+"\n"))
}

// RaiseFormat shuts earlier releases out, before anything is stored that they would misread. The stores
// themselves know how far their upgrade has come.
func (f *Folder) RaiseFormat() error {
	current := fmt.Appendf(nil, formatLine, Format)
	stored, err := os.ReadFile(f.Path(formatFile))
	if errors.Is(err, fs.ErrNotExist) || bytes.Equal(stored, current) {
		return nil
	}
	return replaceFile(f.Dir(), formatFile, current)
}

// SourceOf returns the source of the index in dir, or [fs.ErrNotExist].
func SourceOf(dir string) (string, error) {
	line, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil {
		return "", err
	}
	isCutShort := false
	for version := 1; version <= Format; version++ {
		whole := fmt.Sprintf(formatLine, version)
		isCutShort = isCutShort || len(line) < len(whole) && strings.HasPrefix(whole, string(line))
	}
	if isCutShort || slices.Contains(line, 0) {
		return "", fs.ErrNotExist
	}
	var version int
	if _, err := fmt.Sscanf(string(line), formatLine, &version); err != nil {
		const advice = "give --index a new or empty folder"
		return "", fmt.Errorf("%s is not an index, or its file %q is damaged; %s", dir, formatFile, advice)
	}
	if version < 1 || version > Format {
		return "", fmt.Errorf("the index in %s has format %d, and this dowsefs reads those up to %d; "+
			"use a newer release, or another folder with --index", dir, version, Format)
	}
	line, err = os.ReadFile(filepath.Join(dir, sourceFile))
	source, whole := strings.CutSuffix(string(line), "\n")
	if err == nil && (!whole || slices.Contains(line, 0)) {
		return "", fs.ErrNotExist
	}
	return source, err
}
