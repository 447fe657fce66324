package mail

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/richardlehane/mscfb"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// The names in a compound file, by [MS-OXMSG].
const (
	valueStream       = "__substg1.0_"
	numbersStream     = "__properties_version1.0"
	namesStorage      = "__nameid_version1.0"
	recipientStorage  = "__recip_version1.0_"
	attachmentStorage = "__attach_version1.0_"
	embeddedStorage   = valueStream + "3701000D"
)

var le = binary.LittleEndian

// Msg writes the text of a message, a contact or an appointment that Outlook saved.
func Msg(d *document.Document) error {
	whole, err := d.Whole()
	if err != nil {
		return err
	}
	file, err := mscfb.New(whole)
	if err != nil {
		return err
	}
	root, named := newItem(), namedProperties(d, file)
	items := map[string]*item{"": root}
	for _, f := range file.File[1:] { // a storage comes before what is in it
		path := strings.Join(f.Path, "/")
		owner := items[path]
		if owner == nil {
			continue
		}
		// Streams may share sectors, and so be far larger than their file.
		stream := d.Unpacking(io.LimitReader(shortReads{f}, whole.Size()))
		if !isWhole(d, f, whole.Size()) {
			d.Report(document.Damaged)
		}
		if !f.FileInfo().IsDir() {
			owner.addStream(d, f, stream, named)
		} else if inner := owner.addStorage(f.Name); inner != nil {
			items[strings.TrimPrefix(path+"/"+f.Name, "/")] = inner
		}
	}
	if len(root.values) == 0 {
		return document.Damaged
	}
	root.writeMessage(d, d.Encoding, 0)
	return nil
}

// isWhole tells if the end of a stream lies in the file, so that a file that is cut
// short is known by the streams that are not read too.
func isWhole(d *document.Document, f *mscfb.File, fileSize int64) bool {
	if f.Size == 0 || f.Size > fileSize {
		return f.Size == 0
	}
	d.Unpacked(f.Size)
	n, _ := f.ReadAt(make([]byte, 1), f.Size-1)
	return n == 1
}

// shortReads spares mscfb the long reads whose time grows with the square of their size.
type shortReads struct{ io.Reader }

func (s shortReads) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 16<<10)]) }

func (it *item) addStorage(name string) *item {
	inner := newItem()
	switch {
	case strings.HasPrefix(name, recipientStorage):
		it.recipients = append(it.recipients, inner)
	case strings.HasPrefix(name, attachmentStorage):
		it.attachments = append(it.attachments, inner)
	case name == embeddedStorage:
		it.embedded = inner
	default:
		return nil
	}
	return inner
}

func (it *item) addStream(d *document.Document, f *mscfb.File, stream io.Reader, named map[uint16]bool) {
	if f.Name == numbersStream {
		// Entries of 16 bytes follow a header whose size depends on the kind of item.
		entries := inMemory(d, stream)
		for entries = entries[len(entries)%16:]; len(entries) > 0; entries = entries[16:] {
			if le.Uint16(entries) == typeInteger {
				it.numbers[le.Uint16(entries[2:])] = le.Uint32(entries[8:])
			}
		}
		return
	}
	// These are the documents inside an OLE object, which is a storage like a message.
	if f.Name == "Package" || f.Name == "CONTENTS" {
		it.attachments = append(it.attachments, &item{values: map[uint16][]value{tagData: {{typeBinary, stream}}}})
		return
	}
	if f.Name == "WordDocument" || f.Name == "Workbook" || f.Name == "PowerPoint Document" {
		d.Report(UnreadObject)
	}
	digits, isValue := strings.CutPrefix(f.Name, valueStream)
	digits, _, isElement := strings.Cut(digits, "-")
	number, err := strconv.ParseUint(digits, 16, 32)
	tag, kind := uint16(number>>16), uint16(number)
	// The stream of a property with many values has only their lengths.
	if !isValue || err != nil || kind&typeMultiple != 0 && !isElement || tag >= tagNamed && !named[tag] {
		return
	}
	if kind &^= typeMultiple; f.Size > 0 && (kind == typeString8 || kind == typeUnicode || kind == typeBinary) {
		tag = min(tag, tagNamed)
		it.values[tag] = append(it.values[tag], value{kind, stream})
	}
}

// UnreadObject is the problem of a message with an Office 97 document as an OLE object.
const UnreadObject document.Problem = "it has a document pasted into it as an object, which is not searched; save that as a file to search it"

// namedProperties returns the tags that a file gives to the named properties that are shown.
func namedProperties(d *document.Document, file *mscfb.Reader) map[uint16]bool {
	streams := map[string][]byte{}
	for _, f := range file.File {
		if slices.Equal(f.Path, []string{namesStorage}) && (f.Name == valueStream+"00030102" || f.Name == valueStream+"00040102") {
			streams[f.Name] = inMemory(d, d.Unpacking(io.LimitReader(f, 1<<20)))
		}
	}
	named, names := map[uint16]bool{}, streams[valueStream+"00040102"]
	for entry := range slices.Chunk(streams[valueStream+"00030102"], 8) {
		if len(entry) < 8 {
			break
		}
		id, tag := le.Uint32(entry), tagNamed+le.Uint16(entry[6:])
		if isString := entry[4]&1 != 0; !isString {
			named[tag] = slices.Contains(shownNames, id)
		} else if name := (&document.Cursor{Rest: names[min(uint64(id), uint64(len(names))):]}); name.Number() == 16 {
			named[tag] = bytes.Equal(charset.Decode(name.Take(16), utf16), []byte("Keywords")) // the categories
		}
	}
	return named
}
