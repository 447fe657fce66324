package pst_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/mail"
	"dowsefs/index/internal/extract/mail/pst"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

var (
	plainUnicode = variant{"Unicode", unicodeVersion, 0}
	variants     = []variant{
		{"ANSI", ansiVersion, 0}, {"ANSI, permuted", ansiVersion, 1}, {"ANSI, cyclic", ansiVersion, 2},
		plainUnicode, {"Unicode, permuted", unicodeVersion, 1}, {"Unicode, cyclic", unicodeVersion, 2},
		{"large pages", largeVersion, 0}, {"large pages, permuted", largeVersion, 1},
	}
)

func eachVariant(t *testing.T, test func(*testing.T, variant)) {
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) { test(t, v) })
	}
}

func read(t *testing.T, file []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, "a.pst", file)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

var (
	sent     = time.Date(2009, 6, 1, 10, 0, 0, 0, time.UTC)
	chart    = noise(300_000)
	longBody = "first " + strings.Repeat("high and low water\r\n", 4000) + "last"
)

// harbour adds a message with all that one can have, and some plainer items.
func harbour(b *builder) *builder {
	inbox, ships, people := folderID(0), folderID(1), folderID(2)
	b.addFolder(inbox, topFolder, "Inbox")
	b.addFolder(ships, inbox, "Суда")
	b.addFolder(people, topFolder, "People")
	forwarded := message{
		values:      properties{tagSubject: "Berths", tagSent: sent, tagBody: "moored"},
		attachments: []attachment{{name: "plan.txt", content: []byte("quay")}},
	}
	b.addMessage(0, inbox, message{
		values: properties{
			tagSubject: "\x01\x05Re: Tides", tagSent: sent, tagSenderName: "Port office", tagSenderAddress: "desk@example.org",
			tagBody: longBody, tagHTML: []byte("<p>spring <b>flood</b>"), tagCategories: []string{"red", "urgent"}, tagUnseen: "secret",
		},
		recipients: []properties{
			{tagName: "Pilots", tagAddress: "pilots@example.org", tagRecipientType: uint32(1)},
			{tagName: "Мария", tagRecipientType: uint32(2)},
		},
		attachments: []attachment{
			{name: "chart.bin", content: chart}, {name: "note.html", content: []byte("<p>attached")}, {name: "Berths", message: &forwarded},
		},
	})
	b.addMessage(1, ships, message{values: properties{tagSubject: "Паром", tagSent: sent, tagBody: "причал"}})
	b.addMessage(2, people, message{values: properties{tagClass: "IPM.Contact", tagName: "Ann Lee", tagCompany: "Ferries"}})
	b.addMessage(3, inbox, message{values: properties{tagClass: "IPM.Appointment", tagSubject: "Launch", tagLocation: "Pier 4"}})
	return b
}

var harbourParts = []string{
	"Inbox/Re: Tides.eml", "Inbox/Re: Tides.eml/chart.bin", "Inbox/Re: Tides.eml/note.html",
	"Inbox/Re: Tides.eml/Berths.eml", "Inbox/Re: Tides.eml/Berths.eml/plan.txt",
	"Inbox/Суда/Паром.eml", "People/Ann Lee.eml", "Inbox/Launch.eml",
}

func TestItemsArePartsInTheirFolders(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		r := read(t, harbour(newStore(v)).finish()).Reports("").HasParts(harbourParts...)
		r.Has("first high and low", "water last", "spring flood", "red urgent", "attached", "moored", "quay", "причал", "Ferries", "Pier 4")
		r.Lacks("secret", "Top of")
		tides := harbourParts[0]
		r.PartHasField(tides, query.From, "Port office desk@example.org")
		r.PartHasField(tides, query.To, "Pilots pilots@example.org").PartHasField(tides, query.To, "Мария")
		if got := r.Part(tides).Written; len(got) != 1 || !got[0].Equal(sent) {
			t.Errorf("written at %v, want %v", got, sent)
		}
		if !bytes.Equal(r.OpenAll()[1], chart) {
			t.Error("the attachment opens as other bytes")
		}
	})
}

func TestHiddenItemsAreLeftOut(t *testing.T) {
	b := newStore(plainUnicode)
	const hidden = 0x100008
	b.add(b.message(hidden, message{values: properties{tagSubject: "view"}}), topFolder)
	b.addMessage(0, topFolder, message{values: properties{tagClass: "IPM.Microsoft.ScheduleData.FreeBusy", tagSubject: "busy"}})
	b.addMessage(1, topFolder, message{values: properties{tagSubject: "shown"}})
	read(t, b.finish()).Reports("").HasParts("shown.eml")
}

