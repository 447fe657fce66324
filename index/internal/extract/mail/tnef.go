package mail

import (
	"bytes"
	"io"
	"time"

	"dowsefs/index/internal/extract/document"
)

// TNEFSignature starts a winmail.dat.
const TNEFSignature = "\x78\x9f\x3e\x22"

// TNEF reads a winmail.dat, in which Outlook sends a formatted body and attachments by [MS-OXTNEF].
func TNEF(d *document.Document) error {
	readItem(d, readTNEF(d, inMemory(d, d)), 0)
	return nil
}

// tnef reads a winmail.dat as the rest of the message that it is in, which has the date.
func tnef(d *document.Document, r io.Reader, depth int) error {
	if depth > document.MaxDepth {
		return document.TooDeep
	}
	message := readTNEF(d, inMemory(d, r))
	for _, tag := range []uint16{tagSent, tagDelivered, tagCreated} {
		delete(message.times, tag)
	}
	delete(message.values, tagTransportHeader)
	readItem(d, message, depth+1)
	return nil
}

// padded takes a length and that many bytes, which are filled up to a multiple of four.
func padded(c *document.Cursor) []byte {
	size := c.Number()
	data := c.Take(size)
	c.Take(min(-size%4, uint32(len(c.Rest))))
	return data
}

// maxValues is how many attributes, and how many recipients, a message in TNEF may have.
const maxValues = 1 << 16

func readTNEF(d *document.Document, data []byte) *item {
	const (
		subject, body, codePage, messageProperties, recipientTable = 0x8004, 0x800c, 0x9007, 0x9003, 0x9004
		newAttachment, title, content, attachmentProperties        = 0x9002, 0x8010, 0x800f, 0x9005
		from, sent                                                 = 0x8000, 0x8005
		smallest                                                   = 11
	)
	message, attachment, c := newItem(), newItem(), &document.Cursor{Rest: data}
	c.Take(6) // the signature and a key
	for count := 0; len(c.Rest) >= smallest; count++ {
		c.Take(1) // the level
		id := uint16(c.Number())
		attribute := &document.Cursor{Rest: c.Take(c.Number())}
		c.Take(2) // a checksum
		text := []value{valueOf(typeString8, attribute.Rest)}
		switch id {
		case subject:
			message.values[tagSubject] = text
		case from:
			message.readSender(attribute.Rest)
		case sent:
			message.readDate(attribute.Rest)
		case body:
			message.values[tagBody] = text
		case codePage:
			message.numbers[tagPage] = attribute.Number()
		case messageProperties:
			message.readProperties(d, attribute)
		case recipientTable:
			for rows := attribute.Number(); rows > 0 && !attribute.Short && len(message.recipients) < maxValues; rows-- {
				recipient := newItem()
				recipient.readProperties(d, attribute)
				message.recipients = append(message.recipients, recipient)
			}
		case newAttachment:
			attachment = newItem()
			message.attachments = append(message.attachments, attachment)
		case title:
			attachment.values[tagShortName] = text
		case content:
			attachment.values[tagData] = text
		case attachmentProperties:
			attachment.readProperties(d, attribute)
		}
		if attribute.Short || c.Short || count == maxValues {
			d.Report(document.Damaged)
			break
		}
	}
	return message
}

// readSender takes a header with the sizes of a name and an address, and then those. The address
// begins with its type. Properties, which come later, replace both.
func (it *item) readSender(data []byte) {
	const headerSize = 8
	if len(data) < headerSize {
		return
	}
	c := &document.Cursor{Rest: data[headerSize:]}
	name := c.Take(uint32(le.Uint16(data[4:])))
	_, address, _ := bytes.Cut(c.Take(uint32(le.Uint16(data[6:]))), []byte(":"))
	it.add(tagSenderName, valueOf(typeString8, name))
	it.add(tagSenderAddress, valueOf(typeString8, address))
}

// readDate takes one that has no time zone, unless a property has given a better one.
func (it *item) readDate(data []byte) {
	if len(data) < 12 || !it.times[tagSent].IsZero() {
		return
	}
	n := func(i int) int { return int(le.Uint16(data[2*i:])) }
	date := time.Date(n(0), time.Month(n(1)), n(2), n(3), n(4), n(5), 0, time.UTC)
	if isSet(date) {
		it.times[tagSent] = date
	}
}

// fixedSizes has the types whose values take more than four bytes, and have no length.
var fixedSizes = map[uint16]uint32{0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, typeTime: 8, 0x48: 16}

const guidSize = 16

func (it *item) readProperties(d *document.Document, c *document.Cursor) {
	for count := c.Number(); count > 0 && !c.Short; count-- {
		number := c.Number()
		tag, kind := uint16(number>>16), uint16(number)&^typeMultiple
		if tag >= firstNamed {
			tag = readName(c)
		}
		values := uint32(1)
		if hasLength(kind) || number&typeMultiple != 0 {
			values = c.Number()
		}
		if tag == tagSubject || tag == tagSenderName || tag == tagSenderAddress {
			delete(it.values, tag) // that of an attribute may be cut short, or lack characters
		}
		for ; values > 0 && !c.Short; values-- {
			if hasLength(kind) {
				it.readValue(d, tag, kind, padded(c))
			} else {
				it.setFixed(tag, kind, c.Take(max(fixedSizes[kind], 4)))
			}
		}
	}
}

// readName returns the tag of a named property, or 0 if it is not shown.
func readName(c *document.Cursor) uint16 {
	c.Take(guidSize)
	if isWord := c.Number() != 0; isWord {
		return tagOfWord(padded(c))
	}
	return tagOfNumber(c.Number())
}

func (it *item) readValue(d *document.Document, tag, kind uint16, data []byte) {
	// valueCost is about what a value takes in memory, however short it is.
	const valueCost = 1 << 10
	d.Unpacked(valueCost)
	if kind == typeObject { // after the id of its interface
		data = data[min(len(data), guidSize):]
	}
	switch {
	case tag == tagData && bytes.HasPrefix(data, []byte(TNEFSignature)):
		it.embedded = func() *item { return readTNEF(d, data) }
	case tag != 0:
		it.add(tag, valueOf(kind, data))
	}
}
