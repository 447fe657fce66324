package mail

import (
	"bytes"
	"io"
	"slices"

	"dowsefs/index/internal/extract/document"
)

// TNEFSignature starts a winmail.dat.
const TNEFSignature = "\x78\x9f\x3e\x22"

// TNEF writes the text of a winmail.dat, in which Outlook sends a formatted body and
// attachments by [MS-OXTNEF].
func TNEF(d *document.Document) error { return tnef(d, d, 0) }

func tnef(d *document.Document, r io.Reader, depth int) error {
	readTNEF(d, inMemory(d, r), depth).writeMessage(d, d.Encoding, depth)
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

func readTNEF(d *document.Document, data []byte, depth int) *item {
	const (
		subject, body, codePage, messageProperties, recipientTable = 0x8004, 0x800c, 0x9007, 0x9003, 0x9004
		newAttachment, title, content, attachmentProperties        = 0x9002, 0x8010, 0x800f, 0x9005
		smallest                                                   = 11
	)
	message, attachment, c := newItem(), newItem(), &document.Cursor{Rest: data}
	if depth > document.MaxDepth {
		return message
	}
	c.Take(6) // the signature and a key
	for count := 0; len(c.Rest) >= smallest; count++ {
		c.Take(1) // the level
		id := uint16(c.Number())
		attribute := &document.Cursor{Rest: c.Take(c.Number())}
		c.Take(2) // a checksum
		text := []value{{typeString8, bytes.NewReader(attribute.Rest)}}
		switch id {
		case subject:
			message.values[tagSubject] = text
		case body:
			message.values[tagBody] = text
		case codePage:
			message.numbers[tagPage] = attribute.Number()
		case messageProperties:
			message.readProperties(d, attribute, depth)
		case recipientTable:
			for rows := attribute.Number(); rows > 0 && !attribute.Short && len(message.recipients) < maxValues; rows-- {
				recipient := newItem()
				recipient.readProperties(d, attribute, depth)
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
			attachment.readProperties(d, attribute, depth)
		}
		if attribute.Short || c.Short || count == maxValues {
			d.Report(document.Damaged)
			break
		}
	}
	return message
}

// fixedSizes has the types whose values take more than four bytes, and have no length.
var fixedSizes = map[uint16]uint32{0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}

func (it *item) readProperties(d *document.Document, c *document.Cursor, depth int) {
	// valueCost is about what a value takes in memory, however short it is.
	const guidSize, valueCost = 16, 1 << 10
	for count := c.Number(); count > 0 && !c.Short; count-- {
		number := c.Number()
		tag, kind, shown := uint16(number>>16), uint16(number)&^typeMultiple, true
		if tag >= tagNamed {
			c.Take(guidSize)
			if tag, shown = tagNamed, false; c.Number() == 0 {
				shown = slices.Contains(shownNames, c.Number())
			} else {
				padded(c)
			}
		}
		sized, values := slices.Contains([]uint16{typeString8, typeUnicode, typeBinary, typeObject}, kind), uint32(1)
		if sized || number&typeMultiple != 0 {
			values = c.Number()
		}
		for ; values > 0 && !c.Short; values-- {
			if !sized {
				it.numbers[tag] = (&document.Cursor{Rest: c.Take(max(fixedSizes[kind], 4))}).Number()
				continue
			}
			data := padded(c)
			if kind == typeObject { // after the id of its interface
				data = data[min(len(data), guidSize):]
			}
			if d.Unpacked(valueCost); tag == tagData && bytes.HasPrefix(data, []byte(TNEFSignature)) {
				it.embedded = readTNEF(d, data, depth+1)
			} else if shown {
				it.values[tag] = append(it.values[tag], value{kind, bytes.NewReader(data)})
			}
		}
	}
}
