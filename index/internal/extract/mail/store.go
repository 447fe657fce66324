package mail

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/mail/pst"
	"dowsefs/index/internal/extract/markup/charset"
)

// Store reads the messages, contacts, appointments, tasks and notes of a PST or OST file. The key
// of each is the id of its node.
func Store(d *document.Document) error {
	d.Collects()
	file, err := pst.Open(d)
	if err != nil {
		return err
	}
	s := &store{Store: file, d: d, names: storeNames(file), top: file.TopFolder()}
	for node := range file.Messages(d.Start()) {
		d.Assemble(uint64(node.ID), func() { s.add(node) })
	}
	return nil
}

func (s *store) add(node pst.Node) {
	d, message := s.d, s.message(node)
	isLost := len(message.values)+len(message.recipients)+len(message.attachments) == 0
	if isLost || s.isFreeBusy(message) {
		return
	}
	folder := s.path(node.Parent, cmp.Or(d.Encoding, message.codePage()))
	render(d, message, s.reportInside, func(content io.Reader) {
		// Messages may share their blocks, and so be far larger than their file.
		d.Member(document.Member{IsMessage: true, Name: folder, Key: uint64(node.ID)}, d.Unpacking(content))
	})
}

type store struct {
	*pst.Store
	d     *document.Document
	names namedTags
	// top is the folder that holds those that Outlook shows.
	top     uint32
	folders map[uint32]folder
}

// isFreeBusy tells the one item that Outlook keeps for itself without the type of a hidden one.
func (s *store) isFreeBusy(message *item) bool {
	class := scope{rendering: &rendering{report: s.d.Report}}.line(message, tagClass)
	return class == "IPM.Microsoft.ScheduleData.FreeBusy"
}

// reportInside takes the problem of one message.
func (s *store) reportInside(err error) {
	var problem document.Problem
	if errors.As(err, &problem) {
		err = problem.Inside()
	}
	s.d.Report(err)
}

func storeNames(file *pst.Store) namedTags {
	const tagEntries, tagStrings = 3, 4
	streams := map[uint16][]byte{}
	for p := range file.Names() {
		if p.Tag == tagEntries || p.Tag == tagStrings {
			streams[p.Tag], _ = io.ReadAll(io.LimitReader(p.Open(), maxNames)) // it has no errors
		}
	}
	return readNamedTags(streams[tagEntries], streams[tagStrings])
}

// A message may have many recipients and attachments, so only these properties are kept of them.
var (
	recipientTags  = []uint16{tagRecipientType, tagDisplayName, tagAddress, tagSMTP}
	attachmentTags = []uint16{tagData, tagMethod, tagLongName, tagDisplayName, tagShortName, tagLinkedPath, tagMIMEType, tagContentID}
)

func (s *store) message(node pst.Node) *item {
	it := newItem()
	for p := range node.Properties() {
		tag := s.names.resolve(p.Tag)
		// Each of many values is read at once, so only those are that will be shown.
		if tag != 0 && (p.Type&typeMultiple == 0 || tag >= firstNamed && it.values[tag] == nil) {
			it.addProperty(tag, p)
		}
	}
	for cells := range node.Recipients() {
		recipient, _ := itemOf(slices.Values(cells), recipientTags)
		it.recipients = append(it.recipients, recipient)
	}
	for _, attached := range node.Attachments() {
		it.attachments = append(it.attachments, s.attachment(attached))
	}
	return it
}

func (s *store) attachment(node pst.Node) *item {
	it, data := itemOf(node.Properties(), attachmentTags)
	if data.Type == typeObject && it.numbers[tagMethod] != methodOLE {
		it.embedded = func() *item { return s.message(data.Object()) }
	}
	return it
}

// itemOf keeps the first property of each of some tags, and also returns that with the data.
func itemOf(properties iter.Seq[pst.Property], tags []uint16) (it *item, data pst.Property) {
	it = newItem()
	for p := range properties {
		if !slices.Contains(tags, p.Tag) || p.Type&typeMultiple != 0 || it.values[p.Tag] != nil {
			continue
		}
		it.addProperty(p.Tag, p)
		if p.Tag == tagData {
			data = p
		}
	}
	return it, data
}

func (it *item) addProperty(tag uint16, p pst.Property) {
	switch kind := p.Type &^ typeMultiple; {
	case p.Type == typeInteger || p.Type == typeTime:
		var data [8]byte
		n, _ := p.Open().Read(data[:])
		it.setFixed(tag, kind, data[:n])
	case !hasLength(kind):
	case kind == p.Type:
		it.add(tag, value{kind, p.Open})
	default:
		for _, data := range p.Values() {
			it.add(tag, valueOf(kind, data))
		}
	}
}

// folder has its name as it is stored. An 8-bit one declares no encoding.
type folder struct {
	parent uint32
	kind   uint16
	name   []byte
}

// folder returns one without a name or a parent for the root, and for one that is lost.
func (s *store) folder(id uint32) folder {
	const maxKept, longestName = 1 << 14, 1 << 10
	f, known := s.folders[id]
	if known {
		return f
	}
	if node, found := s.Folder(id); found {
		f.parent = node.Parent
		for p := range node.Properties() {
			if p.Tag == tagDisplayName {
				f.kind = p.Type
				f.name, _ = io.ReadAll(io.LimitReader(p.Open(), longestName)) // it has no errors
			}
		}
	}
	if s.folders == nil || len(s.folders) == maxKept {
		s.folders = map[uint32]folder{}
	}
	s.folders[id] = f
	return f
}

// A folder's name may have these, which would part a path.
var slashes = strings.NewReplacer("/", "∕", `\`, "⧵")

// path returns that of a folder below the top one. An OST has several, all of one name.
func (s *store) path(id uint32, page encoding.Encoding) string {
	const deepest, topInOST = 256, "IPM_SUBTREE"
	var names []string
	var passed []uint32
	for id != 0 && id != s.top && len(passed) < deepest {
		if slices.Contains(passed, id) {
			s.d.Report(document.Damaged)
			break
		}
		f := s.folder(id)
		name := charset.Clean(s.d, charset.Decode(f.name, value{kind: f.kind}.encoding(page)))
		if name == topInOST {
			break
		}
		if name != "" {
			names = append(names, slashes.Replace(oneLine(name)))
		}
		passed, id = append(passed, id), f.parent
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}
