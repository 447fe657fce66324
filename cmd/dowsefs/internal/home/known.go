package home

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"dowsefs/index"
)

// elsewhere, beside the default index folders, has a link to each index that was
// put in another place.
const elsewhere = "elsewhere"

// Register makes an index known to [List]. Where it cannot, the index still works.
func Register(dir string) {
	state, err := stateFolder()
	if err != nil || filepath.Dir(dir) == state {
		return
	}
	if link := linkTo(state, dir); os.MkdirAll(filepath.Dir(link), 0o700) == nil {
		_ = os.Symlink(dir, link)
	}
}

// Unregister undoes [Register]. A link that stays leads to no index, and is passed over.
func Unregister(dir string) {
	if state, err := stateFolder(); err == nil {
		_ = os.Remove(linkTo(state, dir))
	}
}

func linkTo(state, dir string) string {
	sum := blake3.Sum256([]byte(dir))
	return filepath.Join(state, elsewhere, hex.EncodeToString(sum[:8]))
}

// Known is an index of this user.
type Known struct {
	Place
	// Err says why it cannot be used.
	Err error
}

// List returns the chosen index, or else all that are known, by their sources.
func List(chosen string) ([]Known, error) {
	dirs, err := candidates(chosen)
	var known []Known
	for _, dir := range dirs {
		if source, err := index.SourceOf(dir); !errors.Is(err, fs.ErrNotExist) {
			known = append(known, Known{Place{Source: source, Index: dir}, err})
		}
	}
	if chosen != "" && len(known) == 0 && err == nil {
		return nil, errNoIndex(chosen)
	}
	slices.SortFunc(known, func(a, b Known) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Index, b.Index))
	})
	return known, err
}

func candidates(chosen string) (dirs []string, _ error) {
	if chosen != "" {
		dir, err := Real(chosen)
		return []string{dir}, err
	}
	state, err := stateFolder()
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{state, filepath.Join(state, elsewhere)} {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			// A link whose index is gone stays: it may be on a drive that is unplugged.
			dir, err := filepath.EvalSymlinks(filepath.Join(folder, entry.Name()))
			if err == nil && !entry.Type().IsRegular() && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs, nil
}