func TestFolderPaths(t *testing.T) {
	b := newStore(plainUnicode)
	for i, f := range []struct {
		parent uint64
		name   string
	}{{rootFolder, "Root - Mailbox"}, {folderID(0), "IPM_SUBTREE"}, {folderID(1), "2024/25"}} {
		b.addFolder(folderID(i), f.parent, f.name)
	}
	b.addMessage(0, folderID(2), message{values: properties{tagSubject: "a"}})
	b.addMessage(1, folderID(99), message{values: properties{tagSubject: "orphan"}})
	read(t, b.finish()).Reports("").HasParts("2024∕25/a.eml", "orphan.eml")
}

func TestTablesOfManyBlocks(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		m := message{values: properties{tagSubject: "All"}}
		var names []string
		for i := range 6000 {
			names = append(names, fmt.Sprint("hand", i))
			m.recipients = append(m.recipients, properties{tagName: names[i], tagRecipientType: uint32(1)})
		}
		b := newStore(v)
		b.addMessage(0, topFolder, m)
		read(t, b.finish()).Reports("").Has(strings.Join(names, " "))
	})
}

// numbered has messages with the subjects m0, m1 and so on.
func numbered(v variant, count int) *builder {
	b := newStore(v)
	b.addFolder(folderID(0), topFolder, "Inbox")
	for i := range count {
		b.addMessage(i, folderID(0), message{values: properties{tagSubject: fmt.Sprint("m", i), tagBody: fmt.Sprint("body", i)}})
	}
	return b
}

func numberedParts(count int) (paths []string) {
	for i := range count {
		paths = append(paths, fmt.Sprintf("Inbox/m%d.eml", i))
	}
	return paths
}

func TestOpeningAMessageTakesNoPass(t *testing.T) {
	file := numbered(plainUnicode, 5000).finish()
	counter := &extracttest.Metered{ReaderAt: bytes.NewReader(file)}
	var opened strings.Builder
	source := extract.SourceOf("a.pst", io.NewSectionReader(counter, 0, int64(len(file))))
	err := document.Open(&opened, source, outline.Locator{messageID(4321)})
	if err != nil || !strings.Contains(opened.String(), "body4321") {
		t.Fatalf("opened %q: %v", opened.String(), err)
	}
	if counter.Bytes > 64<<10 {
		t.Errorf("read %d bytes of %d", counter.Bytes, len(file))
	}
}

func TestDamageLosesOnlyWhatItHits(t *testing.T) {
	const count = 40
	wipe := func(file []byte, offset int) { clear(file[offset : offset+512]) }
	for name, damage := range map[string]func(b *builder, file []byte) []byte{
		"root of nodes":  func(b *builder, file []byte) []byte { wipe(file, b.nodePages[len(b.nodePages)-1]); return file },
		"leaf of blocks": func(b *builder, file []byte) []byte { wipe(file, b.blockPages[3]); return file },
		"bit in a leaf":  func(b *builder, file []byte) []byte { file[b.nodePages[3]+400] ^= 1; return file },
		"roots in the header": func(_ *builder, file []byte) []byte {
			clear(file[180:250])
			return file
		},
		"cut after the leaves": func(b *builder, file []byte) []byte { return file[:b.nodePages[len(b.nodePages)-2]] },
	} {
		t.Run(name, func(t *testing.T) {
			eachVariant(t, func(t *testing.T, v variant) {
				b := numbered(v, count)
				read(t, damage(b, b.finish())).Reports(document.Damaged).HasParts(numberedParts(count)...).Has("body39").OpenAll()
			})
		})
	}
	t.Run("leaf of nodes", func(t *testing.T) {
		b := numbered(plainUnicode, count)
		file := b.finish()
		wipe(file, b.nodePages[2]) // five nodes come before the messages
		read(t, file).Reports(document.Damaged).HasParts(slices.Delete(numberedParts(count), 3, 7)...)
	})
	t.Run("block of a message", func(t *testing.T) {
		file := numbered(plainUnicode, count).finish()
		at := bytes.Index(file, wide("body7")) / 64 * 64
		clear(file[at : at+128])
		read(t, file).Reports(document.Damaged).HasParts(slices.Delete(numberedParts(count), 7, 8)...)
	})
	t.Run("block of a body", func(t *testing.T) {
		file := harbour(newStore(plainUnicode)).finish()
		at := bytes.Index(file, wide("first high"))
		clear(file[at+8192:][:8192])
		read(t, file).Reports(document.Damaged).HasParts(harbourParts...).Has("first high", "water last")
	})
	t.Run("table of attachments", func(t *testing.T) {
		file := bytes.ReplaceAll(harbour(newStore(plainUnicode)).finish(), []byte("\xec\x7c"), []byte("\xec\x00"))
		read(t, file).Reports(document.Damaged).HasParts(harbourParts...)
	})
}

