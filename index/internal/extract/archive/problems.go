package archive

import (
	"errors"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/nwaples/rardecode/v2"
	"github.com/ulikunitz/xz/lzma"

	"dowsefs/index/internal/extract/document"
)

// The problems of archives.
const (
	// Unsupported is that of data that is sound, but packed in a rare way.
	Unsupported document.Problem = "it is compressed by a method that cannot be read, so some text is missing; " +
		"unpack it, or pack it again as a plain zip"
	Split document.Problem = "it is one piece of a split archive, so some or all of its text is missing; " +
		"unpack the archive, or pack it again as one file"
	LegacyNames document.Problem = "it holds names that are not UTF-8, which may be misread and so not found; " +
		"name their encoding with --encoding, as in --encoding 'old.zip=ibm866', or pack it again with a newer program"
)

// explain tells what a library cannot do from what is damaged.
func explain(err error) error {
	is := func(target error) bool { return errors.Is(err, target) }
	var wideWindow *lzma.ErrDictSize
	isWide := errors.As(err, &wideWindow)
	switch {
	case err == nil:
		return nil
	case is(rardecode.ErrArchiveEncrypted), is(rardecode.ErrArchivedFileEncrypted):
		return document.Encrypted
	case is(rardecode.ErrMultiVolume), is(rardecode.ErrBadVolumeNumber):
		return Split
	case is(rardecode.ErrDictionaryTooLarge):
		return document.LargeMember
	case is(rardecode.ErrUnsupportedDecoder), is(rardecode.ErrUnknownDecoder), is(rardecode.ErrMultipleDecoders),
		is(zstd.ErrWindowSizeExceeded), is(zstd.ErrUnknownDictionary), isWide:
		return Unsupported
	// The packages for xz and 7z export no error for this.
	case strings.Contains(err.Error(), "unsupported filter"), strings.Contains(err.Error(), "unsupported compression"):
		return Unsupported
	}
	return err
}
