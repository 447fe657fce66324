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

func surveyOf(root string) (s survey) {
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		check(err)
		if !entry.IsDir() {
			s.files++
		}
		if entry.Type().IsRegular() {
			info := must(entry.Info())
			s.regular = append(s.regular, path[len(root)+1:])
			s.bytes += float64(info.Size())
			s.allocated += 512 * float64(info.Sys().(*syscall.Stat_t).Blocks)
		}
		return nil
	}))
	return s
}

// tree is a generated source. All its files lie below the folder "top". Each
// holds a needle that no other does, and all of the shared words.
type tree struct {
	name, dir        string
	files, perFolder int
}

const sharedWords = 10

func needle(file int) string     { return fmt.Sprintf("needle%d", file) }
func needleFile(file int) string { return fmt.Sprintf("f%d.txt", file) }
func sharedWord(n int) string    { return fmt.Sprintf("every%d", n) }

func (t tree) folderOf(file int) string {
	folder := file / t.perFolder
	return fmt.Sprintf("top/d%d/d%d", folder/100, folder%100)
}

// pick spreads the runs over the files, without repeats, as the factor is prime.
func (t tree) pick(run int) int { return (run + 1) * 7919 % t.files }

func (b *bench) tree(files, perFolder int) tree {
	t := tree{name: fmt.Sprintf("tree-%d-by-%d", files, perFolder), files: files, perFolder: perFolder}
	t.dir = b.kept(t.name, func(root string) {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range files {
			text := []byte(needle(i))
			for n := range sharedWords {
				text = fmt.Appendf(text, " %s w%d w%d", sharedWord(n), random.IntN(100), random.IntN(20_000))
			}
			writeFile(filepath.Join(root, t.folderOf(i), needleFile(i)), text)
			check(b.ctx.Err())
		}
	})
	// Earlier rows leave these behind.
	if moved := filepath.Join(t.dir, "moved"); exists(moved) {
		check(os.Rename(moved, filepath.Join(t.dir, "top")))
	}
	check(os.RemoveAll(filepath.Join(t.dir, scratch)))
	return t
}

// firstFolder holds all the files of a tree that has only one.
const firstFolder = "top/d0/d0"

func (b *bench) mountTree(files, perFolder int) (tree, *mount) {
	t := b.tree(files, perFolder)
	return t, b.mount(t.name, t.dir)
}

func (b *bench) needleTrial(t tree, m *mount) trial {
	return func(run int) float64 { return b.listing("-U", m.folder(needle(t.pick(run))), 1) }
}
