package integration

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
)

// DOWSEFS_SEEDS=50 runs the first fifty seeds; add -run 'BruteForce/seed=17$' for one of them.
func TestSearchesEqualABruteForceScanAfterRandomChanges(t *testing.T) {
	playSeeds(t, "4", func(*testing.T) string { return "" })
}

func TestTheModelHoldsOnACluster(t *testing.T) {
	playSeeds(t, "2", func(t *testing.T) string { return "--engine=" + newGateway(t, httptest.NewServer).URL })
}

func playSeeds(t *testing.T, byDefault string, engine func(*testing.T) string) {
	eachSeed(t, byDefault, func(t *testing.T, seed int) { newModel(t, seed, engine(t)).play() })
}

func eachSeed(t *testing.T, byDefault string, play func(t *testing.T, seed int)) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("DOWSEFS_SEEDS"), byDefault))
	if err != nil || seeds < 1 {
		t.Fatalf("DOWSEFS_SEEDS is %q, want a count of seeds", os.Getenv("DOWSEFS_SEEDS"))
	}
	for seed := 1; seed <= seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			play(t, seed)
		})
	}
}

// modelSteps is what can happen between searches. A step does nothing where the
// source has no entry that suits it, and returns only once searches must reflect it.
var modelSteps = []struct {
	weight int
	take   func(*model)
}{
	{10, (*model).create},
	{4, (*model).overwrite},
	{2, (*model).overwriteKeepingSizeAndTime},
	{4, (*model).appendText},
	{3, (*model).truncate},
	{4, (*model).saveByRename},
	{7, (*model).rename},
	{4, (*model).renameOver},
	{3, (*model).exchange},
	{4, (*model).hardLink},
	{2, (*model).symlink},
	{5, (*model).mkdir},
	{6, (*model).setTime},
	{6, (*model).remove},
}

// model is one seed's run. It keeps no picture of the source that could drift:
// the source itself is the truth.
type model struct {
	*fixture
	dice
	// oracle reads the source, and origin the folder that steps behind the mount are taken in. They
	// differ where that is on a server.
	oracle, origin oracle
	entries        []*diskEntry
	history        []string
	// top is where steps are taken: the mount, or the source behind it.
	top              string
	watched, running bool
	// engine is the flag for a cluster, or empty.
	engine   string
	everSeen map[string]bool
	// A file that is both moved and rewritten with its size and time put back looks
	// merely moved to a scan. So a round whose steps may go unseen does only one
	// of the two: it is forging, or it is not.
	unseen, forging bool
}

// at may spell a path through the mount in another case, where the source ignores that.
func (m *model) at(path string) string {
	if m.top == m.mnt && !sourceHas(exactCase) && sourceHas(anySpelling) && m.oneIn(3) {
		path = strings.Map(func(r rune) rune {
			if r <= unicode.MaxASCII {
				return unicode.ToUpper(r)
			}
			return r
		}, path)
	}
	return m.top + "/" + path
}

// isTaken allows for a source that ignores case.
func isTaken(path string, paths iter.Seq[string]) bool {
	for other := range paths {
		if other == path || !sourceHas(exactCase) && folded(other) == folded(path) {
			return true
		}
	}
	return false
}

func newModel(t *testing.T, seed int, engine string) *model {
	d, tree := dice{rand.New(rand.NewPCG(uint64(seed), 0))}, files{}
	for range 15 {
		if at := oneOf(d, "", "Reports/", "Reports/2025/", "東京/") + d.name() + ".txt"; !isTaken(at, maps.Keys(tree)) {
			tree[at] = d.content()
		}
	}
	f := newFixture(t, tree)
	m := &model{
		fixture: f, dice: d, oracle: oracle{f.source, map[string]prose{}}, origin: oracle{source: f.source},
		top: f.mnt, watched: seed%4 != 0, everSeen: map[string]bool{}, engine: engine,
	}
	if f.share != nil {
		m.origin.source = f.share.onServer("")
	}
	m.start()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d, last steps:\n%s", seed, strings.Join(m.history[max(0, len(m.history)-40):], "\n"))
		}
	})
	return m
}

