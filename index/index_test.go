package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/index/internal/folder"
	"dowsefs/query"
	"dowsefs/walker"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is an index on a source of a test's own.
type bench struct {
	*Index
	t           testing.TB
	top, folder string
	options     Options
}

func newBench(t testing.TB, files map[string]string) *bench {
	t.Helper()
	return newBenchWith(t, files, t.TempDir(), Options{})
}

func newBenchWith(t testing.TB, files map[string]string, folder string, options Options) *bench {
	t.Helper()
	b := &bench{t: t, top: t.TempDir(), folder: folder, options: options}
	for path, content := range files {
		b.write(path, content)
	}
	t.Cleanup(b.close)
	b.open()
	return b
}

func (b *bench) open() {
	b.t.Helper()
	top, err := os.Open(b.top)
	check(b.t, err)
	b.Index, err = Open(b.folder, walker.NewSource(top, walker.Own{}), b.options)
	check(b.t, err)
	check(b.t, b.Wait(b.t.Context()))
}

func (b *bench) close() {
	if b.Index != nil {
		check(b.t, b.Close())
		b.Index = nil
	}
}

func (b *bench) write(path, content string) {
	check(b.t, os.MkdirAll(filepath.Dir(filepath.Join(b.top, path)), 0o755))
	check(b.t, os.WriteFile(filepath.Join(b.top, path), []byte(content), 0o644))
}

func (b *bench) rename(from, to string) walker.Change {
	st, err := walker.StatAt(unix.AT_FDCWD, filepath.Join(b.top, from))
	check(b.t, err)
	check(b.t, os.Rename(filepath.Join(b.top, from), filepath.Join(b.top, to)))
	return walker.Change{Path: to, From: from, Inode: st.Inode}
}

func (b *bench) find(text string) (paths []string, ids map[string]uint64) {
	b.t.Helper()
	result, err := b.Search(b.t.Context(), query.Request{Text: text, Caller: query.Caller{UID: uint32(os.Geteuid())}, Patience: time.Minute})
	if check(b.t, err); len(result.Gaps) > 0 {
		b.t.Fatalf("%q has gaps: %q", text, result.Gaps)
	}
	ids = map[string]uint64{}
	for _, hit := range result.Hits {
		paths, ids[hit.Path] = append(paths, hit.Path), hit.ID
	}
	return paths, ids
}

func (b *bench) expect(text string, want ...string) {
	b.t.Helper()
	if got, _ := b.find(text); !slices.Equal(got, want) {
		b.t.Fatalf("%q finds %q, want %q", text, got, want)
	}
}

func TestTheBestHitsComeFirst(t *testing.T) {
	filler := strings.Repeat("filler ", 200)
	b := newBench(t, map[string]string{
		"a once in much": "otter " + filler, "b often": strings.Repeat("otter ", 20) + filler, "c once in little": "otter",
		"otter.txt": "", "the otter book": "", "hotter": "", "other": filler,
	})
	b.expect("otter", "otter.txt", "the otter book", "b often", "c once in little", "a once in much", "hotter")
	b.expect("otter sort=-rank limit=1", "hotter")
}

func TestEqualContentIsIndexedOnce(t *testing.T) {
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprint("copy", i)] = "the same words"
	}
	b := newBench(t, files)
	paths, _ := b.find("{same words}")
	if contents := b.contents.WithText().GetCardinality(); len(paths) != 200 || contents != 1 {
		t.Errorf("%d hits in %d contents", len(paths), contents)
	}
}

