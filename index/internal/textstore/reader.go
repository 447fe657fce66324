package textstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrLost is the error for a text that is not at its place, or is damaged.
var ErrLost = errors.New("the stored text is lost")

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(runtime.NumCPU()), zstd.WithDecoderMaxMemory(blockSize), zstd.WithDecoderLowmem(false))
	if err != nil {
		panic(err) // the options are constants
	}
	return d
})

// Reader reads texts on one goroutine. It keeps a few packs open, since texts that were
// written one after another lie in those of several writers.
type Reader struct {
	store       *Store
	packs       map[uint32]*os.File
	block, text []byte
	isFirst     bool
}

// Reader returns a reader, which the caller closes.
func (s *Store) Reader() *Reader { return &Reader{store: s} }

// FirstReader is Reader for the one who reads each new text once. It mostly does not go to the disk.
func (s *Store) FirstReader() *Reader { return &Reader{store: s, isFirst: true} }

// Close closes the open packs.
func (r *Reader) Close() {
	for _, file := range r.packs {
		_ = file.Close()
	}
	r.packs = nil
}

func (r *Reader) open(pack uint32) (*os.File, error) {
	const mostOpen = 16
	if file := r.packs[pack]; file != nil {
		return file, nil
	}
	if r.packs == nil || len(r.packs) == mostOpen {
		r.Close()
		r.packs = map[uint32]*os.File{}
	}
	file, err := os.Open(r.store.path(pack))
	if err == nil {
		r.packs[pack] = file
	}
	return file, err
}

// Read passes a text to visit, a block at a time, until visit returns false. The
// block is valid during the call only.
func (r *Reader) Read(place Place, visit func(text []byte, last bool) bool) error {
	for at, end := place.Offset, place.Offset+place.Length; at < end; {
		text, length, err := r.blockAt(blockPlace{place.Pack, at}, end)
		if err != nil {
			return err
		}
		at += length
		if !visit(text, at == end) {
			break
		}
	}
	return nil
}

// blockAt also returns the block's length in the pack.
func (r *Reader) blockAt(at blockPlace, end int64) (text []byte, length int64, _ error) {
	if r.isFirst {
		if block, isThere := r.store.recent.take(at); isThere {
			return block.text, block.length, nil
		}
	}
	file, err := r.open(at.pack)
	if err != nil {
		return nil, 0, lost(err)
	}
	frame, err := r.frame(file, at.offset, end)
	if err != nil {
		return nil, 0, lost(err)
	}
	r.text, err = decoder().DecodeAll(frame, r.text[:0])
	if err != nil || len(r.text) == 0 {
		return nil, 0, fmt.Errorf("%w: a block of pack %d does not unpack", ErrLost, at.pack)
	}
	return r.text, 4 + int64(len(frame)), nil
}

// frame reads the block at an offset; for most texts, in one system call.
func (r *Reader) frame(file *os.File, at, end int64) ([]byte, error) {
	const guess = 32 << 10
	have := int(min(end-at, guess))
	r.block = slices.Grow(r.block[:0], guess)[:have]
	if _, err := file.ReadAt(r.block, at); err != nil {
		return nil, err
	}
	if have < 4 {
		return nil, io.EOF
	}
	size := 4 + int64(binary.LittleEndian.Uint32(r.block))
	if size > min(end-at, 2*blockSize) {
		return nil, io.EOF
	}
	if missing := int(size) - have; missing > 0 {
		r.block = slices.Grow(r.block, missing)[:size]
		if _, err := file.ReadAt(r.block[have:], at+int64(have)); err != nil {
			return nil, err
		}
	}
	return r.block[4:size], nil
}

func lost(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return err
}
