package index

import (
	"context"
	"errors"
	"slices"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
)

// repack rewrites the packs that are mostly dead, and joins small ones.
func (ix *Index) repack() error {
	const small, mostSmall, worthwhile = 1 << 20, 3, 64 << 10
	sizes, err := ix.texts.Sizes()
	if err != nil {
		return err
	}
	live := map[uint32]int64{}
	if err := ix.eachText(func(c catalog.Content) error { live[c.Text.Pack] += c.Text.Length; return nil }); err != nil {
		return err
	}
	smallOnes := 0
	for _, size := range sizes {
		if size < small {
			smallOnes++
		}
	}
	var sealed []uint32
	for pack, size := range sizes {
		wasted := size-live[pack] > max(live[pack], worthwhile) || live[pack] == 0 && size > 0
		if (wasted || size < small && smallOnes > mostSmall) && ix.texts.Seal(pack) {
			sealed = append(sealed, pack)
		}
	}
	if len(sealed) == 0 {
		return nil
	}
	return ix.emptyPacks(sealed)
}

func (ix *Index) emptyPacks(packs []uint32) error {
	var moved []catalog.Content
	var lost []uint32
	err := ix.eachText(func(c catalog.Content) error {
		if !slices.Contains(packs, c.Text.Pack) {
			return nil
		}
		writer, err := ix.texts.Writer()
		if err != nil {
			return err
		}
		defer writer.Release()
		if c.Text, err = writer.Copy(c.Text); err == nil {
			moved = append(moved, c)
		} else if errors.Is(err, textstore.ErrLost) {
			lost, err = append(lost, c.Doc), nil
		}
		return errors.Join(err, context.Cause(ix.ctx))
	})
	if err == nil {
		err = ix.texts.Sync()
	}
	if err != nil {
		return err
	}
	ix.reread(lost)
	ix.writer.Lock()
	for _, c := range moved {
		if ix.contents.known.Contains(c.Doc) {
			ix.catalog.PutContent(c)
		}
	}
	ix.writer.Unlock()
	err = ix.catalog.Sync()
	for _, pack := range packs {
		if err == nil {
			err = ix.texts.Remove(pack)
		}
	}
	return err
}

// eachText visits the records that have text, the queued ones too.
func (ix *Index) eachText(visit func(catalog.Content) error) error {
	if err := ix.catalog.Await(0); err != nil {
		return err
	}
	return ix.catalog.Contents(func(c catalog.Content) error {
		if c.TextSize == 0 {
			return nil
		}
		return visit(c)
	})
}
