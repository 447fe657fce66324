package upkeep

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
)

// gallery keeps the user's thumbnail cache in step with the tree. The cache goes by a file's path
// and time, so it has a copy for each name.
type gallery struct {
	mu sync.Mutex
	// generation is that of the last round without a failure, and shown what the rounds have left in the cache.
	generation uint64
	shown      map[freedesktop.Key]picture
	warned     bool
}

type picture struct {
	doc      uint32
	modified int64
}

// ShowThumbnails leaves the cache alone if nothing has changed, and nothing has failed.
func (k *Keeper) ShowThumbnails() {
	g := &k.gallery
	g.mu.Lock()
	defer g.mu.Unlock()
	generation := k.Schedule.Generation(k.Life, 0)
	if k.ThumbnailCache == "" || generation == g.generation {
		return
	}
	cache := freedesktop.Cache(k.ThumbnailCache)
	shown := map[freedesktop.Key]picture{}
	var err error
	for path, p := range model.Read(k.Model, k.pictures) {
		key := freedesktop.KeyOf(path)
		before, replaces := g.shown[key]
		if before != p && err == nil {
			err = k.show(cache, path, p, replaces)
		}
		if err == nil {
			shown[key] = p
		} else if replaces {
			shown[key] = before
		}
	}
	for key := range g.shown {
		if _, isKept := shown[key]; !isKept {
			cache.Remove(key)
		}
	}
	if err != nil && !g.warned && k.Life.Err() == nil {
		slog.Warn("file managers will lack some thumbnails", "error", err)
	}
	g.shown, g.warned = shown, err != nil
	if err == nil {
		g.generation = generation
	}
}

func (k *Keeper) show(cache freedesktop.Cache, path string, p picture, replaces bool) error {
	if err := k.Life.Err(); err != nil {
		return err
	}
	modified := time.Unix(0, p.modified)
	if !replaces && cache.Has(path, modified) {
		return nil
	}
	free, reserve := folder.FreeSpace(string(cache))
	if free < reserve {
		return fmt.Errorf("the disk of %s is nearly full", cache)
	}
	content, err := k.Contents.Record(p.doc)
	if err != nil {
		return err
	}
	png, err := k.Contents.Thumbnail(content)
	if errors.Is(err, contents.ErrNoThumbnail) {
		return k.Reread([]uint32{p.doc})
	}
	if err != nil {
		return err
	}
	return cache.Put(path, modified, png)
}

// pictures returns the files that have a thumbnail, by the paths that users see.
func (k *Keeper) pictures(v *model.View) map[string]picture {
	if !v.Settings().Reaches(folder.Deep) {
		return nil
	}
	pictures := map[string]picture{}
	for id := range v.Walk(tree.Root) {
		doc := v.HashedDoc(id)
		if doc == 0 || v.Flags(id)&tree.Unread != 0 || !v.Details(id).HasThumbnail {
			continue
		}
		path := filepath.Join(k.ShownAt, v.PathOf(id))
		if !freedesktop.IsThumbnail(path) {
			pictures[path] = picture{doc, v.Modified(id)}
		}
	}
	return pictures
}
