// Package unpack opens parts: it has a parser unpack each from the source, into a bounded cache.
package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Unpacker is safe for concurrent use.
type Unpacker struct {
	volumes *volumes.Volumes
	model   *model.Model
	parsers *extract.Parsers
	cache   *cache
}

// New empties the cache that an earlier process has left.
func New(f *folder.Folder, v *volumes.Volumes, m *model.Model, p *extract.Parsers) *Unpacker {
	u := &Unpacker{volumes: v, model: m, parsers: p, cache: newCache(f.Path(folder.PartsDir), capacity, f.HasRoomFor)}
	u.Close()
	return u
}

// Close empties the cache.
func (u *Unpacker) Close() { u.cache.clear() }

// ErrTooLarge is the error for a part that the cache has no room for.
var ErrTooLarge = errors.New("the part has more than 1 GB, or the disk of the index lacks the room; open its file instead")

// Unpack returns the path in the index folder of a file that has the bytes of a part.
func (u *Unpacker) Unpack(ctx context.Context, caller query.Caller, path string, part query.Part) (string, error) {
	rights := u.volumes.Rights(caller, path)
	if !rights.Owner() && !rights.MayOpen(ctx, volumes.Place{Path: path}) {
		return "", fs.ErrNotExist
	}
	file, stat, err := u.volumes.Open(ctx, path)
	if err != nil {
		return "", err
	}
	defer func() { _, _ = file.Close() }()
	key := key{path, stat, part.Locator, document.Checksum{Size: part.Size, CRC: part.CRC}}
	name, err := u.cache.fill(ctx, caller.UID, key, func(out io.Writer) error {
		return file.Lend(func(ctx context.Context, file *os.File) error {
			return u.parsers.Unpack(ctx, file, stat.Size, u.planOf(path), part, out)
		})
	})
	if err != nil {
		return "", fmt.Errorf("opening %q: %w", cmp.Or(part.Path, part.Locator), err)
	}
	return walker.Join(folder.PartsDir, name), nil
}

func (u *Unpacker) planOf(path string) extract.Plan {
	v := u.model.View()
	defer v.Close()
	id := v.Find(path)
	if id == 0 {
		return extract.Plan{}
	}
	return v.OptionsAt(path).Plan(path, v.Details(id).MIME)
}
