package document

import (
	"cmp"
	"hash/crc32"
	"hash/maphash"
	"io"
	"slices"

	"dowsefs/index/internal/outline"
)

// Member is a part: an archive's member, an attachment, or a message in a mailbox.
type Member struct {
	// Name is its path, as the file around it stores it. Of a message it is that of its folder, if any.
	Name string
	// Key rises from member to member, and lets the parser go straight to one. At 0, members are counted.
	Key uint64
	// IsMessage is set for MIME that is named by its subject.
	IsMessage bool
	// Declared spares reading the member to its end. It is nil if no header tells it.
	Declared *Checksum
	// ReadAs is a name that tells its type, if its own does not.
	ReadAs string
	// Decode gives its parser other bytes than its own, such as those of a declared charset in UTF-8.
	Decode func(io.Reader) io.Reader
}

// Checksum tells the bytes of a part from others. As an [io.Writer] it sums them up.
type Checksum struct {
	Size int64
	// CRC is that of zip and gzip.
	CRC uint32
}

func (c *Checksum) Write(p []byte) (int, error) {
	c.Size, c.CRC = c.Size+int64(len(p)), crc32.Update(c.CRC, crc32.IEEETable, p)
	return len(p), nil
}

// part is one that is being read, or the file itself.
type part struct {
	outer                   *part
	path                    string
	keys                    []uint64
	mime                    string
	isCollection, hasFields bool
	// names counts those of its members, by their hashes.
	names map[uint64]uint32
}

// layer is a file that is being read: a part, or what is wrapped or embedded in one.
type layer struct {
	part *part
	// keys lead to it from its part, and lastKey is that of its own last member.
	keys    []uint64
	lastKey uint64
	// wanted is the rest of the way to the first part that is wanted.
	wanted     outline.Locator
	isEmbedded bool
	// keysAreOffsets is only ever set for the file itself.
	keysAreOffsets bool
}

// Collects says, before any text, that the document is nothing but its members, as an archive is.
func (d *Document) Collects() {
	if p := d.layer.part; !d.layer.isEmbedded && !p.hasFields {
		p.isCollection = true
		d.mark(outline.Collection, "")
	}
}

// KeyReach is how far a parser whose keys are offsets may look ahead of a member's end.
const KeyReach = 1 << 10

// KeysAreOffsets says that each member's key is one more than its offset, and that what is read of
// a member depends on no bytes beyond [KeyReach]. So a file that has grown need not be read from its start.
func (d *Document) KeysAreOffsets() { d.layer.keysAreOffsets = d.depth == 0 }

// Start returns the lowest key that is wanted. A parser that can go straight there does.
func (d *Document) Start() uint64 {
	if len(d.layer.wanted) == 0 {
		return 0
	}
	return d.layer.wanted[0]
}

// Identified notes the MIME type of a part. That of what it wraps or embeds is not the part's.
func (d *Document) Identified(mime string) { d.layer.part.mime = cmp.Or(d.layer.part.mime, mime) }

// Mention adds a name that is text of the file, but of none of its parts.
func (d *Document) Mention(name string) {
	if name != "" {
		d.Break()
		d.mark(outline.Mention, "", uint64(len(name)+len("\n")))
		d.Add(name)
		d.AddRune('\n')
	}
}

// Member adds the name and the text of a part. What is wrong with it is reported, and this document goes on.
func (d *Document) Member(m Member, content io.Reader) {
	key, wanted, isWanted := d.nextKey(m.Key)
	if !isWanted {
		return
	}
	d.deliver(wanted, content)
	outer := d.layer.part
	standsAlone := outer.isOnlyInCollections()
	d.Break()
	if standsAlone && d.isSectionFull() {
		d.cut(outer, d.resumableAt(key))
	}
	if standsAlone && m.IsMessage {
		d.reach(key)
	}
	p := d.begin(m, key)
	var sum *Checksum
	defer func() { d.end(p, sum) }()
	counted := new(Checksum)
	if m.Declared == nil {
		content = io.TeeReader(content, counted)
	}
	read := func(content io.Reader) { d.readMember(m, &layer{part: p, wanted: wanted}, content) }
	if standsAlone && m.IsMessage {
		d.withOwnLimits(content, read)
	} else {
		read(content)
	}
	if m.Declared == nil {
		_, err := io.Copy(io.Discard, content)
		d.report(err, true)
	}
	sum = cmp.Or(m.Declared, counted)
	d.Break()
}