func (m *model) play() {
	const queriesPerRound = 8
	rounds := 50
	if testing.Short() || kindOfRun != "" {
		rounds = 15
	}
	withHits := 0
	for round := range rounds {
		roll := m.IntN(50)
		if m.unseen = roll < 22; m.unseen {
			m.forging = m.oneIn(4) && sourceHas(changeTimes)
		}
		switch {
		case roll < 15:
			m.changeBehind()
		case roll < 18:
			m.changeWhileStopped()
		case roll < 20:
			m.killIndexer()
		case roll < 22:
			m.killMount()
		default:
			m.steps(m.mnt)
		}
		if m.oneIn(5) {
			m.note("wait")
			m.ok("wait", m.mnt)
		}
		m.note(fmt.Sprint("searches of round ", round))
		entries, err := m.oracle.read()
		check(m.t, err)
		m.entries = entries
		for range queriesPerRound {
			if m.ask() {
				withHits++
			}
		}
		if round%3 == 0 {
			m.checkTotalsAndDuplicates()
		}
	}
	m.t.Logf("%d of %d queries had hits", withHits, rounds*queriesPerRound)
	if withHits < rounds*queriesPerRound/2 {
		m.t.Error("too few queries had hits to prove much")
	}
	if result := m.run("verify", "--content", m.mnt); result.code != 0 {
		m.t.Errorf("verify: %+v", result)
	}
}

func (m *model) start() {
	m.running = true
	m.mount(cmp.Or(m.engine, "--engine=bleve"), fmt.Sprint("--no-watch=", !m.watched))
}

func (m *model) steps(top string) {
	m.top = top
	m.note("in", path.Base(top))
	for range oneOf(m.dice, 1, 1, 2, 4, 10, 30) {
		m.step()
	}
	if top != m.mnt {
		m.share.outwaitCaches()
	}
}

func (m *model) changeBehind() {
	start := len(m.history)
	m.steps(m.origin.source)
	// Events carry names, not inodes. A write through a hard link that is gone again
	// before it is looked at shows under the file's other names at the next scan.
	linked := slices.ContainsFunc(m.history[start:], func(step string) bool { return strings.HasPrefix(step, "link ") })
	if m.watched && !linked && m.origin.source == m.source {
		m.ok("wait", m.mnt)
	} else {
		m.ok("wait", "--rescan", m.mnt)
	}
	eventually(m.t, m.staleInMirror)
}

// staleInMirror names a path, past or present, of which the kernel's caches still
// show what was. They follow a moment after the index, or when they time out.
func (m *model) staleInMirror() error {
	entries, err := m.oracle.list()
	check(m.t, err)
	for _, e := range entries {
		m.everSeen[e.path] = true
	}
	for at := range m.everSeen {
		var shown, actual unix.Stat_t
		shownErr, actualErr := unix.Lstat(m.in(at), &shown), unix.Lstat(m.behind(at), &actual)
		isOtherFile := shown.Ino != actual.Ino && sourceHas(stableInodes)
		isOlder := shown.Size != actual.Size || shown.Ctim != actual.Ctim && sourceHas(changeTimes)
		if (shownErr == nil) != (actualErr == nil) || isOtherFile || isOlder {
			return fmt.Errorf("the mount shows %q as %+v (%w), the source as %+v (%w)", at, shown, shownErr, actual, actualErr)
		}
	}
	return nil
}

func (m *model) changeWhileStopped() {
	m.note("unmount")
	m.unmount()
	m.running = false
	m.steps(m.origin.source)
	m.start()
}

func (m *model) killIndexer() {
	m.mayLog = true
	m.ok("wait", m.mnt)
	indexer := processWithID(m.t, m.status().IndexerPID)
	m.steps(m.mnt)
	m.note("kill the indexer")
	check(m.t, indexer.Kill())
	m.steps(m.mnt)
	eventually(m.t, func() error { return stillRunning(indexer.Pid) })
	m.ok("wait", m.mnt)
	m.adoptDaemons()
}