func TestChangesMayComeTwiceLateOrOutOfOrder(t *testing.T) {
	for seed := range uint64(10) {
		b := newBench(t, map[string]string{"a/x": "one", "a/c/y": "two", "b/z": "three"})
		b.write("a/c/new", "four")
		changes := []walker.Change{{Path: "a/c/new", Written: true}, b.rename("a", "t"), b.rename("b", "a"), b.rename("t", "b")}
		b.write("a/c/y", "five")
		changes = append(changes, walker.Change{Path: "a/c"}, walker.Change{Path: "a/c/y"}, b.rename("b/x", "a/z"))
		changes = append(changes, changes...)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
		for batch := range slices.Chunk(changes, 1+int(seed)) {
			b.Apply(batch)
		}
		check(t, b.Wait(t.Context()))
		for range 2 {
			b.expect("sort=name type=file", "b/c/new", "a/c/y", "b/c/y", "a/z")
			for word, path := range map[string]string{"one": "a/z", "two": "b/c/y", "four": "b/c/new", "five": "a/c/y"} {
				b.expect(word+" OR three", path)
			}
			b.close()
			b.open()
		}
		b.close()
	}
}

func TestAWriteInAFolderThatWentAwayAndBackIsSeen(t *testing.T) {
	b := newBench(t, map[string]string{"a/old": ""})
	away := b.rename("a", "t")
	b.write("t/new", "heron")
	b.Apply([]walker.Change{away, {Path: "t/new", Written: true}, b.rename("t", "a")})
	b.expect("heron", "a/new")
}

func TestAnIdOutlivesEveryWayOfSaving(t *testing.T) {
	b := newBench(t, map[string]string{"n.txt": "draft"})
	_, want := b.find("*")
	touched := func(path string) { b.Apply([]walker.Change{{Path: path, Written: true}}) }
	saved := func(path string) { b.write(path, "saved"); touched(path) }
	removed := func(path string) { check(t, os.Remove(filepath.Join(b.top, path))); touched(path) }
	renamed := func(from, to string) { b.Apply([]walker.Change{b.rename(from, to)}) }
	for way, save := range map[string]func(){
		"in place":         func() { saved("n.txt") },
		"rename over":      func() { saved("tmp"); renamed("tmp", "n.txt") },
		"delete and write": func() { removed("n.txt"); saved("n.txt") },
		"backup and write": func() { renamed("n.txt", "n.txt~"); saved("n.txt"); removed("n.txt~") },
		"backup and rename": func() {
			saved("1.tmp")
			renamed("n.txt", "2.tmp")
			renamed("1.tmp", "n.txt")
			removed("2.tmp")
		},
	} {
		save()
		if _, got := b.find("saved"); !maps.Equal(got, want) {
			t.Fatalf("%s: the ids are %v, want %v", way, got, want)
		}
	}
}

func TestAnIdStaysWithADocumentWhoseBackupIsKept(t *testing.T) {
	b := newBench(t, map[string]string{"n.txt": "draft"})
	_, want := b.find("*")
	document, backup := filepath.Join(b.top, "n.txt"), filepath.Join(b.top, "n.txt~")
	random := rand.New(rand.NewPCG(1, 1))
	var unseen []walker.Change
	// The index may look at each name at once, or only when later steps are done.
	did := func(changes ...walker.Change) {
		unseen = append(unseen, changes...)
		seen := random.IntN(len(unseen) + 1)
		b.Apply(unseen[:seen])
		unseen = unseen[seen:]
	}
	for save := range 500 {
		b.write("tmp", fmt.Sprint("saved ", save))
		check(t, os.RemoveAll(backup))
		did(walker.Change{Path: "n.txt~"}, walker.Change{Path: "tmp", Written: true})
		if random.IntN(2) == 0 { // as GIO does, and else as Emacs does
			check(t, os.Link(document, backup))
			did(walker.Change{Path: "n.txt~"})
		} else {
			did(b.rename("n.txt", "n.txt~"))
		}
		did(b.rename("tmp", "n.txt"))
		if random.IntN(2) == 0 {
			continue
		}
		b.Apply(unseen)
		unseen = nil
		if _, got := b.find("saved name=n.txt ext=txt"); !maps.Equal(got, want) {
			t.Fatalf("after save %d the ids are %v, want %v", save, got, want)
		}
	}
}

