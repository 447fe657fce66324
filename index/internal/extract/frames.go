package extract

import (
	"encoding/binary"
	"io"
	"slices"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/sandbox"
	"dowsefs/index/internal/outline"
)

// A child sends the calls of a [document.Sink] as frames: a kind, a length of 16 bits, and that many bytes.
const (
	textFrame    = 't'
	outlineFrame = 'o'
	cutFrame     = 'c' // the next key, and the problem
	reachFrame   = 'r' // a key

	frameHeader, longestFrame, keySize = 3, 60 << 10, 8
)

// sender is the child's end.
type sender struct {
	out    io.Writer
	frames []byte
}

func (s *sender) add(kind byte, content []byte) {
	for piece := range slices.Chunk(content, longestFrame) {
		s.frames = append(binary.LittleEndian.AppendUint16(append(s.frames, kind), uint16(len(piece))), piece...)
	}
}

func (s *sender) send() error {
	_, err := s.out.Write(s.frames)
	s.frames = s.frames[:0]
	return err
}

func (s *sender) Take(text, outline []byte) error {
	s.add(textFrame, text)
	s.add(outlineFrame, outline)
	return s.send()
}

func (s *sender) Cut(next uint64, problem string) error {
	s.add(cutFrame, append(binary.LittleEndian.AppendUint64(nil, next), problem...))
	return s.send()
}

func (s *sender) Reach(key uint64) error {
	s.add(reachFrame, binary.LittleEndian.AppendUint64(nil, key))
	return s.send()
}

// receiver is the parent's end. It holds a child to the limits that it should keep by itself.
type receiver struct {
	sink    Sink
	pending []byte
	// reached is the key of the last message that was begun, or 0.
	reached uint64
	// outlined is the size of the section's outline, and room counts down.
	outlined int
	room     int64
}

func newReceiver(sink Sink, fileSize int64) *receiver {
	return &receiver{sink: sink, room: document.MostOutput(fileSize)}
}

func (r *receiver) Write(packet []byte) (int, error) {
	r.pending = append(r.pending, packet...)
	rest := r.pending
	for len(rest) >= frameHeader {
		end := frameHeader + int(binary.LittleEndian.Uint16(rest[1:]))
		if len(rest) < end {
			break
		}
		if err := r.take(rest[0], rest[frameHeader:end]); err != nil {
			return 0, err
		}
		rest = rest[end:]
	}
	r.pending = r.pending[:copy(r.pending, rest)]
	return len(packet), nil
}

func (r *receiver) take(kind byte, content []byte) error {
	const cutWeight = 64 << 10
	switch {
	case r.room < 0:
	case kind == textFrame:
		r.room -= int64(len(content))
		return r.sink.Take(content, nil)
	case kind == outlineFrame && r.outlined+len(content) <= outline.MaxSize:
		r.room, r.outlined = r.room-int64(len(content)), r.outlined+len(content)
		return r.sink.Take(nil, content)
	case kind == cutFrame && len(content) >= keySize && isProblem(string(content[keySize:])):
		r.room, r.outlined = r.room-cutWeight, 0
		return r.sink.Cut(binary.LittleEndian.Uint64(content), string(content[keySize:]))
	case kind == reachFrame && len(content) == keySize:
		r.reached = binary.LittleEndian.Uint64(content)
		return nil
	}
	return sandbox.ErrCrashed
}
