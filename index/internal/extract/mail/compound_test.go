package mail_test

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// numbers writes little-endian numbers of four bytes.
func numbers(values ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

func wide(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return string(data)
}

func padded(data string, unit int) string {
	return data + strings.Repeat("\x00", (unit-len(data)%unit)%unit)
}

// compound builds an OLE file of short streams, which are given by their paths.
func compound(streams map[string]string) string {
	const none, end, fatSector, storage, stream, root = 0xffffffff, 0xfffffffe, 0xfffffffd, 1, 2, 5
	type entry struct {
		name                            string
		kind, right, child, start, size uint32
	}
	// chain appends data to a space, and its sectors to the table of that space.
	chain := func(space *string, table *[]uint32, unit int, data string) uint32 {
		start := uint32(len(*table))
		for *space += padded(data, unit); len(data) > unit; data = data[unit:] {
			*table = append(*table, uint32(len(*table)+1))
		}
		*table = append(*table, end)
		return start
	}
	var mini, sectors, directory string
	var miniFAT []uint32
	entries, known := []entry{{"Root Entry", root, none, none, 0, 0}}, map[string]int{}
	for _, path := range slices.Sorted(maps.Keys(streams)) {
		parent, prefix := 0, ""
		for name := range strings.SplitSeq(path, "/") {
			if prefix += "/" + name; known[prefix] == 0 {
				known[prefix] = len(entries)
				entries = append(entries, entry{name, storage, entries[parent].child, none, 0, 0})
				entries[parent].child = uint32(known[prefix])
			}
			parent = known[prefix]
		}
		e := &entries[parent]
		e.kind, e.start, e.size = stream, chain(&mini, &miniFAT, 64, streams[path]), uint32(len(streams[path]))
	}
	fat := []uint32{fatSector}
	entries[0].start, entries[0].size = uint32(1+(len(entries)+3)/4), uint32(len(mini))
	for _, e := range entries {
		directory += padded(wide(e.name), 64) + numbers(uint32(2*len(e.name)+2)|e.kind<<16, none, e.right, e.child) +
			strings.Repeat("\x00", 36) + numbers(e.start, e.size, 0)
	}
	chain(&sectors, &fat, 512, directory)
	chain(&sectors, &fat, 512, mini)
	miniStart := chain(&sectors, &fat, 512, numbers(miniFAT...))
	header := padded("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 24) + numbers(0x3003e, 0x9fffe, 6, 0, 0, 1, 1, 0, 4096, miniStart, 1, end, 0, 0)
	return header + strings.Repeat("\xff", 512-len(header)) + padded(numbers(fat...), 512) + sectors
}
