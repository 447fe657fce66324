package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
)

// survey is what lies below a folder.
type survey struct {
	regular          []string // relative paths
	files            int      // all but folders, as dowsefs counts
	bytes, allocated float64
}

func surveyOf(root string) (s survey, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		s.files++
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		s.regular = append(s.regular, path[len(root)+1:])
		s.bytes += float64(info.Size())
		s.allocated += 512 * float64(info.Sys().(*syscall.Stat_t).Blocks)
		return nil
	})
	return s, err
}

// tree is a generated source. All its files lie below the folder "top". Each
// holds a needle that no other does, and all of the shared words.
type tree struct {
	name, dir string
	files     int
}

const sharedWords = 10

func needle(file int) string     { return fmt.Sprintf("needle%d", file) }
func needleFile(file int) string { return fmt.Sprintf("f%d.txt", file) }
func sharedWord(n int) string    { return fmt.Sprintf("every%d", n) }

// pick spreads the runs over the files, without repeats, as the factor is prime.
func (t tree) pick(run int) int { return (run + 1) * 7919 % t.files }

func (b *bench) tree(files, perFolder int) (t tree, err error) {
	t = tree{name: fmt.Sprintf("tree-%d-by-%d", files, perFolder), files: files}
	t.dir, err = b.kept(t.name, func(root string) error {
		random := rand.New(rand.NewPCG(1, 2))
		var dir string
		for i := range files {
			if i%perFolder == 0 {
				dir = filepath.Join(root, "top", fmt.Sprintf("d%d", i/perFolder/100), fmt.Sprintf("d%d", i/perFolder%100))
				if err := os.MkdirAll(dir, 0o755); err != nil {
					return err
				}
			}
			text := []byte(needle(i))
			for n := range sharedWords {
				text = fmt.Appendf(text, " %s w%d w%d", sharedWord(n), random.IntN(100), random.IntN(20_000))
			}
			if err := os.WriteFile(filepath.Join(dir, needleFile(i)), text, 0o644); err != nil {
				return err
			}
			if err := b.ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return t, err
	}
	// Earlier rows leave these behind.
	if moved := filepath.Join(t.dir, "moved"); exists(moved) {
		if err := os.Rename(moved, filepath.Join(t.dir, "top")); err != nil {
			return t, err
		}
	}
	return t, os.RemoveAll(filepath.Join(t.dir, scratch))
}

// firstFolder holds all the files of a tree that has only one.
const firstFolder = "top/d0/d0"

func (b *bench) mountTree(files, perFolder int) (tree, *mount, error) {
	t, err := b.tree(files, perFolder)
	if err != nil {
		return t, nil, err
	}
	m, err := b.mount(t.name, t.dir)
	return t, m, err
}

func (b *bench) needleTrial(t tree, m *mount) trial {
	return func(run int) (float64, error) { return b.listing("-U", m.folder(needle(t.pick(run))), 1) }
}
