package index

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/tree"
)

// thumbnailFile is where in the index folder the thumbnail of a content lies.
func thumbnailFile(c catalog.Content) string {
	return filepath.Join(thumbnailDir, fmt.Sprintf("%x/%x-%08x.png", c.Hash[:1], c.Hash[1:16], crc32.ChecksumIEEE([]byte(c.Note.Method))))
}

// thumbnailPath is one that other processes can open.
func (ix *Index) thumbnailPath(c catalog.Content) string {
	dir := ix.dir
	if target, err := os.Readlink(dir); err == nil && strings.HasPrefix(dir, "/proc/") {
		dir = target
	}
	return filepath.Join(dir, thumbnailFile(c))
}

// makeThumbnail stores none for a picture that does not decode.
func (r *reader) makeThumbnail(file *os.File, size int64, plan extract.Plan, c *catalog.Content) error {
	png, problem, err := r.parsers.Thumbnail(r.ctx, file, size, plan)
	if c.Note.Problem = problem; png == nil || err != nil {
		return err
	}
	if size < heavySize { // of a video, the times have to tell
		if err := r.checkHash(io.NewSectionReader(file, 0, size), c.Hash); err != nil {
			return err
		}
	}
	c.Note.HasThumbnail = true
	return r.fault(freedesktop.WriteFile(filepath.Join(r.dir, thumbnailFile(*c)), png))
}

// gallery keeps the user's thumbnail cache in step with the tree. The cache goes by a
// file's path and time, so it has a copy for each name.
type gallery struct {
	mu sync.Mutex
	// generation is that of the last round, and shown what that left in the cache.
	generation uint64
	shown      map[freedesktop.Key]picture
	warned     bool
}

type picture struct {
	doc      uint32
	modified int64
}

// showThumbnails leaves the cache alone if nothing has changed.
func (ix *Index) showThumbnails() {
	g := &ix.gallery
	g.mu.Lock()
	defer g.mu.Unlock()
	generation := ix.Generation(ix.ctx, 0)
	if ix.options.Thumbnails == "" || ix.options.Passive || generation == g.generation {
		return
	}
	cache := freedesktop.Cache(ix.options.Thumbnails)
	shown := map[freedesktop.Key]picture{}
	var err error
	for path, p := range ix.pictures() {
		key := freedesktop.KeyOf(path)
		if shown[key] = p; g.shown[key] != p && err == nil && ix.ctx.Err() == nil {
			_, replaces := g.shown[key]
			err = ix.showThumbnail(cache, path, p, replaces)
		}
	}
	for key := range g.shown {
		if _, kept := shown[key]; !kept {
			cache.Remove(key)
		}
	}
	if err != nil && !g.warned {
		slog.Warn("file managers will lack some thumbnails", "error", err)
	}
	g.generation, g.shown, g.warned = generation, shown, err != nil
}

func (ix *Index) showThumbnail(cache freedesktop.Cache, path string, p picture, replaces bool) error {
	modified := time.Unix(0, p.modified)
	if !replaces && cache.Has(path, modified) {
		return nil
	}
	if free, reserve := freeSpace(string(cache)); free < reserve {
		return fmt.Errorf("the disk of %s is nearly full", cache)
	}
	content, err := ix.catalog.Content(p.doc)
	if err != nil {
		return err
	}
	png, err := os.ReadFile(filepath.Join(ix.dir, thumbnailFile(content)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !freedesktop.IsWhole(png) {
		ix.reread([]uint32{p.doc}) // a power cut took it
		return nil
	}
	if err != nil {
		return err
	}
	return cache.Put(path, modified, png)
}

// pictures returns the files that have a thumbnail, by the paths that users see.
func (ix *Index) pictures() map[string]picture {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.settings.Mode != Deep && len(ix.settings.Deepened) == 0 {
		return nil
	}
	pictures := map[string]picture{}
	for id := range ix.tree.Walk(tree.Root) {
		if doc := ix.hashedDoc(id); doc != 0 && ix.tree.Flags(id)&tree.Unread == 0 && ix.tree.Note(ix.tree.NoteOf(id)).HasThumbnail {
			if path := filepath.Join(ix.options.ShownAt, ix.tree.Path(tree.Root, id)); !freedesktop.IsThumbnail(path) {
				pictures[path] = picture{doc, ix.tree.Modified(id)}
			}
		}
	}
	return pictures
}