func TestCutStoreIsReadByItsLatestPages(t *testing.T) {
	b := numbered(plainUnicode, 20)
	b.finish()
	b.nodes = b.nodes[:len(b.nodes)-1]
	b.addMessage(19, folderID(0), message{values: properties{tagSubject: "m19", tagBody: "edited"}})
	size := len(b.finish())
	b.addMessage(20, folderID(0), message{values: properties{tagSubject: "m20"}})
	read(t, b.finish()[:size]).Reports(document.Damaged).HasParts(numberedParts(20)...).Has("edited").Lacks("body19")
}

func TestLoopsAreCaught(t *testing.T) {
	t.Run("folders", func(t *testing.T) {
		b := newStore(plainUnicode)
		b.addFolder(folderID(0), folderID(1), "hen")
		b.addFolder(folderID(1), folderID(0), "egg")
		b.addMessage(0, folderID(0), message{values: properties{tagSubject: "a"}})
		read(t, b.finish()).Reports(document.Damaged).HasParts("egg/hen/a.eml")
	})
	t.Run("pages", func(t *testing.T) {
		b := numbered(plainUnicode, 6)
		file := b.finish()
		at := b.nodePages[len(b.nodePages)-1]
		root := file[at:][:512]
		copy(root[24+8:], file[216:][:16]) // its second child is itself
		le.PutUint32(root[500:], checksum(root[:496]))
		read(t, file).Reports(document.Damaged).HasParts(numberedParts(6)...)
	})
	t.Run("lists of blocks", func(t *testing.T) {
		b := newStore(plainUnicode)
		const holder = 0x803f
		start := b.dataList(1, 4, b.block(wide("ab"), false))
		list := b.dataList(2, 0, start, (b.lastID+4)|2)
		h := b.heap()
		h.subnodes = []node{{id: holder, data: list}}
		b.add(h.node(messageID(0), 0xbc, h.heapTree(2, 6, [][]byte{pack(uint16(tagBody), uint16(0x1f), uint32(holder))})), topFolder)
		read(t, b.finish()).Reports(document.Damaged).Has("ab")
	})
	t.Run("attached to itself", func(t *testing.T) {
		b := newStore(plainUnicode)
		const attached, inner = 0x8025, 0x200044
		content := b.object(inner, properties{tagSubject: "again"})
		table := b.table(0x671, []properties{{tagRowID: uint32(attached)}})
		content.subnodes = (b.lastID + 3*4) | 2 // after the attachment's two blocks
		attachment := b.object(attached, properties{tagData: object(inner)}, content)
		b.add(node{messageID(0), content.data, b.subnodes([]node{table, attachment})}, topFolder)
		read(t, b.finish()).Reports(document.Damaged).HasParts("again.eml", "again.eml/again.eml")
	})
}

func TestPastedObjectIsAFile(t *testing.T) {
	b := newStore(plainUnicode)
	const attached, holder, methodOLE = 0x8025, 0x803f, 6
	content := node{id: holder, data: b.block([]byte("stored bytes"), false)}
	attachment := b.object(attached, properties{tagName: "Worksheet", tagMethod: uint32(methodOLE), tagData: object(holder)}, content)
	table := b.table(0x671, []properties{{tagRowID: uint32(attached)}})
	b.add(b.object(messageID(0), properties{tagSubject: "a"}, table, attachment), topFolder)
	if got := read(t, b.finish()).Reports("").Open("a.eml/Worksheet"); string(got) != "stored bytes" {
		t.Errorf("it opens as %q", got)
	}
}

func TestUnreadableStoresSayWhy(t *testing.T) {
	file := numbered(plainUnicode, 1).finish()
	with := func(offset int, c byte) []byte { return slices.Replace(bytes.Clone(file), offset, offset+1, c) }
	read(t, with(513, 0x10)).Reports(pst.Protected)
	read(t, with(10, 99)).Reports(pst.UnknownVersion)
	read(t, file[:300]).Reports(document.Damaged)
}

func FuzzStore(f *testing.F) {
	for _, v := range []variant{variants[0], plainUnicode, variants[6]} {
		b := newStore(v)
		b.fanOut = 8
		inner := message{values: properties{tagSubject: "b"}}
		b.addMessage(0, topFolder, message{
			values:      properties{tagSubject: "a", tagSent: sent, tagBody: "text", tagCategories: []string{"x", "y"}},
			recipients:  []properties{{tagName: "Ann"}},
			attachments: []attachment{{name: "c", content: make([]byte, 9000)}, {message: &inner}},
		})
		f.Add(b.finish())
	}
	// The members are read to their ends, and so rendered, though nothing parses them.
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, mail.Store, content) })
}
