// Package iwa reads the documents that Pages, Numbers and Keynote have written since 2013.
//
// Such a document is a graph of objects, spread over components: the files Index/*.iwa. A component
// is a row of Snappy blocks. Unpacked, it has for each object a header and then its protocol buffer.
// The graph also holds the theme and its sample text, so it is walked from the root, along the
// references that lead to what is shown.
//
// Apple has published no specification. The names of types and fields are those of the schemas
// that the programs carry in them.
package iwa

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"dowsefs/index/internal/extract/document"
)

// id names an object. None has 0.
type id uint64

const rootID id = 1

// kind is the type of an object.
type kind uint64

type object struct {
	kind kind
	message
}

// Objects are those of one document. The zero value is ready to load them.
type Objects struct {
	byID map[id]object
	// size is about the memory that they take.
	size int64
}

// Load adds the objects of a component, as far as it can be read.
func (o *Objects) Load(component io.Reader) error {
	data, err := o.unpack(component)
	return errors.Join(err, o.split(data))
}

// Size returns how many bytes the components have unpacked to.
func (o *Objects) Size() int64 { return o.size }

var errBlock = errors.New("no Snappy block")

func (o *Objects) unpack(component io.Reader) (data []byte, _ error) {
	const maxExpansion = 32 // Snappy's is below that
	var block bytes.Buffer
	for {
		var header [4]byte
		_, err := io.ReadFull(component, header[:])
		switch {
		case errors.Is(err, io.EOF):
			return data, nil
		case err != nil:
			return data, err
		case string(header[:3]) == "bvx": // the log of a shared document's edits, in LZFSE
			return data, nil
		case header[0] != 0:
			return data, errBlock
		}
		block.Reset()
		_, err = io.CopyN(&block, component, int64(header[1])|int64(header[2])<<8|int64(header[3])<<16)
		if err != nil {
			return data, err
		}
		size, err := snappy.DecodedLen(block.Bytes())
		if err != nil || size > maxExpansion*block.Len() {
			return data, errBlock
		}
		if !o.reserve(size) {
			return data, document.LargeMember
		}
		unpacked, err := snappy.Decode(nil, block.Bytes())
		if err != nil {
			return data, err
		}
		data = append(data, unpacked...)
	}
}

func (o *Objects) reserve(size int) bool {
	fits := o.size+int64(size) <= document.MaxMember
	if fits {
		o.size += int64(size)
	}
	return fits
}

// split reads headers of the type ArchiveInfo. Of the messages that follow one, the first is the
// object, and the others adapt it to older programs.
func (o *Objects) split(data []byte) error {
	const identifier, messageInfos, typeOfMessage, length = 1, 2, 1, 3
	const entrySize = 64
	if o.byID == nil {
		o.byID = map[id]object{}
	}
	for len(data) > 0 {
		header, size := protowire.ConsumeBytes(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		data = data[size:]
		name := id(message(header).number(identifier))
		for info := range message(header).children(messageInfos) {
			end := info.number(length)
			if end > uint64(len(data)) {
				return io.ErrUnexpectedEOF
			}
			if !o.reserve(entrySize) {
				return document.LargeMember
			}
			if _, isKnown := o.byID[name]; !isKnown {
				o.byID[name] = object{kind(info.number(typeOfMessage)), data[:end]}
			}
			data = data[end:]
		}
	}
	return nil
}
