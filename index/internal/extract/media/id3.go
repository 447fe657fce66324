package media

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// id3Texts are the frames of plain text, as versions 2.3 and 2.4, and 2.2, name them.
var id3Texts = document.Set(`TIT1 TIT2 TIT3 TPE1 TPE2 TPE3 TPE4 TALB TCOM TEXT TYER TDRC TCOP TPUB TOPE TOAL TSST TDES GRP1
	TT1 TT2 TT3 TP1 TP2 TP3 TP4 TAL TCM TXT TYE TCR TPB TOA TOT`)

// id3v2 reads the tag at the start of a file, and returns where it ends.
func (t *tags) id3v2(file *io.SectionReader) int64 {
	header := t.at(file, 0, 10)
	if len(header) < 10 {
		return 0
	}
	const unsynchronised, extended = 0x80, 0x40
	version, flags, size := header[3], header[5], syncsafe(header[6:])
	data := t.at(file, 10, size)
	if flags&unsynchronised != 0 && version < 4 {
		data = resynchronise(data)
	}
	if flags&extended != 0 && len(data) >= 4 {
		skip := syncsafe(data[:4])
		if version < 4 {
			skip += 4
		}
		data = after(data, int(skip))
	}
	t.id3Frames(data, version, flags&unsynchronised != 0)
	return 10 + size
}

var frameName = regexp.MustCompile(`^([A-Z0-9]{3}|\x00|$)`)

func (t *tags) id3Frames(data []byte, version byte, unsynchronised bool) {
	nameSize, headerSize := 4, 10
	if version == 2 {
		nameSize, headerSize = 3, 6
	}
	for len(data) >= headerSize && data[0] != 0 && frameName.Match(data[:3]) {
		header, rest := data[:headerSize], data[headerSize:]
		size := bigEndian(header[nameSize : 2*nameSize])
		// iTunes wrote version 2.4 with the sizes of 2.3.
		if safe := syncsafe(header[nameSize : 2*nameSize]); version >= 4 && size&0x80808080 == 0 &&
			(size > int64(len(rest)) || frameName.Match(after(rest, int(safe)))) {
			size = safe
		}
		if size > int64(len(rest)) {
			t.Report(document.Damaged)
			size = int64(len(rest))
		}
		name, body := string(header[:nameSize]), rest[:size]
		data = rest[size:]
		var packed, locked bool
		switch flags := header[headerSize-1]; version {
		case 3: // A size, then a group, stand before the body.
			packed, locked = flags&0x80 != 0, flags&0x40 != 0
			body = after(body, int(flags>>7*4+flags>>5&1))
		case 4:
			if packed, locked = flags&8 != 0, flags&4 != 0; unsynchronised || flags&2 != 0 {
				body = resynchronise(body)
			}
			body = after(body, int(flags&1*4+flags>>6&1))
		}
		if locked {
			t.Report(document.Encrypted)
			continue
		}
		if packed {
			body = t.inflate(body)
		}
		if len(body) > 1 {
			t.id3Frame(name, body[0], body[1:])
		}
	}
}

var (
	genreNumber = regexp.MustCompile(`\(\d+\)|^\d+$`)
	// userTexts are where ffmpeg and others put what has a frame of its own.
	userTexts = document.Set("comment description lyrics uslt artists albumartist")
)

func (t *tags) id3Frame(name string, charset byte, body []byte) {
	described := name == "COMM" || name == "COM" || name == "USLT" || name == "ULT"
	switch {
	case id3Texts[name]:
		t.addAs(roles[name], strings.Join(t.id3Values(charset, body), "\x00"))
	case name == "TCON" || name == "TCO":
		for _, value := range t.id3Values(charset, body) {
			t.add(genreNumber.ReplaceAllStringFunc(value, func(number string) string {
				n, _ := strconv.Atoi(strings.Trim(number, "()"))
				return "\x00" + genre(n) + "\x00"
			}))
		}
	case described:
		// After the language comes a description, by which iTunes marks its own numbers.
		if values := t.id3Values(charset, after(body, 3)); !strings.HasPrefix(values[0], "iTun") {
			t.add(strings.Join(values[1:], "\x00"))
		}
	case name == "TXXX" || name == "TXX":
		values := t.id3Values(charset, body)
		if kind, _, _ := strings.Cut(values[0], "-"); userTexts[strings.ToLower(kind)] {
			t.add(strings.Join(values[1:], "\x00"))
		}
	}
}

func (t *tags) id3Values(charset byte, body []byte) []string {
	text := t.legacy(body)
	switch charset {
	case 1:
		text = strings.ReplaceAll(decode(utf16LE, body), "\ufeff", "")
	case 2:
		text = decode(utf16BE, body)
	}
	return strings.Split(text, "\x00")
}

func (t *tags) id3v1(file *io.SectionReader) {
	if file.Size() < 128 {
		return
	}
	data := t.at(file, file.Size()-128, 128)
	if len(data) < 128 || string(data[:3]) != "TAG" {
		return
	}
	fieldRoles := []role{title, author, plain, date, plain}
	for i, field := range [][]byte{data[3:33], data[33:63], data[63:93], data[93:97], data[97:127]} {
		value, _, _ := bytes.Cut(field, []byte{0})
		// A value that fills its field is often one of the newer tag, cut within a word.
		if len(value) < 28 || !t.hasPrefix(t.legacy(value)) {
			t.addAs(fieldRoles[i], t.legacy(value))
		}
	}
	if data[127] != 0 { // Blues, but mostly a byte that nobody set
		t.add(genre(int(data[127])))
	}
}

func (t *tags) hasPrefix(prefix string) bool {
	for value := range t.seen {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	return false
}

func syncsafe(data []byte) (n int64) {
	for _, b := range data {
		n = n<<7 | int64(b&0x7f)
	}
	return n
}

func resynchronise(data []byte) []byte { return bytes.ReplaceAll(data, []byte{0xff, 0}, []byte{0xff}) }
