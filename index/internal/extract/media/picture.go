package media

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
)

const exifMark = "Exif\x00\x00"

// Picture reads the EXIF, IPTC and XMP of JPEG, PNG, WebP, TIFF, HEIC and AVIF
// files, and of the raw formats that are built on TIFF.
func Picture(d *document.Document) error { return read(d, (*tags).picture) }

func (t *tags) picture(file *io.SectionReader, head string) error {
	switch {
	case head[:2] == "\xff\xd8":
		t.jpeg(file)
	case head[:4] == "\x89PNG":
		t.png(file)
	case head[:4] == "RIFF":
		t.riff(file, 12)
	case head[:2] == "II" || head[:2] == "MM":
		t.tiff(file)
	case head[4:8] == "ftyp":
		t.heif(file)
	default:
		return document.Damaged
	}
	return nil
}

// jpeg reads the segments that come before the picture itself.
func (t *tags) jpeg(file *io.SectionReader) {
	const app1, app13, comment, scan, end = 0xe1, 0xed, 0xfe, 0xda, 0xd9
	// These two may each be spread over several segments.
	var photoshop, moreXMP []byte
	for offset := int64(2); ; {
		header := t.at(file, offset, 4)
		if len(header) < 4 || header[0] == 0xff && (header[1] == scan || header[1] == end) {
			break
		}
		if header[0] != 0xff || header[1] == 0xff || header[1] == 0 { // filling, which viewers skip
			if offset++; offset > maxTag {
				t.Report(document.Damaged)
				break
			}
			continue
		}
		size := bigEndian(header[2:])
		if marker := header[1]; marker == app1 || marker == app13 || marker == comment {
			body := t.at(file, offset+4, size-2)
			switch name, rest, _ := bytes.Cut(body, []byte{0}); {
			case marker == comment:
				t.addLegacy(body)
			case string(name) == "Exif":
				t.tiff(section(after(rest, 1)))
			case string(name) == "http://ns.adobe.com/xap/1.0/":
				t.xmp(rest)
			case string(name) == "http://ns.adobe.com/xmp/extension/" && len(moreXMP) < maxTag:
				moreXMP = append(moreXMP, after(rest, 32+4+4)...) // a digest, a size and an offset
			case string(name) == "Photoshop 3.0" && len(photoshop) < maxTag:
				photoshop = append(photoshop, rest...)
			}
		}
		offset += 2 + size
	}
	t.xmp(moreXMP)
	t.photoshop(photoshop)
}

var pngKeywords = document.Set("title author description copyright comment disclaimer warning source keywords subject artist caption label")

func (t *tags) png(file *io.SectionReader) {
	for offset := int64(8); ; {
		header := t.at(file, offset, 8)
		if len(header) < 8 || string(header[4:]) == "IEND" {
			return
		}
		size := bigEndian(header[:4])
		switch name := string(header[4:]); name {
		case "eXIf":
			t.tiff(section(bytes.TrimPrefix(t.at(file, offset+8, size), []byte(exifMark))))
		case "tEXt", "zTXt", "iTXt":
			t.pngText(name, t.at(file, offset+8, size))
		case "\x00\x00\x00\x00":
			t.Report(document.Damaged)
			return
		}
		offset += 12 + size
	}
}

func (t *tags) pngText(chunk string, body []byte) {
	name, text, _ := bytes.Cut(body, []byte{0})
	keyword := strings.ToLower(string(name))
	profile, isProfile := strings.CutPrefix(keyword, "raw profile type ")
	if !pngKeywords[keyword] && !isProfile && keyword != "xml:com.adobe.xmp" {
		return
	}
	if chunk == "zTXt" {
		text = t.inflate(after(text, 1))
	} else if chunk == "iTXt" && len(text) > 2 {
		packed := text[0] != 0
		parts := bytes.SplitN(text[2:], []byte{0}, 3) // a language, the keyword in it, the text
		if text = parts[len(parts)-1]; packed {
			text = t.inflate(text)
		}
	}
	if isProfile {
		// ImageMagick's form: lines with a name and a size, then hexadecimal.
		lines := bytes.SplitN(bytes.TrimSpace(text), []byte("\n"), 3)
		text, _ = hex.AppendDecode(nil, bytes.ReplaceAll(lines[len(lines)-1], []byte("\n"), nil))
	}
	switch {
	case pngKeywords[keyword]:
		t.addAs(roles[keyword], t.legacy(text))
	case !isProfile || profile == "xmp":
		t.xmp(text)
	case profile == "exif" || profile == "app1" && bytes.HasPrefix(text, []byte(exifMark)):
		t.tiff(section(bytes.TrimPrefix(text, []byte(exifMark))))
	case profile == "iptc" || profile == "8bim":
		t.photoshop(text)
		t.iptc(text)
	}
}
