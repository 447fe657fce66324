package archive_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
)

// No free program writes rar, so these build archives of stored members.

type rarEntry struct {
	name, content string
	flags         uint16
}

// The flags of a member in RAR 4, and two of our own.
const (
	rarFromBefore, rarGoesOn, rarEncrypted, rarFolder = 0x01, 0x02, 0x04, 0xe0
	rarLink, rarHugeWindow                            = 0x2000, 0x4000
)

// The flags of an archive in RAR 4.
const rarVolume, rarHeadersEncrypted = 0x01, 0x80

func rar4(flags uint16, entries ...rarEntry) []byte {
	const main, member, end, hasData, unix, storing = 0x73, 0x74, 0x7b, 0x8000, 3, 0x30
	out := []byte("Rar!\x1a\x07\x00")
	block := func(kind byte, flags uint16, fields ...any) {
		var body []byte
		for _, field := range fields {
			body, _ = binary.Append(body, binary.LittleEndian, field)
		}
		header, _ := binary.Append([]byte{kind}, binary.LittleEndian, []uint16{flags, uint16(7 + len(body))})
		header = append(header, body...)
		out = append(binary.LittleEndian.AppendUint16(out, uint16(crc32.ChecksumIEEE(header))), header...)
	}
	block(main, flags, [6]byte{})
	var goesOn uint16
	for _, e := range entries {
		size, mode := uint32(len(e.content)), uint32(0o100644)
		if e.flags&rarLink != 0 {
			mode = 0o120777
		}
		goesOn = e.flags & rarGoesOn >> 1
		block(member, e.flags&0xff|hasData, size, size+100*uint32(goesOn), byte(unix), crc32.ChecksumIEEE([]byte(e.content)), uint32(0),
			[]byte{29, storing}, uint16(len(e.name)), mode, []byte(e.name))
		out = append(out, e.content...)
	}
	block(end, goesOn)
	return out
}

// rar5 takes the number of a volume, from 0.
func rar5(volume uint64, entries ...rarEntry) []byte {
	const main, member, end, hasData, hasCRC, numberedVolume, unix = 1, 2, 5, 2, 4, 3, 1
	numbers := func(values ...uint64) (encoded []byte) {
		for _, value := range values {
			encoded = binary.AppendUvarint(encoded, value)
		}
		return encoded
	}
	out := []byte("Rar!\x1a\x07\x01\x00")
	block := func(fields ...[]byte) {
		body := slices.Concat(fields...)
		header := append(numbers(uint64(len(body))), body...)
		out = append(binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(header)), header...)
	}
	block(numbers(main, 0, numberedVolume*min(volume, 1), volume))
	for _, e := range entries {
		packed := uint64(len(e.content))
		size, compression := packed, uint64(0)
		if e.flags&rarHugeWindow != 0 {
			size, compression = 1<<40, 3<<7|15<<10
		}
		sum := binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(e.content)))
		block(numbers(member, hasData, packed, hasCRC|uint64(e.flags&rarFolder>>7), size, 0o100644), sum,
			numbers(compression, unix, uint64(len(e.name))), []byte(e.name))
		out = append(out, e.content...)
	}
	block(numbers(end, 0, 0))
	return out
}

func TestAnEncryptedRarGivesWhatIsNot(t *testing.T) {
	entries := []rarEntry{{"locked.txt", "ciphertext", rarEncrypted}, {name: "open.txt", content: "plain"}}
	extracttest.Read(t, "a.rar", rar4(0, entries...)).Reports(document.Encrypted).Has("locked.txt open.txt plain").HasParts("open.txt")
	extracttest.Read(t, "a.rar", rar4(rarHeadersEncrypted, entries...)).Reports(document.Encrypted).HasParts()
}

func TestVolumesOfARarSaySo(t *testing.T) {
	whole := rarEntry{name: "whole.txt", content: "complete"}
	first := rar4(rarVolume, whole, rarEntry{"cut.txt", "opening", rarGoesOn})
	extracttest.Read(t, "a.rar", first).Reports(archive.Split).Has("whole.txt complete cut.txt opening")
	later := rar4(rarVolume, rarEntry{"cut.txt", "closing", rarFromBefore}, whole)
	wantFiles(t, extracttest.Read(t, "a.r00", later).Reports(archive.Split), []file{{"whole.txt", "complete"}})
	extracttest.Read(t, "a.part2.rar", rar5(1, whole)).Reports(archive.Split)
}

func TestARarsWindowIsBounded(t *testing.T) {
	content := rar5(0, rarEntry{name: "a.txt", content: "before"}, rarEntry{"b.txt", "x", rarHugeWindow})
	extracttest.Read(t, "a.rar", content).Reports(document.LargeMember).Has("before")
}
