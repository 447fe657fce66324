package media

import (
	"bytes"
	"encoding/binary"
	"io"

	"dowsefs/index/internal/extract/document"
)

var infoChunks = document.Set("INAM IART IPRD IGNR ICRD ICMT ICOP ISBJ IKEY IENG IMUS IWRI")

// riff reads the chunks of a WAV or WebP file from an offset on.
func (t *tags) riff(file *io.SectionReader, offset int64) {
	for offset+8 <= file.Size() {
		header := t.at(file, offset, 8)
		if len(header) < 8 || header[0] < ' ' || string(header[:3]) == "TAG" {
			return // padding, or an ID3v1 tag
		}
		name, size := string(header[:4]), int64(binary.LittleEndian.Uint32(header[4:]))
		offset += 8
		switch {
		case name == "LIST" && string(t.at(file, offset, 4)) == "INFO":
			size = 4 // its chunks follow like any others
		case infoChunks[name]:
			t.addAs(roles[name], t.legacy(t.at(file, offset, size)))
		case name == "bext": // the description and the originator of a broadcast
			t.addLegacy(t.at(file, offset, min(size, 256+32)))
		case name == "id3 " || name == "ID3 ":
			t.id3v2(io.NewSectionReader(file, offset, min(size, file.Size()-offset)))
		case name == "EXIF":
			t.tiff(section(bytes.TrimPrefix(t.at(file, offset, size), []byte(exifMark))))
		case name == "XMP ":
			t.xmp(t.at(file, offset, size))
		case name != "data" && offset+size > file.Size():
			// A recorder that writes to a pipe cannot fill in the size of its data.
			t.Report(document.Damaged)
		}
		offset += size + size&1
	}
}

var (
	parentBoxes = document.Set("moov udta meta ilst")
	textBoxes   = document.Set("\xa9nam \xa9ART aART \xa9alb \xa9wrt \xa9gen \xa9day \xa9cmt \xa9lyr \xa9grp \xa9wrk \xa9nrt \xa9pub cprt desc ldes keyw gnre")
)

// boxes reads the iTunes tags of an MP4 file.
func (t *tags) boxes(file *io.SectionReader, depth int) {
	t.eachBox(file, func(name string, body *io.SectionReader) {
		switch {
		case parentBoxes[name] && depth < len(parentBoxes):
			// QuickTime's meta lacks the version that MP4's starts with.
			if name == "meta" && body.Size() >= 4 && bigEndian(t.at(body, 0, 4)) == 0 {
				body = io.NewSectionReader(body, 4, body.Size()-4)
			}
			t.boxes(body, depth+1)
		case textBoxes[name] && depth >= 3:
			t.eachBox(body, func(kind string, data *io.SectionReader) {
				value := t.at(data, 0, data.Size())
				switch {
				case kind != "data" || len(value) < 8:
				case name == "gnre":
					t.add(genre(int(bigEndian(value[8:])) - 1))
				case value[3] == 2:
					t.addAs(roles[name], decode(utf16BE, value[8:]))
				default:
					t.addAs(roles[name], t.legacy(value[8:]))
				}
			})
		}
	})
}

func (t *tags) eachBox(file *io.SectionReader, visit func(name string, body *io.SectionReader)) {
	for offset := int64(0); offset+8 <= file.Size(); {
		header, room := t.at(file, offset, 8), file.Size()-offset
		if len(header) < 8 || string(header[:3]) == "TAG" || string(header[:3]) == "ID3" {
			return
		}
		size, start := bigEndian(header[:4]), int64(8)
		switch size {
		case 0:
			size = room
		case 1:
			size, start = bigEndian(t.at(file, offset+8, 8)), 16
		}
		if size < start || size > room {
			t.Report(document.Damaged)
			if size = room; size < start {
				return
			}
		}
		visit(string(header[4:]), io.NewSectionReader(file, offset+start, size-start))
		offset += size
	}
}
