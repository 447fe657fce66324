package contents

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/textstore"
)

// A power cut takes what was read since the last checkpoint. One comes after this time or this
// many new contents, whichever is first.
const (
	checkpointInterval = time.Second
	checkpointContents = 512
)

// keepSyncing makes checkpoints, for which nobody waits, until a store fails.
func (s *Store) keepSyncing() error {
	for s.life.Err() == nil {
		s.mu.Lock()
		s.mu.AwaitFor(s.life, checkpointInterval, func() bool { return s.admitted >= checkpointContents })
		isQuiet := s.admitted == 0
		s.admitted = 0
		s.mu.Unlock()
		if isQuiet {
			s.texts.ForgetRecent()
		}
		began := time.Now()
		if err := s.syncFiles(); err != nil {
			return err
		}
		if err := s.catalog.Sync(); err != nil {
			return err
		}
		// A slow disk has most of its time for other work.
		s.life.Sleep(min(4*time.Since(began), checkpointInterval))
	}
	return nil
}

// hasFiles reports whether a content has more than its record: a text or a thumbnail. Such a
// record comes with a row, which stays open until these are on disk.
func hasFiles(c catalog.Content) bool { return c.TextSize > 0 || c.Note.HasThumbnail }

// syncFiles brings the texts and thumbnails of all records so far to disk.
func (s *Store) syncFiles() error { return errors.Join(s.texts.Sync(), s.newThumbnails.Sync()) }

// noteThumbnail has that of a content, if it has one, synced with the next files.
func (s *Store) noteThumbnail(c catalog.Content) {
	if c.Note.HasThumbnail {
		path := s.folder.Path(ThumbnailFile(c))
		s.newThumbnails.Add(path, filepath.Dir(path), s.folder.Path(folder.ThumbnailDir), s.folder.Dir())
	}
}

// dropUnfinished drops the contents of open rows whose files a power cut has taken. The kernel
// may write a record before its files, so that is no damage: their files are simply unread again.
func (s *Store) dropUnfinished(open []catalog.Row) error {
	texts := s.TextReader()
	defer texts.Close()
	var unfinished []uint32
	for _, row := range open {
		err := s.checkFiles(texts, row.Doc)
		if errors.Is(err, textstore.ErrLost) || errors.Is(err, ErrNoThumbnail) {
			unfinished = append(unfinished, row.Doc)
		} else if err != nil {
			return err
		}
	}
	return s.drop(s.WithOwners(unfinished), func(uint32) bool { return true })
}

func (s *Store) checkFiles(texts *TextReader, doc uint32) error {
	content, err := s.catalog.Content(doc)
	if err != nil || content.Doc == 0 {
		return err
	}
	if content.Note.HasThumbnail {
		s.noteThumbnail(content) // after a kill it is there, but perhaps only in memory
		if _, err := s.Thumbnail(content); err != nil {
			return err
		}
	}
	return texts.checkSection(doc)
}

// ErrNoThumbnail is the error for a thumbnail that is missing or cut short.
var ErrNoThumbnail = errors.New("the thumbnail is lost")

// Thumbnail returns the PNG of a content that has one.
func (s *Store) Thumbnail(c catalog.Content) ([]byte, error) {
	png, err := os.ReadFile(s.folder.Path(ThumbnailFile(c)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !freedesktop.IsWhole(png) {
		return nil, ErrNoThumbnail
	}
	return png, err
}
