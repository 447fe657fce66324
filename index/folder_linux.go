package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// formatVersion covers all that an index folder holds, the tokenizer's terms too.
const formatVersion = 1

// What an index folder holds.
const (
	formatFile   = "format"
	formatLine   = "dowsefs index format %d\n"
	sourceFile   = "source" // the source's absolute path as raw bytes, and a newline
	settingsFile = "settings.toml"
	movedFile    = "moved"       // there until an index has taken a moved source for its own
	rootFile     = "root"        // the id on a cluster, and a digest of the folder that it was made for
	engineFile   = "engine.toml" // the cluster that has the documents, once it has answered
	lockFile     = "lock"
	catalogDir   = "catalog"
	wordsDir     = "words"
	textDir      = "text"
	thumbnailDir = "thumbnails"
	cacheDir     = "cache" // the compiled PDF engine
	unfinished   = ".new"
	setAside     = ".damaged"
)

// ErrInUse is the error of [Claim] for a folder that another process holds.
var ErrInUse = errors.New("the index is in use")

// Claim opens and locks the index folder for a source, making it if need be. The
// lock lasts until every process that has the descriptor closes it. A folder
// that holds anything else than this source's index is refused, and left as it is.
func Claim(dir, source string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the index folder: %w; choose another with --index", err)
	}
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("opening the index folder: %w; choose another with --index", err)
	}
	if err = unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrInUse
	}
	if err == nil {
		err = prepare(folder, source)
	}
	if err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

// lockStores guards a folder that is also reached through a FUSE mount. That passes on
// the lock of a file, but not those of folders, on which Claim and Badger rely.
func lockStores(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil && errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return nil, errors.Join(ErrInUse, file.Close())
	}
	return file, err
}

func prepare(folder *os.File, source string) error {
	dir := folder.Name()
	known, err := SourceOf(dir)
	if err == nil && known != source {
		return fmt.Errorf("%s is the index of %s, not of %s; choose another folder with --index or, if the source has moved, add --moved-from %[2]s",
			dir, known, source)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(ownNames(names), name) }) {
		return fmt.Errorf("%s is not empty and is not an index; give --index a new or empty folder", dir)
	}
	// The index holds the text of files that others may not read.
	if err := folder.Chmod(0o700); err != nil {
		return err
	}
	if err := replaceFile(dir, formatFile, fmt.Appendf(nil, formatLine, formatVersion)); err != nil {
		return err
	}
	return replaceFile(dir, sourceFile, []byte(source+"\n"))
}

// ownNames returns the names that may be in a folder whose format or source is not
// known: a new one, or an index in which one of those two files is damaged.
func ownNames(present []string) []string {
	own := []string{"lost+found", formatFile, formatFile + unfinished, sourceFile + unfinished}
	if slices.Contains(present, formatFile) && slices.Contains(present, sourceFile) && slices.Contains(present, catalogDir) {
		return present
	}
	return own
}

// CheckNew returns why [Index.Persist] could not use a folder that [Claim] has locked.
func CheckNew(dir string) error {
	// The entries of another index may be all that is known of a share that is offline.
	if _, err := os.Stat(filepath.Join(dir, catalogDir)); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("it holds an index already, which a mount without --ephemeral uses")
	}
	const least = 1 << 20
	if free, reserve := freeSpace(dir); reserve > 0 && free < max(reserve, least) {
		return errors.New("its disk is full")
	}
	return nil
}

// Rehome says that the source of an index, which [Claim] has locked, is now at
// this path. It may be a copy, or on another file system.
func Rehome(dir, source string) error {
	if err := replaceFile(dir, movedFile, nil); err != nil {
		return err
	}
	return replaceFile(dir, sourceFile, []byte(source+"\n"))
}

// SourceOf returns the source of the index in dir. If there is none, the error is
// [fs.ErrNotExist].
func SourceOf(dir string) (string, error) {
	line, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil {
		return "", err
	}
	if ours := fmt.Sprintf(formatLine, formatVersion); len(line) < len(ours) && strings.HasPrefix(ours, string(line)) || slices.Contains(line, 0) {
		return "", fs.ErrNotExist
	}
	var version int
	if _, err := fmt.Sscanf(string(line), formatLine, &version); err != nil {
		return "", fmt.Errorf("%s is not an index, or its file %q is damaged; give --index a new or empty folder", dir, formatFile)
	}
	if version != formatVersion {
		return "", fmt.Errorf("the index in %s has format %d, and this dowsefs reads format %d; use a newer release, or another folder with --index",
			dir, version, formatVersion)
	}
	line, err = os.ReadFile(filepath.Join(dir, sourceFile))
	source, whole := strings.CutSuffix(string(line), "\n")
	if err == nil && (!whole || slices.Contains(line, 0)) {
		return "", fs.ErrNotExist
	}
	return source, err
}

// replaceFile leaves the old content or the new, whenever the power fails.
func replaceFile(dir, name string, content []byte) error {
	path := filepath.Join(dir, name)
	file, err := os.OpenFile(path+unfinished, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(path+unfinished, path); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
