package legacy_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/richardlehane/mscfb"

	"dowsefs/index/internal/extract/extracttest"
)

// Binary data is built as strings, which join with +.

func u16(values ...int) string {
	var b []byte
	for _, v := range values {
		b = binary.LittleEndian.AppendUint16(b, uint16(v))
	}
	return string(b)
}

func u32(values ...int) (s string) {
	for _, v := range values {
		s += u16(v, v>>16)
	}
	return s
}

func wide(text string) (s string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		s += u16(int(unit))
	}
	return s
}

func zeros(n int) string { return strings.Repeat("\x00", n) }

func padded(s string, unit int) string { return s + zeros((unit-len(s)%unit)%unit) }

func patched(s string, at int, with string) string { return s[:at] + with + s[at+len(with):] }

// streams holds the streams of an OLE file by their paths.
type streams map[string]string

// ole lays out the streams, the mini stream, the mini FAT, the directory and the FAT.
func (s streams) ole() []byte {
	const none, end = -1, -2
	var sectors, fat, mini, miniFAT []byte
	chain := func(area, table *[]byte, data string, size int) int {
		if data == "" {
			return end
		}
		first := len(*area) / size
		*area = append(*area, padded(data, size)...)
		for next := first + 1; next < len(*area)/size; next++ {
			*table = append(*table, u32(next)...)
		}
		*table = append(*table, u32(end)...)
		return first
	}
	entry := func(name, kind string, start, size int) string {
		return padded(wide(name), 64) + u16(len(wide(name))+2) + kind + "\x01" + u32(none, none, none) + zeros(36) + u32(start, size, 0)
	}
	entries, ids := []string{entry("Root Entry", "\x05", end, 0)}, map[string]int{}
	for _, path := range slices.Sorted(maps.Keys(s)) {
		parent, names := 0, strings.Split(path, "/")
		for i, name := range names {
			prefix := strings.Join(names[:i+1], "/")
			if ids[prefix] == 0 {
				e := entry(name, "\x01", 0, 0)
				if data := s[prefix]; prefix == path && len(data) < 4096 {
					e = entry(name, "\x02", chain(&mini, &miniFAT, data, 64), len(data))
				} else if prefix == path {
					e = entry(name, "\x02", chain(&sectors, &fat, data, 512), len(data))
				}
				// It becomes the child, with the child so far as its right sibling.
				ids[prefix], entries = len(entries), append(entries, patched(e, 72, entries[parent][76:80]))
				entries[parent] = patched(entries[parent], 76, u32(ids[prefix]))
			}
			parent = ids[prefix]
		}
	}
	entries[0] = patched(entries[0], 116, u32(chain(&sectors, &fat, string(mini), 512), len(mini)))
	miniFATAt := chain(&sectors, &fat, string(miniFAT), 512)
	directoryAt := chain(&sectors, &fat, strings.Join(entries, ""), 512)
	table := padded(string(fat), 512)
	header := "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + zeros(16) + u16(0x3e, 3, 0xfffe, 9, 6) + zeros(10) +
		u32(len(table)/512, directoryAt, 0, 4096, miniFATAt, (len(miniFAT)+511)/512, end, 0)
	for i := range len(table) / 512 {
		header += u32(len(sectors)/512 + i)
	}
	return []byte(header + strings.Repeat("\xff", 512-len(header)) + string(sectors) + table)
}

func (s streams) read(t *testing.T) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, "file", s.ole())
}

// streamsOf returns the streams at the root of a fixture.
func streamsOf(t testing.TB, fixture string) streams {
	t.Helper()
	file, err := mscfb.New(bytes.NewReader(extracttest.Fixture(t, fixture)))
	if err != nil {
		t.Fatal(err)
	}
	all := streams{}
	for _, entry := range file.File[1:] {
		data, err := io.ReadAll(entry)
		if err != nil {
			t.Fatal(err)
		}
		all[entry.Name] = string(data)
	}
	return all
}

var properties = []string{"Títle wörds", "subjectword", "authorword", "keywordword", "descriptionword"}