func (m *model) killMount() {
	m.mayLog = true
	m.ok("wait", m.mnt)
	s := m.status()
	m.steps(m.mnt)
	m.note("kill the mount")
	check(m.t, processWithID(m.t, s.MountPID).Kill())
	m.running = false
	m.steps(m.origin.source)
	eventually(m.t, func() error { return stillRunning(s.MountPID, s.IndexerPID) })
	m.start()
}

func (m *model) step() {
	entries, err := m.origin.list()
	check(m.t, err)
	m.entries = entries
	for _, e := range entries {
		m.everSeen[e.path] = true
	}
	total := 0
	for _, step := range modelSteps {
		total += step.weight
	}
	roll := m.IntN(total)
	for _, step := range modelSteps {
		if roll -= step.weight; roll < 0 {
			step.take(m)
			return
		}
	}
}

func (m *model) note(what string, paths ...string) {
	m.history = append(m.history, strings.TrimSuffix(fmt.Sprintf("%s %q", what, paths), " []"))
}

// with acts on a random entry that suits, if there is one.
func (m *model) with(suits func(*diskEntry) bool, act func(*diskEntry)) {
	if suitable := slices.DeleteFunc(slices.Clone(m.entries), func(e *diskEntry) bool { return !suits(e) }); len(suitable) > 0 {
		act(oneOf(m.dice, suitable...))
	}
}

func (m *model) withEntry(act func(*diskEntry)) { m.with(func(*diskEntry) bool { return true }, act) }

func (m *model) withFile(act func(*diskEntry)) {
	m.with(func(e *diskEntry) bool { return e.kind.IsRegular() }, act)
}

func (m *model) folder() string {
	folder := "."
	if !m.oneIn(4) {
		m.with(func(e *diskEntry) bool { return e.kind.IsDir() }, func(e *diskEntry) { folder = e.path })
	}
	return folder
}

// freePath often repeats a name from elsewhere, so that hits collide.
func (m *model) freePath() string {
	for {
		name := m.name() + oneOf(m.dice, modelExtensions...)
		if m.oneIn(5) {
			m.withEntry(func(e *diskEntry) { name = path.Base(e.path) })
		}
		free := path.Join(m.folder(), name)
		if !isTaken(free, m.paths) {
			return free
		}
	}
}

func (m *model) paths(yield func(string) bool) {
	for _, e := range m.entries {
		if !yield(e.path) {
			return
		}
	}
}

func (m *model) countBelow(folder string) (count int) {
	for _, e := range m.entries {
		if e.below(folder) {
			count++
		}
	}
	return count
}

func (m *model) textOf(e *diskEntry) string {
	data, err := os.ReadFile(m.origin.source + "/" + e.path)
	check(m.t, err)
	return string(data)
}

func (m *model) writeText(what, at string, flag int, text string) {
	m.note(what, at)
	file, err := os.OpenFile(m.at(at), os.O_WRONLY|flag, 0o644)
	check(m.t, err)
	_, err = file.WriteString(text)
	check(m.t, cmp.Or(err, file.Close()))
}

// move calls the kernel directly, because os.Rename refuses to replace a folder.
func (m *model) move(what, from, to string, flags uint) {
	if m.unseen && m.forging && path.Base(from) != "saving" {
		return
	}
	m.note(what, from, to)
	check(m.t, unix.Renameat2(unix.AT_FDCWD, m.at(from), unix.AT_FDCWD, m.at(to), flags))
}

func (m *model) stamp(at string, moment time.Time) {
	m.note("utimes", at, moment.Format(time.RFC3339Nano))
	spec := unix.NsecToTimespec(moment.UnixNano())
	check(m.t, unix.UtimesNanoAt(unix.AT_FDCWD, m.at(at), []unix.Timespec{spec, spec}, unix.AT_SYMLINK_NOFOLLOW))
}

// create often makes a copy, because equal contents share a document.
func (m *model) create() {
	text := m.content()
	if m.oneIn(4) {
		m.withFile(func(e *diskEntry) { text = m.textOf(e) })
	}
	m.writeText("create", m.freePath(), os.O_CREATE|os.O_EXCL, text)
}

