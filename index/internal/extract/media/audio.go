package media

import (
	"bytes"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// Audio reads the tags of MP3, MP4, FLAC, Ogg and WAV files.
func Audio(d *document.Document) error { return read(d, (*tags).audio) }

func (t *tags) audio(file *io.SectionReader, head string) error {
	switch {
	case head[4:8] == "ftyp":
		t.boxes(file, 0)
	case head[:4] == "OggS":
		t.ogg(file)
	case head[:4] == "RIFF":
		t.riff(file, 12)
	case head[:4] == "fLaC":
		t.flac(file, 4)
	case head[:3] == "ID3":
		end, magic := t.id3v2(file), make([]byte, 4)
		if _, err := file.ReadAt(magic, end); err == nil && string(magic) == "fLaC" {
			t.flac(file, end+4)
		}
		t.id3v1(file)
	default:
		t.id3v1(file)
	}
	return nil
}

func (t *tags) flac(file *io.SectionReader, offset int64) {
	const comments, last = 4, 0x80
	for {
		header := t.at(file, offset, 4)
		if len(header) < 4 {
			return
		}
		size := bigEndian(header[1:])
		if header[0]&^last == comments {
			t.vorbis(t.at(file, offset+4, size))
			return
		}
		if offset += 4 + size; header[0]&last != 0 || size == 0 && header[0] == 0 {
			return
		}
	}
}

// ogg reads the second packet of the first stream, where every codec has its comments.
func (t *tags) ogg(file *io.SectionReader) {
	var packet, stream []byte
	for offset, packets := int64(0), 0; packets < 2 && len(packet) < maxTag; {
		header := t.at(file, offset, 27)
		if len(header) < 27 || string(header[:4]) != "OggS" {
			t.Report(document.Damaged)
			break
		}
		if stream == nil {
			stream = header[14:18]
		}
		sizes := t.at(file, offset+27, int64(header[26]))
		offset += 27 + int64(len(sizes))
		start, size := offset, int64(0)
		for _, segment := range sizes {
			if offset += int64(segment); !bytes.Equal(stream, header[14:18]) {
				continue
			}
			switch packets {
			case 0:
				start = offset
			case 1:
				size += int64(segment)
			}
			if segment < 255 {
				packets++
			}
		}
		packet = append(packet, t.at(file, start, size)...)
	}
	for _, prefix := range []string{"\x03vorbis", "OpusTags", "\x81theora"} {
		if comments, ok := bytes.CutPrefix(packet, []byte(prefix)); ok {
			t.vorbis(comments)
			return
		}
	}
	switch first := t.at(file, 28, 5); string(first) {
	case "\x7fFLAC":
		t.vorbis(after(packet, 4))
	case "Speex":
		t.vorbis(packet)
	}
}

var vorbisFields = document.Set(`TITLE SUBTITLE VERSION ARTIST ARTISTS ALBUM ALBUMARTIST ALBUM_ARTIST COMPOSER PERFORMER CONDUCTOR
	LYRICIST AUTHOR ENSEMBLE WORK GROUPING GENRE DATE YEAR COMMENT DESCRIPTION LYRICS UNSYNCEDLYRICS
	COPYRIGHT ORGANIZATION LABEL PUBLISHER LOCATION`)

func (t *tags) vorbis(data []byte) {
	c := &document.Cursor{Rest: data}
	c.Take(c.Number()) // the encoder's name
	for count := c.Number(); count > 0 && !c.Short; count-- {
		name, value, _ := bytes.Cut(c.Take(c.Number()), []byte("="))
		field := strings.ToUpper(strings.ReplaceAll(string(name), " ", ""))
		if vorbisFields[field] {
			t.addAs(roles[field], t.legacy(value))
		}
	}
	if c.Short {
		t.Report(document.Damaged)
	}
}
