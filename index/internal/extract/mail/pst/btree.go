package pst

import (
	"cmp"
	"hash/crc32"
	"iter"
	"math"
	"slices"
)

// The types of pages.
const blockPage, nodePage = 0x80, 0x81

// reference is the id of a page or a block, and its offset in the file.
type reference struct{ id, offset uint64 }

// tree is the B-tree of nodes or that of blocks.
type tree struct {
	pageType byte
	root     reference
}

type page struct {
	id    uint64
	level int
	// intact tells that the checksum is right and that the keys rise.
	intact  bool
	entries []entry
}

// entry is a row of a page. Its key is the id of a node or a block.
type entry struct {
	key uint64
	// A branch has the id and offset of a page, a node the ids of its data and subnodes,
	// and a block its offset and size.
	first, second uint64
	// parent is the folder of a node.
	parent uint32
}

type pageKey struct {
	pageType byte
	offset   uint64
}

// checksum is CRC-32 without its inversions.
func checksum(data []byte) uint32 { return ^crc32.Update(math.MaxUint32, crc32.IEEETable, data) }

// parsePage returns nil for what is no page of that type.
func (l *layout) parsePage(data []byte, pageType byte) *page {
	if len(data) < l.pageSize || data[l.trailerAt] != pageType || data[l.trailerAt+1] != pageType {
		return nil
	}
	counts, trailer := data[l.countsAt:], data[l.trailerAt:]
	count, size, level := int(counts[0]), int(counts[2]), int(counts[3])
	if l == largePages {
		count, size, level = int(le.Uint16(counts)), int(counts[4]), int(counts[5])
	}
	needed := 3 * l.idSize
	if pageType == nodePage && level == 0 {
		needed += 4
	}
	if size < needed || count*size > l.countsAt {
		return nil
	}
	p := &page{id: l.id(trailer[l.idAt:], 0), level: level, entries: make([]entry, count)}
	p.intact = checksum(data[:l.trailerAt]) == le.Uint32(trailer[l.checksumAt:])
	for i := range p.entries {
		p.entries[i] = l.parseEntry(data[i*size:], pageType, level)
		if i > 0 && p.entries[i].key <= p.entries[i-1].key {
			p.intact = false
		}
	}
	return p
}

func (l *layout) parseEntry(row []byte, pageType byte, level int) entry {
	e := entry{key: l.id(row, 0), first: l.id(row, 1), second: l.id(row, 2)}
	if pageType == nodePage {
		e.key &= math.MaxUint32
	} else {
		e.key &^= reservedBit
	}
	switch {
	case level > 0:
	case pageType == nodePage:
		e.parent = le.Uint32(row[3*l.idSize:])
	default:
		e.second &= math.MaxUint16
	}
	return e
}

// page returns nil for one that is lost or damaged.
func (s *Store) page(pageType byte, at reference) *page {
	key := pageKey{pageType, at.offset}
	p, known := s.pages.held[key]
	if !known {
		p = s.parsePage(s.read(at.offset, s.pageSize), pageType)
		s.pages.put(key, p, 2*s.pageSize)
	}
	if p == nil || !p.intact || p.id != at.id {
		return nil
	}
	return p
}

// search returns where a key is or would be.
func search(entries []entry, key uint64) (index int, found bool) {
	return slices.BinarySearchFunc(entries, key, func(e entry, key uint64) int { return cmp.Compare(e.key, key) })
}

// leaf returns the page that answers for a key and for all above it up to end, or nil if
// that page is lost. Levels must fall on the way down, so there is no loop.
func (s *Store) leaf(t tree, key uint64) (p *page, end uint64) {
	p, end = s.page(t.pageType, t.root), math.MaxUint64
	for p != nil && p.level > 0 {
		if len(p.entries) == 0 {
			return nil, end
		}
		i, found := search(p.entries, key)
		if !found && i > 0 {
			i--
		}
		if i+1 < len(p.entries) {
			end = min(end, p.entries[i+1].key)
		}
		child := s.page(t.pageType, reference{p.entries[i].first, p.entries[i].second})
		if child != nil && child.level >= p.level {
			return nil, end
		}
		p = child
	}
	return p, end
}

// span is leaf with what can be salvaged in place of a lost page. It may give entries
// below the key and beyond the end.
func (s *Store) span(t tree, key uint64) (entries []entry, end uint64) {
	p, end := s.leaf(t, key)
	if p != nil {
		return p.entries, end
	}
	s.damaged()
	if s.salvaged == nil {
		s.salvaged = s.salvage()
	}
	if t.pageType == nodePage {
		return s.salvaged.nodes, end
	}
	return s.salvaged.blocks, end
}

func (s *Store) find(t tree, key uint64) (entry, bool) {
	entries, _ := s.span(t, key)
	i, found := search(entries, key)
	if !found {
		return entry{}, false
	}
	return entries[i], true
}

// nodeEntries gives the nodes in rising order, from a key on.
func (s *Store) nodeEntries(from uint64) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for key := from; key <= math.MaxUint32; {
			entries, end := s.span(s.nodeTree, key)
			first, _ := search(entries, key)
			last, _ := search(entries, end)
			for _, e := range entries[first:last] {
				if !yield(e) {
					return
				}
			}
			key = end
		}
	}
}
