package pst

import (
	"cmp"
	"slices"
)

// maxSalvaged is how many nodes, and how many blocks, are kept of those that a search finds.
const maxSalvaged = 4 << 20

// salvage stands in for the lost pages of the B-trees. Its entries are in order.
type salvage struct{ nodes, blocks []entry }

// datedEntry has the id of its page, which is the higher the later that was written.
type datedEntry struct {
	entry
	page uint64
}

// salvage searches the whole file for what the B-trees no longer lead to. A block is
// known by its trailer. A node is in a leaf whose branch is lost, or in an earlier copy
// of its leaf: Outlook writes a changed page to a new place.
func (s *Store) salvage() *salvage {
	const step, largestBlock = 1 << 20, 1<<16 + 512
	var nodes []datedEntry
	found := &salvage{}
	buffer := make([]byte, min(largestBlock+step, s.file.Size()))
	for at := int64(0); at < s.file.Size(); at += step {
		// The window begins early enough to hold each block that ends in this step.
		start := max(at-largestBlock, 0)
		n, _ := s.file.ReadAt(buffer[:min(at+step, s.file.Size())-start], start)
		for end := int(at-start) + s.blockUnit; end <= n; end += s.blockUnit {
			offset := uint64(start) + uint64(end)
			if len(found.blocks) < maxSalvaged {
				found.blocks = s.appendLostBlock(found.blocks, buffer[:end], offset)
			}
			if len(nodes) < maxSalvaged && offset%uint64(s.pageSize) == 0 {
				nodes = s.appendLostNodes(nodes, buffer[end-s.pageSize:end], offset-uint64(s.pageSize))
			}
		}
	}
	slices.SortFunc(found.blocks, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	slices.SortFunc(nodes, func(a, b datedEntry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(b.page, a.page)) })
	for i, n := range nodes {
		if i == 0 || n.key != nodes[i-1].key {
			found.nodes = append(found.nodes, n.entry)
		}
	}
	return found
}

// signature ties a page or a block to its place. One in an attached store is so told from ours.
func signature(at reference) uint16 {
	mixed := at.id ^ at.offset
	return uint16(mixed>>16) ^ uint16(mixed)
}

// appendLostBlock looks for a block at the end of data, which is at that offset in the file.
func (s *Store) appendLostBlock(blocks []entry, data []byte, end uint64) []entry {
	trailer := data[len(data)-s.blockTrailer:]
	size := int(le.Uint16(trailer))
	stored := s.storedSize(size)
	if size == 0 || stored > len(data) {
		return blocks
	}
	at := reference{s.id(trailer[s.idAt:], 0), end - uint64(stored)}
	if signature(at) != le.Uint16(trailer[2:]) || checksum(data[len(data)-stored:][:size]) != le.Uint32(trailer[s.checksumAt:]) {
		return blocks
	}
	key := at.id &^ reservedBit
	if known, _ := s.leaf(s.blockTree, key); known != nil {
		return blocks
	}
	return append(blocks, entry{key: key, first: at.offset, second: uint64(size)})
}

// appendLostNodes takes a leaf with a wrong checksum too, as most of its entries may be right.
func (s *Store) appendLostNodes(nodes []datedEntry, data []byte, offset uint64) []datedEntry {
	p := s.parsePage(data, nodePage)
	if p == nil || p.level > 0 || signature(reference{p.id, offset}) != le.Uint16(data[s.trailerAt+2:]) {
		return nodes
	}
	for _, e := range p.entries {
		if known, _ := s.leaf(s.nodeTree, e.key); known == nil {
			nodes = append(nodes, datedEntry{e, p.id})
		}
	}
	return nodes
}