func TestAPhraseIsFoundWhereverItFallsInALargeFile(t *testing.T) {
	files := map[string]string{}
	for _, before := range []int{8<<10 - 7, 128<<10 - 2, 256<<10 - 7, 1<<20 - 3, 3<<20 - 8} {
		files[fmt.Sprint(before)] = strings.Repeat("zebu ", before/5) + strings.Repeat(" ", before%5) + "grünes Licht"
	}
	files["apart"] = "Licht, grünes"
	if paths, _ := newBench(t, files).find("{grunes licht}"); len(paths) != len(files)-1 || slices.Contains(paths, "apart") {
		t.Errorf("found in %q", paths)
	}
}

func TestLostTextIsReadAgain(t *testing.T) {
	b := newBench(t, map[string]string{"a": "red fox", "b": "fox red"})
	b.close()
	check(t, os.RemoveAll(filepath.Join(b.folder, folder.TextDir)))
	b.open()
	result, err := b.Search(t.Context(), query.Request{Text: "{red fox}"})
	if check(t, err); len(result.Gaps) == 0 && len(result.Hits) == 0 {
		t.Error("the loss was passed over in silence")
	}
	check(t, b.Wait(t.Context()))
	b.expect("{red fox}", "a")
}

func TestRepackingDoesNotHideLostText(t *testing.T) {
	b := newBench(t, map[string]string{"a": "grey heron"})
	// More small packs than are left alone, since each opening starts a new one.
	for i := range 4 {
		b.write(fmt.Sprint("more", i), fmt.Sprint("other words ", i))
		b.life.Stop() // or closing would repack them
		b.close()
		b.open()
	}
	pack := filepath.Join(b.folder, folder.TextDir, "00000001.pack")
	check(t, os.Truncate(pack, 3))
	check(t, b.keeper.Tidy())
	if _, err := os.Stat(pack); err == nil {
		t.Fatal("the pack was not rewritten")
	}
	check(t, b.Wait(t.Context()))
	b.expect("{grey heron}", "a")
}

func TestAGrowingFileIsNotReadForEachWrite(t *testing.T) {
	text := strings.Repeat("a line of a log\n", 400_000)
	b := newBench(t, map[string]string{"log": text})
	before, began := b.filesRead.Load(), time.Now()
	// Rewriting the file instead would let a reading find it empty, which earns no rest.
	log, err := os.OpenFile(filepath.Join(b.top, "log"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	for i := range 40 {
		_, err := fmt.Fprintf(log, "entry%d\n", i)
		check(t, err)
		b.Apply([]walker.Change{{Path: "log", Written: true}})
		time.Sleep(50 * time.Millisecond) // or the writes would share one job, rest or no rest
	}
	check(t, log.Close())
	const rest = 3 * time.Second // what a file of this size earns
	if read := b.filesRead.Load() - before; read > 2+int64(time.Since(began)/rest) {
		t.Errorf("40 writes made %d readings", read)
	}
	b.expect("entry39", "log")
}

func TestAFolderThatIsMovedInDoesNotGoAheadOfWrites(t *testing.T) {
	const files = 1000
	b := newBench(t, nil)
	for i := range files {
		b.write(fmt.Sprint("big/", i), fmt.Sprint("text ", i))
	}
	// Only what goes ahead is read during a pause.
	b.Pause(true)
	b.Apply([]walker.Change{{Path: "big"}})
	b.write("note", "heron")
	b.Apply([]walker.Change{{Path: "note", Written: true}})
	result, err := b.Search(t.Context(), query.Request{Text: "heron", Patience: time.Minute})
	check(t, err)
	if len(result.Hits) != 1 || len(result.Gaps) == 0 {
		t.Errorf("the write gives %d hits, with the gaps %q", len(result.Hits), result.Gaps)
	}
	result, err = b.Search(t.Context(), query.Request{Text: "text", Patience: time.Minute})
	check(t, err)
	if len(result.Hits) != 256 {
		t.Errorf("%d of the folder's %d files went ahead", len(result.Hits), files)
	}
}
