package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Catalog {
	t.Helper()
	c := New(func(err error) { t.Error(err) })
	check(t, c.Attach(dir))
	return c
}

func reopen(t *testing.T, c *Catalog, dir string) *Catalog {
	t.Helper()
	check(t, c.Close())
	c = open(t, dir)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func paths(t *testing.T, c *Catalog) (all []string) {
	t.Helper()
	check(t, c.Entries(func(path string, _ Entry) { all = append(all, path) }))
	return all
}

func TestASubtreeEndsAtItsSlash(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	for _, path := range []string{"install", "install.txt", "install/a", "install/b/c", "installer", "installer/a", "old", "old/a", "older"} {
		c.Put(path, Entry{})
	}
	c.Move("install", "set\xffup", Entry{}, true)
	c.Delete("old", true)
	want := []string{"install.txt", "installer", "installer/a", "older", "set\xffup", "set\xffup/a", "set\xffup/b/c"}
	if got := paths(t, reopen(t, c, dir)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMoveThatWasCutShortIsFinished(t *testing.T) {
	const entries = 20_000 // more than one transaction holds
	dir := t.TempDir()
	c := open(t, dir)
	want := []string{"to"}
	c.Put("to", Entry{})
	for i := range entries {
		c.Put(fmt.Sprintf("%s/%05d", map[bool]string{true: "to", false: "from"}[i < 100], i), Entry{})
		want = append(want, fmt.Sprintf("to/%05d", i))
	}
	c.enqueue(change{writes: []write{{[]byte{moveKey}, encode(nil, "from", "to")}}})
	if got := paths(t, reopen(t, c, dir)); !slices.Equal(got, want) {
		t.Errorf("%d paths from %q, want %d below to", len(got), got[0], len(want))
	}
}

func TestRecordsComeBackAsTheyWereStored(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	note := tree.Note{Method: "m", MIME: "text/plain", Problem: "cut"}
	entry := Entry{Entry: tree.Entry{Serial: 1, Inode: 1 << 63, Size: 3, Modified: -4, Changed: 5, Born: 6, Doc: 7, Kind: 2, Flags: tree.Unread}, Details: note}
	content := Content{Hash: [32]byte{1, 2}, Doc: 7, Note: note, Text: textstore.Place{Pack: 1, Offset: 2, Length: 3}, TextSize: 4}
	content.OutlineLength, content.HasParts, content.Sections = 1, true, []uint32{2, 3, 500}
	c.PutContent(content, Row{Sequence: 1, Doc: 7}, Row{Sequence: 256, Doc: 8})
	c.Put("a", entry)
	if found, err := c.Find(content.Hash, note.Method); !reflect.DeepEqual(found, content) {
		t.Errorf("a queued record reads as %+v, %v", found, err)
	}
	c.Acknowledge(Row{Sequence: 1})
	c = reopen(t, c, dir)
	if found, err := c.Find(content.Hash, note.Method); !reflect.DeepEqual(found, content) {
		t.Errorf("a stored record reads as %+v, %v", found, err)
	}
	if rows, err := c.Outbox(); !slices.Equal(rows, []Row{{Sequence: 256, Doc: 8}}) {
		t.Errorf("the outbox is %v, %v", rows, err)
	}
	var got Entry
	if check(t, c.Entries(func(_ string, e Entry) { got = e })); got != entry {
		t.Errorf("the entry reads as %+v", got)
	}
}

func TestNoNumberIsGivenOutTwice(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	last := c.Docs.Next()
	c.Docs.next = c.Docs.limit // as after a kill, nothing is given back
	if next := reopen(t, c, dir).Docs.Next(); next <= last {
		t.Errorf("%d follows %d", next, last)
	}
}

func TestTheEmptyLogsOfAKilledProcessDoNoHarm(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	c.Put("kept", Entry{})
	check(t, c.Close())
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	if got := paths(t, reopen(t, open(t, dir), dir)); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("got %q", got)
	}
}
