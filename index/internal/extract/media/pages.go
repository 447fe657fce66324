package media

import (
	"image"
	"io"
	"slices"

	_ "github.com/kovidgoyal/imaging" // for its decoders

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/outline"
)

// The limits on a picture that is given to OCR.
const (
	MaxScanPixels = 100_000_000
	maxPages      = 10_000
)

// ManyPages is the problem of a TIFF file past the limit.
const ManyPages document.Problem = "it has more than 10,000 pages, so OCR reads only the first 10,000; split it"

// Scan marks a picture for OCR, or each page of a TIFF file.
func Scan(d *document.Document) error { return read(d, (*tags).scan) }

func (t *tags) scan(file *io.SectionReader, head string) error {
	if head[:2] == "II" || head[:2] == "MM" {
		t.tiffPages(file)
		return nil
	}
	size, _, err := image.DecodeConfig(file)
	if err != nil || head[4:8] == "ftyp" {
		t.Scanned(1, outline.OddPicture)
	} else {
		t.Scanned(1, formOf(int64(size.Width), int64(size.Height)))
	}
	return nil
}

func formOf(width, height int64) outline.Form {
	if float64(width)*float64(height) > MaxScanPixels {
		return outline.HugePicture
	}
	return outline.Picture
}

// tiffPages takes each directory for a page, as Tesseract counts them.
func (t *tags) tiffPages(file *io.SectionReader) {
	f, offset := t.openTIFF(file)
	var passed []int64
	for offset != 0 && !slices.Contains(passed, offset) {
		if len(passed) == maxPages {
			t.Report(ManyPages)
			return
		}
		passed = append(passed, offset)
		var entries [][]byte
		entries, offset = f.entries(offset)
		if len(entries) == 0 {
			return
		}
		t.OnPage(len(passed))
		t.Scanned(len(passed), formOf(f.dimension(entries, tagWidth), f.dimension(entries, tagHeight)))
	}
}

const tagWidth, tagHeight = 0x0100, 0x0101

// dimension returns the one number of a tag, or 0.
func (f tiffFile) dimension(entries [][]byte, tag uint16) int64 {
	const typeShort = 3
	for _, entry := range entries {
		if f.order.Uint16(entry) != tag {
			continue
		}
		value := entry[4+f.word:]
		if f.order.Uint16(entry[2:]) == typeShort {
			return f.number(value[:2])
		}
		return f.number(value[:4])
	}
	return 0
}
