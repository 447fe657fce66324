package textstore

import (
	"encoding/binary"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
)

// Writer appends texts to a pack that it has to itself.
type Writer struct {
	store       *Store
	pack        uint32
	file        *os.File
	start, end  int64 // of the text being written
	kept        int64 // the end of the texts that stay
	text, block []byte
	// A shared encoder would take turns among its tables, and find none in the cache.
	encoder *zstd.Encoder
}

// Writer returns a writer, to be released once the catalog has the places of its
// texts: until then their pack cannot be sealed.
func (s *Store) Writer() (*Writer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var w *Writer
	if n := len(s.idle); n > 0 {
		w, s.idle = s.idle[n-1], s.idle[:n-1]
	} else {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockSize), zstd.WithEncoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		s.last++
		file, err := os.OpenFile(s.path(s.last), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return nil, err
		}
		s.unsynced.Add(s.dir)
		w = &Writer{store: s, pack: s.last, file: file, encoder: encoder, text: make([]byte, 0, blockSize)}
	}
	s.busy[w.pack] = true
	return w, nil
}

// Write adds to the current text.
func (w *Writer) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		n := min(len(rest), blockSize-len(w.text))
		w.text, rest = append(w.text, rest[:n]...), rest[n:]
		if len(w.text) == blockSize {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(text), nil
}

func (w *Writer) flush() error {
	if len(w.text) == 0 {
		return nil
	}
	w.block = w.encoder.EncodeAll(w.text, append(w.block[:0], 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(w.block, uint32(len(w.block)-4))
	w.store.recent.put(blockPlace{w.pack, w.end}, w.text, int64(len(w.block)))
	w.text = w.text[:0]
	n, err := w.file.WriteAt(w.block, w.end)
	w.end += int64(n)
	return err
}

// Finish ends the current text and returns its place.
func (w *Writer) Finish() (Place, error) {
	if err := w.flush(); err != nil {
		return Place{}, err
	}
	place := Place{Pack: w.pack, Offset: w.start, Length: w.end - w.start}
	w.start = w.end
	w.store.unsynced.Add(w.file.Name())
	return place, nil
}

// FinishWith is Finish for a text with an outline, which follows it in blocks of its own. The place
// covers both.
func (w *Writer) FinishWith(outline []byte) (_ Place, outlineLength int64, _ error) {
	text, err := w.Finish()
	if err != nil || len(outline) == 0 {
		return text, 0, err
	}
	if _, err := w.Write(outline); err != nil {
		return text, 0, err
	}
	after, err := w.Finish()
	text.Length += after.Length
	return text, after.Length, err
}

// Restart drops the current text.
func (w *Writer) Restart() {
	if w.end > w.start {
		w.store.recent.dropFrom(blockPlace{w.pack, w.start})
		_ = w.file.Truncate(w.start) // or else the next text overwrites it
	}
	w.text, w.end = w.text[:0], w.start
}

// Copy writes a stored text again, keeps it, and returns its new place.
func (w *Writer) Copy(from Place) (Place, error) {
	file, err := os.Open(w.store.path(from.Pack))
	if err != nil {
		return Place{}, lost(err)
	}
	defer file.Close()
	n, err := io.CopyN(io.NewOffsetWriter(w.file, w.end), io.NewSectionReader(file, from.Offset, from.Length), from.Length)
	w.end += n
	if err != nil {
		return Place{}, lost(err)
	}
	defer w.Keep()
	return w.Finish()
}

// Keep has the finished texts stay. It comes before the catalog gets their places.
func (w *Writer) Keep() { w.kept = w.start }

// Reset drops all that was written since the last [Writer.Keep], and gives its room back.
func (w *Writer) Reset() {
	w.start = w.kept
	w.Restart()
}

// Release resets the writer, and gives it back.
func (w *Writer) Release() {
	w.Reset()
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, w.pack)
	if w.end < packSize {
		s.idle = append(s.idle, w)
	} else {
		_ = w.file.Close() // Sync reports what did not reach the disk
	}
}