func (m *model) overwrite() {
	m.withFile(func(e *diskEntry) { m.writeText("overwrite", e.path, os.O_TRUNC, m.content()) })
}

func (m *model) overwriteKeepingSizeAndTime() {
	if m.unseen && !m.forging {
		return
	}
	m.withFile(func(e *diskEntry) {
		text := m.content() + strings.Repeat(" ", int(e.size))
		text = strings.ToValidUTF8(text[:e.size], "")
		m.writeText("overwrite in place", e.path, 0, text+strings.Repeat(" ", int(e.size)-len(text)))
		m.stamp(e.path, e.modified)
	})
}

func (m *model) appendText() {
	m.withFile(func(e *diskEntry) { m.writeText("append", e.path, os.O_APPEND, m.text(1+m.IntN(4))) })
}

// truncate cuts words but not characters: broken UTF-8 is no longer plain text.
func (m *model) truncate() {
	m.withFile(func(e *diskEntry) {
		size := len(strings.ToValidUTF8(m.textOf(e)[:m.Int64N(e.size+1)], ""))
		m.note("truncate", e.path, strconv.Itoa(size))
		check(m.t, os.Truncate(m.at(e.path), int64(size)))
	})
}

func (m *model) saveByRename() {
	m.withFile(func(e *diskEntry) {
		draft := path.Join(path.Dir(e.path), "saving")
		m.writeText("create", draft, os.O_CREATE|os.O_EXCL, m.content())
		m.move("rename over", draft, e.path, 0)
	})
}

func (m *model) rename() {
	to := m.freePath()
	m.with(func(e *diskEntry) bool { return !strings.HasPrefix(to, e.path+"/") }, func(e *diskEntry) { m.move("rename", e.path, to, 0) })
}

func (m *model) renameOver() {
	m.withEntry(func(from *diskEntry) {
		m.with(func(to *diskEntry) bool {
			return to != from && to.kind.IsDir() == from.kind.IsDir() && !to.below(from.path) && m.countBelow(to.path) == 0
		}, func(to *diskEntry) { m.move("rename over", from.path, to.path, 0) })
	})
}

func (m *model) exchange() {
	if !sourceHas(exchanges) {
		return
	}
	m.withEntry(func(a *diskEntry) {
		m.with(func(b *diskEntry) bool { return a != b && !a.below(b.path) && !b.below(a.path) },
			func(b *diskEntry) { m.move("exchange", a.path, b.path, unix.RENAME_EXCHANGE) })
	})
}

func (m *model) hardLink() {
	if m.unseen && m.forging || !sourceHas(hardLinks) {
		return
	}
	m.withFile(func(e *diskEntry) {
		at := m.freePath()
		m.note("link", e.path, at)
		check(m.t, os.Link(m.at(e.path), m.at(at)))
		// inotify tells only of names, so a link that goes before it is seen leaves no trace.
		if m.top == m.source && m.watched && m.running {
			m.ok("wait", m.mnt)
		}
	})
}

func (m *model) symlink() {
	if !sourceHas(symlinks) {
		return
	}
	m.withEntry(func(e *diskEntry) {
		at := m.freePath()
		target := strings.Repeat("../", strings.Count(at, "/")) + e.path
		m.note("symlink", target, at)
		check(m.t, os.Symlink(target, m.at(at)))
	})
}

func (m *model) mkdir() {
	at := m.freePath()
	m.note("mkdir", at)
	check(m.t, os.Mkdir(m.at(at), 0o755))
}

func (m *model) setTime() { m.withEntry(func(e *diskEntry) { m.stamp(e.path, m.moment()) }) }

// remove leaves enough to search in.
func (m *model) remove() {
	m.with(func(e *diskEntry) bool { return len(m.entries)-m.countBelow(e.path) > 12 }, func(e *diskEntry) {
		m.note("remove", e.path)
		check(m.t, os.RemoveAll(m.at(e.path)))
	})
}