// Assemble is for a message that takes work before it is a [Document.Member]. If that work
// panics, hangs or crashes, the messages after it are still read.
func (d *Document) Assemble(key uint64, work func()) {
	d.reach(key)
	d.parse(d, func(*Document) error {
		work()
		return nil
	})
}

func (d *Document) reach(key uint64) {
	if d.depth == 0 {
		d.Flush()
		d.stopAt(d.sink.Reach(key))
	}
}

// deliver ends a job that has come to the bytes which it is to open.
func (d *Document) deliver(wanted outline.Locator, content io.Reader) {
	if d.IsOpening() && len(wanted) == 0 {
		_, err := io.Copy(d.opened, content)
		d.Stop(cmp.Or(err, errOpened))
	}
}

// nextKey also returns what is wanted inside the member.
func (d *Document) nextKey(given uint64) (key uint64, inside outline.Locator, isWanted bool) {
	l := d.layer
	l.lastKey = cmp.Or(given, l.lastKey+1)
	switch {
	case l.lastKey < d.Start():
		return 0, nil, false
	case !d.IsOpening():
		return l.lastKey, nil, true
	case l.lastKey > d.Start():
		d.Stop(ErrNoPart)
	}
	return l.lastKey, l.wanted[1:], true
}

func (p *part) isOnlyInCollections() bool {
	return p == nil || p.isCollection && p.outer.isOnlyInCollections()
}

func (d *Document) resumableAt(key uint64) uint64 {
	if d.layer.keysAreOffsets {
		return key
	}
	return 0
}

func (d *Document) begin(m Member, key uint64) *part {
	p := &part{outer: d.layer.part, keys: append(slices.Clone(d.layer.keys), key), path: outline.SafePath(m.Name)}
	kind := outline.Message
	if !m.IsMessage {
		kind, p.path = outline.Member, p.outer.distinct(cmp.Or(p.path, "unnamed"))
	}
	p.hasFields = m.IsMessage
	d.Mention(m.Name)
	d.mark(kind, p.path, p.keys...)
	return p
}

var nameSeed = maphash.MakeSeed()

// distinct numbers a path that an earlier member has.
func (p *part) distinct(name string) string {
	if p.names == nil {
		p.names = map[uint64]uint32{}
	}
	hash := maphash.String(nameSeed, name)
	p.names[hash]++
	if p.names[hash] == 1 {
		return name
	}
	return p.distinct(outline.Numbered(name, p.names[hash]))
}

// end takes nil for a part that was cut short.
func (j *Job) end(p *part, sum *Checksum) {
	if sum == nil {
		j.markAnyway(outline.End, "")
		return
	}
	j.span += sum.Size
	j.markAnyway(outline.End, p.mime, uint64(sum.Size), uint64(sum.CRC))
}

func (d *Document) readMember(m Member, l *layer, content io.Reader) {
	name := cmp.Or(m.ReadAs, m.Name)
	if m.IsMessage {
		name = "message.eml"
	}
	if m.Decode != nil {
		content = m.Decode(content)
	}
	d.descend(name, l, content)
}

// Unwrap reads the one content of a compressed or signed file by its own type, which the name helps
// to tell. Its fields, places and members are this document's.
func (d *Document) Unwrap(name string, content io.Reader) {
	d.include(name, content, d.layer.isEmbedded)
}

// Embed is Unwrap for an object in this document, whose fields and places are not the document's.
func (d *Document) Embed(name string, content io.Reader) { d.include(name, content, true) }

func (d *Document) include(name string, content io.Reader, isEmbedded bool) {
	key, wanted, isWanted := d.nextKey(0)
	if !isWanted {
		return
	}
	d.deliver(wanted, content)
	keys := append(slices.Clone(d.layer.keys), key)
	d.Break()
	d.descend(name, &layer{part: d.layer.part, keys: keys, wanted: wanted, isEmbedded: isEmbedded}, content)
	d.Break()
}

func (d *Document) descend(name string, l *layer, content io.Reader) {
	if d.depth == MaxDepth {
		d.report(TooDeep, false)
		return
	}
	d.parse(&Document{Name: name, Encoding: d.Encoding, Job: d.Job, layer: l, depth: d.depth + 1, stream: content}, d.members)
}
