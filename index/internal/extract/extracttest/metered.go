package extracttest

import "io"

// Metered is a file that counts the bytes read of it.
type Metered struct {
	io.ReaderAt
	Bytes int
}

// ReadAt implements [io.ReaderAt].
func (m *Metered) ReadAt(p []byte, offset int64) (int, error) {
	m.Bytes += len(p)
	return m.ReaderAt.ReadAt(p, offset)
}
