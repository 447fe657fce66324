package segments

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// A term's list is the offset of its counts, 0 for no positions, and a roaring bitmap of its documents
// behind its size. The counts are the number of chunks and where each ends, and then for each document
// twice its count and its length, which is always 1.

// listOf returns the offset of a list, and writes it unless an equal one is there.
func (w *writer) listOf(postings []posting) uint64 {
	first := postings[0]
	const furthest = math.MaxUint32 / 2 // since singles has offsets of 32 bits
	if len(postings) > 1 || int(first.count()) >= len(w.singles[0]) || w.offset() > furthest {
		return w.writeList(postings)
	}
	shared := &w.singles[first.number()][first.count()]
	if *shared == 0 {
		*shared = uint32(w.writeList(postings))
	}
	return uint64(*shared)
}

func (w *writer) writeList(postings []posting) uint64 {
	const noPositions = 0
	countsAt := w.ones
	if len(postings) >= chunkPostings || slices.ContainsFunc(postings, func(p posting) bool { return p.count() != 1 }) {
		countsAt = w.writeCounts(postings)
	}
	at := w.offset()
	w.numbers(countsAt, noPositions)
	if postings[len(postings)-1].number() <= math.MaxUint16 {
		w.writeContainer(postings)
	} else {
		w.writeBitmap(postings)
	}
	return at
}

// writeOnes relies on a reader to take no more counts than the list has documents.
func (w *writer) writeOnes() {
	w.ones = w.writeCounts(slices.Repeat([]posting{postingOf(0, 1)}, min(chunkPostings-1, w.documents)))
}

func (w *writer) writeCounts(postings []posting) uint64 {
	const length, twoBytes = 1, 0x80
	at, span := w.offset(), w.documents/(len(postings)/chunkPostings+1)
	w.numbers(uint64((w.documents-1)/span + 1))
	size, rest := 0, postings
	for start := 0; start < w.documents; start += span {
		for ; len(rest) > 0 && rest[0].number() < start+span; rest = rest[1:] {
			size += 2 + int(min(2*uint(rest[0].count())/twoBytes, 1))
		}
		w.numbers(uint64(size))
	}
	out := w.out
	for _, p := range postings {
		out = append(binary.AppendUvarint(out, 2*uint64(p.count())), length)
	}
	w.out = out
	return at
}

func (w *writer) writeBitmap(postings []posting) {
	var bitmap roaring.Bitmap
	for _, p := range postings {
		bitmap.AddInt(p.number())
	}
	w.numbers(bitmap.GetSerializedSizeInBytes())
	_, _ = bitmap.WriteTo(w) // it keeps its error
}

// writeContainer is a quicker writeBitmap for low numbers. It uses the header that may announce runs,
// as that is the shorter for one container.
func (w *writer) writeContainer(postings []posting) {
	const cookie, noRuns, key, headerSize, longestArray, bitsSize = 12347, 0, 0, 9, 4096, 8192
	isArray, size := len(postings) <= longestArray, min(2*len(postings), bitsSize)
	w.numbers(uint64(headerSize + size))
	out := append(binary.LittleEndian.AppendUint32(w.out, cookie), noRuns)
	out = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(out, key), uint16(len(postings)-1))
	w.out = append(out, make([]byte, size)...)
	container := w.out[len(out):]
	for i, p := range postings {
		if isArray {
			binary.LittleEndian.PutUint16(container[2*i:], uint16(p.number()))
		} else {
			container[p.number()/8] |= 1 << (p.number() % 8)
		}
	}
}
