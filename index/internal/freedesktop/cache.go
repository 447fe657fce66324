// Package freedesktop writes to the thumbnail cache that file managers share, by the
// Thumbnail Managing Standard.
package freedesktop

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cache is the folder "thumbnails" of a user's cache.
type Cache string

// sizeFolder has the thumbnails of up to 256 pixels.
const sizeFolder = "large"

// Key names the thumbnail of a path.
type Key [md5.Size]byte

// KeyOf takes an absolute path.
func KeyOf(path string) Key { return md5.Sum([]byte(uriOf(path))) }

// uriOf must escape just what GLib does, as the key is a digest of its spelling.
func uriOf(path string) string {
	uri := []byte("file://")
	for _, b := range []byte(path) {
		if lower := b | 0x20; 'a' <= lower && lower <= 'z' || strings.IndexByte("0123456789!$&'()*+,-./:=@_~", b) >= 0 {
			uri = append(uri, b)
		} else {
			uri = fmt.Appendf(uri, "%%%02X", b)
		}
	}
	return string(uri)
}

func (c Cache) file(key Key) string {
	return filepath.Join(string(c), sizeFolder, fmt.Sprintf("%x.png", key))
}

// IsThumbnail reports whether a file lies in such a cache, and so must get no thumbnail.
func IsThumbnail(path string) bool {
	folder, name := filepath.Split(path)
	return len(name) == 2*md5.Size+len(".png") && strings.HasSuffix(filepath.Dir(filepath.Clean(folder)), "thumbnails")
}

// A PNG starts with its signature and a header of fixed size, and ends in one way.
const (
	pngStart   = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR"
	headerSize = len(pngStart) + 13 + crc32.Size
	pngEnd     = "IEND\xae\x42\x60\x82"
)

// IsWhole reports whether a PNG has its start and its end.
func IsWhole(png []byte) bool {
	return len(png) > headerSize && bytes.HasPrefix(png, []byte(pngStart)) && bytes.HasSuffix(png, []byte(pngEnd))
}

func textChunk(key, value string) []byte {
	body := []byte("tEXt" + key + "\x00" + value)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt"))), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
}

func timeChunk(modified time.Time) []byte {
	return textChunk("Thumb::MTime", strconv.FormatInt(modified.Unix(), 10))
}

// Has reports whether any program has left a current thumbnail of a file. One that a power cut has
// left without its end is none.
func (c Cache) Has(path string, modified time.Time) bool {
	file, err := os.Open(c.file(KeyOf(path)))
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 1024)
	n, _ := file.Read(head)
	return bytes.Contains(head[:n], timeChunk(modified)) && hasEnd(file)
}

func hasEnd(png *os.File) bool {
	if _, err := png.Seek(-int64(len(pngEnd)), io.SeekEnd); err != nil {
		return false
	}
	end, _ := io.ReadAll(png)
	return string(end) == pngEnd
}

// Put stores a whole PNG as the thumbnail of a file.
func (c Cache) Put(path string, modified time.Time, png []byte) error {
	return WriteFile(c.file(KeyOf(path)), slices.Concat(png[:headerSize], timeChunk(modified), textChunk("Thumb::URI", uriOf(path)), png[headerSize:]))
}

// Remove drops a thumbnail, if it can.
func (c Cache) Remove(key Key) { _ = os.Remove(c.file(key)) }

// WriteFile stores a thumbnail as the standard asks: for its owner alone, and whole or
// not at all.
func WriteFile(path string, png []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "dowsefs-")
	if err != nil {
		return err
	}
	_, err = file.Write(png)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
