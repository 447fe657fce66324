package mail

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/richardlehane/mscfb"

	"dowsefs/index/internal/extract/document"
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

// Msg reads a message, a contact or an appointment that Outlook saved.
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
	for _, f := range slices.SortedFunc(slices.Values(file.File[1:]), byPath) {
		path := strings.Join(f.Path, "/")
		owner := items[path]
		if owner == nil {
			continue
		}
		open := func() io.Reader {
			_, _ = f.Seek(0, io.SeekStart) // it fails for an empty stream
			// Streams may share sectors, and so be far larger than their file.
			return d.Unpacking(io.LimitReader(shortReads{f}, whole.Size()))
		}
		if !isWhole(d, f, whole.Size()) {
			d.Report(document.Damaged)
		}
		if !f.FileInfo().IsDir() {
			owner.addStream(d, f, open, named)
		} else if inner := owner.addStorage(f.Name); inner != nil {
			items[strings.TrimPrefix(path+"/"+f.Name, "/")] = inner
		}
	}
	if len(root.values) == 0 {
		return document.Damaged
	}
	for _, it := range items {
		it.settleObject()
	}
	readItem(d, root, 0)
	return nil
}

// byPath puts a storage before what is in it, and attachments in the order of their numbers.
func byPath(a, b *mscfb.File) int {
	return cmp.Or(slices.Compare(a.Path, b.Path), strings.Compare(a.Name, b.Name))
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
		it.embedded = func() *item { return inner }
	default:
		return nil
	}
	return inner
}

// settleObject makes a file of an attachment that is an OLE object, which is a storage like a message.
func (it *item) settleObject() {
	if it.embedded == nil {
		return
	}
	inner := it.embedded()
	if inner.values[tagData] != nil || it.numbers[tagMethod] == methodOLE {
		it.embedded, it.values[tagData] = nil, inner.values[tagData]
	}
}

func (it *item) addStream(d *document.Document, f *mscfb.File, open func() io.Reader, named namedTags) {
	switch f.Name {
	case numbersStream:
		// Entries of 16 bytes follow a header whose size depends on the kind of item.
		entries := inMemory(d, open())
		for entry := range slices.Chunk(entries[len(entries)%16:], 16) {
			it.setFixed(named.resolve(le.Uint16(entry[2:])), le.Uint16(entry), entry[8:])
		}
	case "Package", "CONTENTS": // the document inside an OLE object
		it.add(tagData, value{typeBinary, open})
	case "WordDocument", "Workbook", "PowerPoint Document":
		d.Report(UnreadObject)
	}
	digits, isValue := strings.CutPrefix(f.Name, valueStream)
	digits, _, isElement := strings.Cut(digits, "-")
	number, err := strconv.ParseUint(digits, 16, 32)
	if !isValue || err != nil {
		return
	}
	tag, kind := named.resolve(uint16(number>>16)), uint16(number)&^typeMultiple
	// The stream of a property with many values has only their lengths.
	isLengths := number&typeMultiple != 0 && !isElement
	if tag != 0 && !isLengths && hasLength(kind) {
		it.add(tag, value{kind, open})
	}
}

// UnreadObject is the problem of a message with an Office 97 document as an OLE object.
const UnreadObject document.Problem = "it has a document pasted into it as an object, which is not searched; save that as a file to search it"

// namedProperties returns the tags that a file gives to the named properties that are shown.
func namedProperties(d *document.Document, file *mscfb.Reader) namedTags {
	const entries, names = valueStream + "00030102", valueStream + "00040102"
	streams := map[string][]byte{}
	for _, f := range file.File {
		if slices.Equal(f.Path, []string{namesStorage}) && (f.Name == entries || f.Name == names) {
			streams[f.Name] = inMemory(d, d.Unpacking(io.LimitReader(f, maxNames)))
		}
	}
	return readNamedTags(streams[entries], streams[names])
}
