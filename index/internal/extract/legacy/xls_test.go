package legacy_test

import (
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha1"
	"math"
	"math/bits"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
)

func record(kind int, body string) string { return u16(kind, len(body)) + body }

func float(value float64) string {
	b := math.Float64bits(value)
	return u32(int(uint32(b)), int(b>>32))
}

var (
	bof8, bof5 = record(0x809, u16(0x600, 5)+zeros(12)), record(0x809, u16(0x500, 5)+zeros(4))
	eof, cell  = record(0x0a, ""), zeros(6)

	excel95 = bof5 + record(0x42, u16(1251)) + record(0x204, cell+u16(3)+"\xec\xe8\xf0") +
		record(0x1c, u16(0, 0, 8)+"long") + record(0x1c, u16(0xffff, 0, 4)+"note") +
		record(0x5d, patched(patched(padded(u32(1)+u16(6), 70), 30, u16(4)), 44, u16(3))+"\x04name\x00box") + eof
	excel2 = record(0x09, u16(2, 0x10)) + record(0x04, zeros(7)+"\x03old") + record(0x02, zeros(7)+u16(12)) +
		record(0x03, zeros(7)+float(34)) + eof
)

func label(text string) string { return record(0x204, cell+u16(len(text))+"\x00"+text) }

func workbook(records string) streams { return streams{"Workbook": bof8 + records + eof} }

func TestXlsHasCellsAndAllAroundThem(t *testing.T) {
	extracttest.ReadFixture(t, "ledger.xls").Reports("").Has(properties...).
		Has("Sheetname", "north Привет 417 418 835 northward", "commentword", "boxword", "headerword", "footerword").Lacks("Arial", "General")
}

func TestSharedStringsGoOnInContinueRecords(t *testing.T) {
	// The first changes its width, and has formatting and a reading that are split too.
	table := record(0xfc, u32(3, 3)+u16(6)+"\x0c"+u16(1)+u32(3)+"abc") + record(0x3c, "\x01"+wide("где")+"ru") +
		record(0x3c, "nsext") + record(0x3c, u16(6)+"\x00second"+u16(6)+"\x00unused")
	workbook(table + record(0xfd, cell+u32(0)) + record(0xfd, cell+u32(1))).read(t).Reports("").Has("abcгде second").Lacks("unused")
	workbook(table + record(0xfd, cell+u32(3))).read(t).Reports(document.Damaged)
	streams{"Workbook": bof8 + table}.read(t).Reports(document.Damaged).Has("abcгде second unused")
}

func TestXlsHasEachKindOfValue(t *testing.T) {
	workbook(record(0x203, cell+float(11)) + record(0x27e, cell+u32(1200<<2|3)) +
		record(0xbd, cell+u32(13<<2|2)+u16(0)+u32(0x402c0000)+u16(1)) + record(0x06, cell+float(15)) +
		record(0x205, cell+"\x01\x00") + record(0x06, cell+"\x01"+zeros(5)+"\xff\xff")).
		read(t).Reports("").Has("11 12 13 14 15 TRUE FALSE")
}

func TestXlsHasChartsWordArtAndTheHeaderOfTheFirstPage(t *testing.T) {
	workbook(bof8+record(0x100d, u16(0)+"\x05\x00chart")+eof+record(0xec, container(0xf004, 0, wordArt("artword")))+
		record(0x89c, zeros(30)+u16(0, 0, 5, 0, 5)+"\x00first")).read(t).Reports("").Has("chart", "artword", "first")
	graph := record(0x809, u16(0x680, 0x8000)) + record(0x204, zeros(7)+"\x04\x00east") + record(0x03, zeros(7)+float(20)) + eof
	streams{"Workbook": graph}.read(t).Reports("").Has("east 20")
}

func TestSheetsAreFoundAfterAGap(t *testing.T) {
	globals := padded(bof8+record(0x85, u32(100)+u16(0)+"\x01\x00s")+eof, 100)
	streams{"WORKBOOK": globals + bof8 + label("found") + eof + zeros(50)}.read(t).Reports("").Has("found")
	streams{"WORKBOOK": globals}.read(t).Reports(document.Damaged)
}

func TestOlderWorkbooks(t *testing.T) {
	streams{"Book": excel95}.read(t).Reports("").Has("мир longnote box").Lacks("name")
	extracttest.Read(t, "a.xls", []byte(excel2)).Reports("").Has("old 12 34")
}

// encrypted returns a workbook with a label that spans two keys of RC4.
func encrypted(filePass string, key func(block string) []byte) streams {
	head := bof8 + record(0x2f, filePass)
	plain := head + label(strings.Repeat(" ", 1100)+"opened")
	data := []byte(plain)
	for block := range 2 {
		part := data[1024*block : min(len(data), 1024*block+1024)]
		copy(part, crypt(key(u32(block)), string(part)))
	}
	return streams{"Workbook": plain[:len(head)+4] + string(data[len(head)+4:]) + eof}
}

func crypt(key []byte, text string) string {
	cipher, _ := rc4.NewCipher(key)
	data := []byte(text)
	cipher.XORKeyStream(data, data)
	return string(data)
}

const salt, verifier = "0123456789abcdef", "fedcba9876543210"

func withRC4(password string) streams {
	hash := func(s string) string { sum := md5.Sum([]byte(s)); return string(sum[:]) }
	key := func(block string) []byte {
		return []byte(hash(hash(strings.Repeat(hash(wide(password))[:5]+salt, 16))[:5] + block))
	}
	return encrypted(u16(1, 1, 1)+salt+crypt(key(u32(0)), verifier+hash(verifier)), key)
}

func withCryptoAPI(password string) streams {
	hash := func(s string) string { sum := sha1.Sum([]byte(s)); return string(sum[:]) }
	key := func(block string) []byte { return []byte(hash(hash(salt+wide(password)) + block)[:16]) }
	check := crypt(key(u32(0)), verifier+hash(verifier))
	return encrypted(u16(1, 2, 2)+u32(4, 32, 4, 0, 0x6801, 0x8004, 128, 1, 0, 0, 16)+salt+check[:16]+u32(20)+check[16:], key)
}

func TestOnlyTheDefaultPasswordOpensAWorkbook(t *testing.T) {
	for _, with := range []func(string) streams{withRC4, withCryptoAPI} {
		with("VelvetSweatshop").read(t).Reports("").Has("opened")
		with("another").read(t).Reports(document.Encrypted).Lacks("opened")
	}
	head, body := bof5+record(0x2f, u16(0xb359, 0x9a0a)), []byte(cell+u16(6)+"opened")
	for i := range body {
		at := (len(head) + 4 + len(body) + i) % 16
		body[i] = bits.RotateLeft8(body[i]^bits.RotateLeft8("VelvetSweatshop\xbb"[at]^"\x59\xb3"[at%2], 2), -3)
	}
	streams{"Book": head + record(0x204, string(body)) + eof}.read(t).Reports("").Has("opened")
	workbook(record(0x2f, u16(0, 1, 2))).read(t).Reports(document.Encrypted)
}
