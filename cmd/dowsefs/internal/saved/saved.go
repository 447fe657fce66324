// Package saved keeps a list of searches for each user, as empty files named UID/QUERY in a folder
// of the index folder. No rebuild touches those.
package saved

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"dowsefs/internal/durable"
)

// most is how many searches a user may save.
const most = 1000

// Searches is safe for concurrent use. Its zero value keeps them in memory.
type Searches struct {
	mu    sync.Mutex
	dir   string
	lists map[uint32][]string
}

// KeepIn stores the searches so far in a folder, and all from now on.
func (s *Searches) KeepIn(dir string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
	for uid, list := range s.lists {
		for _, text := range list {
			err = errors.Join(err, s.store(uid, "", text))
		}
	}
	s.lists = nil
	return err
}

// Saved returns a user's searches, sorted.
func (s *Searches) Saved(uid uint32) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, err := s.list(uid)
	return slices.Clone(list), err
}

func (s *Searches) folder(uid uint32) string {
	return filepath.Join(s.dir, strconv.FormatUint(uint64(uid), 10))
}

func (s *Searches) list(uid uint32) ([]string, error) {
	list, known := s.lists[uid]
	if known || s.dir == "" {
		return list, nil
	}
	files, err := os.ReadDir(s.folder(uid))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		list = append(list, file.Name())
	}
	s.remember(uid, list)
	return list, nil
}

func (s *Searches) remember(uid uint32, list []string) {
	if s.lists == nil {
		s.lists = map[uint32][]string{}
	}
	slices.Sort(list)
	s.lists[uid] = slices.Compact(list)
}

// Resave replaces one search by another. An empty from saves, and an empty to forgets.
func (s *Searches) Resave(uid uint32, from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, err := s.list(uid)
	switch {
	case err != nil:
		return err
	case from != "" && !slices.Contains(list, from):
		return syscall.ENOENT
	case from == "" && len(list) >= most:
		return syscall.EDQUOT
	case s.dir != "":
		if err := s.store(uid, from, to); err != nil {
			delete(s.lists, uid) // the disk knows how far it came
			return err
		}
	}
	if list = slices.DeleteFunc(list, func(text string) bool { return text == from }); to != "" {
		list = append(list, to)
	}
	s.remember(uid, list)
	return nil
}

func (s *Searches) store(uid uint32, from, to string) error {
	folder := s.folder(uid)
	err := durable.MakeFolder(folder)
	switch {
	case err != nil:
	case from == "":
		err = os.WriteFile(filepath.Join(folder, to), nil, 0o600)
	case to == "":
		err = os.Remove(filepath.Join(folder, from))
	default:
		err = os.Rename(filepath.Join(folder, from), filepath.Join(folder, to))
	}
	if err != nil {
		return err
	}
	return durable.Sync(folder)
}
