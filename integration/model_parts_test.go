package integration

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPartsEqualABruteForceUnpacking(t *testing.T) {
	playPartSeeds(t, "3", func(*testing.T) string { return "" })
}

func TestTheModelOfPartsHoldsOnACluster(t *testing.T) {
	playPartSeeds(t, "1", func(t *testing.T) string { return "--engine=" + newGateway(t, httptest.NewServer).URL })
}

func playPartSeeds(t *testing.T, byDefault string, engine func(*testing.T) string) {
	eachSeed(t, byDefault, func(t *testing.T, seed int) {
		m := &partsModel{dice: dice{rand.New(rand.NewPCG(uint64(seed), 1))}, files: map[string]*parcel{}, engine: engine(t)}
		m.fixture = mounted(t, nil, cmp.Or(m.engine, "--engine=bleve"))
		m.play()
	})
}

// parcel is a file or a part. Its bytes are made from it, so the test needs no parser.
type parcel struct {
	// name is its path in the parcel around it, and text what it has itself.
	name, text string
	// padding follows the text, and makes a mailbox or an archive large enough to have sections.
	padding int
	// letter is set for a message, and pack for a mailbox or an archive.
	letter *letter
	pack   func(members []*parcel) string
	inside []*parcel
	bytes  string
}

func (p *parcel) seal() *parcel {
	p.bytes = p.text + strings.Repeat(" ", p.padding)
	switch {
	case p.pack != nil:
		p.bytes = p.pack(p.inside)
	case p.letter != nil:
		l := *p.letter
		l.body = p.bytes
		for _, attached := range p.inside {
			name := attached.name
			if attached.letter != nil {
				name = ""
			}
			l.attached = append(l.attached, name, attached.bytes)
		}
		p.bytes = l.String()
	}
	return p
}

type partsModel struct {
	*fixture
	dice
	engine string
	files  map[string]*parcel
	serial int
}

var (
	modelPeople = []string{"ann@example.org", "mary.ann@example.org", "ann@example.org.uk", "bob@mail.example.org", "bob@my-example.org"}
	// modelSenders has values of from= and to=, with the people whom each means.
	modelSenders = map[string][]int{
		"ann": {0, 1, 2}, "ann@example.org": {0}, "bob": {3, 4}, "example.org": {0, 1, 3}, "@example.org": {0, 1}, "mar*": {1},
	}
)

func (m *partsModel) uniqueName(extension string) string {
	m.serial++
	return fmt.Sprint(m.name(), " ", m.serial, extension)
}

func (m *partsModel) padding() int { return oneOf(m.dice, 0, 0, 0, 0, 0, 100<<10, 270<<10) }

func (m *partsModel) message(depth int) *parcel {
	l := &letter{from: oneOf(m.dice, modelPeople...), to: oneOf(m.dice, modelPeople...), subject: m.name(), date: m.moment().Truncate(time.Second)}
	p := &parcel{name: l.subject + ".eml", text: m.content(), padding: m.padding(), letter: l}
	for range min(depth, m.IntN(3)) {
		p.inside = append(p.inside, m.parcel(depth-1, true))
	}
	return p.seal()
}

func (m *partsModel) parcel(depth int, inMessage bool) *parcel {
	namesAndBytes := func(members []*parcel) (both []string) {
		for _, member := range members {
			both = append(both, member.name, member.bytes)
		}
		return both
	}
	p := &parcel{}
	switch kind := m.IntN(6); {
	case depth == 0 || kind < 2:
		p.name, p.text, p.padding = m.uniqueName(".txt"), m.content(), m.padding()
		return p.seal()
	case kind == 2:
		p = m.message(depth)
		if !inMessage {
			p.name = m.uniqueName(".eml")
		}
		return p
	case kind == 3:
		return m.mailbox(depth)
	case kind == 4:
		p.name, p.pack = m.uniqueName(".zip"), func(members []*parcel) string { return zipOf(m.t, namesAndBytes(members)...) }
	default:
		p.name, p.pack = m.uniqueName(".tar.gz"), func(members []*parcel) string { return tarGzOf(m.t, namesAndBytes(members)...) }
	}
	for range 1 + m.IntN(5) {
		member := m.parcel(depth-1, false)
		member.name = oneOf(m.dice, "", "", "Reports/", "old/2025/") + member.name
		p.inside = append(p.inside, member)
	}
	return p.seal()
}

func (m *partsModel) mailbox(depth int) *parcel {
	p := &parcel{name: m.uniqueName(".mbox"), pack: func(messages []*parcel) (box string) {
		for _, message := range messages {
			box += mailboxOf(message.bytes)
		}
		return box
	}}
	for range 1 + m.IntN(3*depth) {
		p.inside = append(p.inside, m.message(depth-1))
	}
	return p.seal()
}

func (m *partsModel) play() {
	const rounds, queriesPerRound = 12, 12
	m.shell("mkdir mnt/Reports mnt/old")
	m.save("Inbox.mbox", m.mailbox(3))
	withHits := 0
	for range rounds {
		m.change()
		m.ok("wait", m.mnt)
		parts := m.unpack()
		for range queriesPerRound {
			if m.askForParts(parts) {
				withHits++
			}
		}
		m.askForFiles(parts)
	}
	if withHits < rounds*queriesPerRound/2 {
		m.t.Errorf("only %d queries had hits", withHits)
	}
	m.wantTrueIndex()
	wantList(m.t, m.problems())
}

func (m *partsModel) save(at string, p *parcel) {
	m.files[at] = p
	check(m.t, os.WriteFile(m.in(at), []byte(p.seal().bytes), 0o644))
}

func (m *partsModel) change() {
	added := m.parcel(1+m.IntN(3), false)
	at := oneOf(m.dice, "", "Reports/", "old/") + added.name
	m.save(at, added)
	inbox := m.files["Inbox.mbox"]
	switch m.IntN(5) {
	case 0:
		i := m.IntN(len(inbox.inside))
		inbox.inside[i] = m.message(1)
	case 1:
		m.save(m.uniqueName(".mbox"), &parcel{pack: inbox.pack, inside: slices.Clone(inbox.inside)})
		inbox.inside = inbox.inside[:1+m.IntN(len(inbox.inside))]
	default:
		inbox.inside = append(inbox.inside, m.message(2), m.message(0))
	}
	m.save("Inbox.mbox", inbox)
}

// unpacked is a part as a query sees it.
type unpacked struct {
	*parcel
	file, inner string
	// letters has its own, and those around it.
	letters []*letter
}

func (m *partsModel) unpack() map[*diskEntry]unpacked {
	parts := map[*diskEntry]unpacked{}
	var visit func(u unpacked)
	visit = func(u unpacked) {
		text := u.text
		if l := u.letter; l != nil {
			u.letters, text = append(slices.Clip(u.letters), l), strings.Join([]string{l.from, l.to, l.subject, u.text}, "\n")
		}
		name := path.Base(cmp.Or(u.inner, u.file))
		if u.inner != "" || u.pack == nil {
			parts[&diskEntry{
				path: path.Join(path.Dir(u.file), name), size: int64(len(u.bytes)), modified: infoAt(m.t, m.behind(u.file)).ModTime(),
				text: text, name: newProse(name), content: newProse(text),
			}] = u
		}
		for _, p := range u.inside {
			visit(unpacked{p, u.file, path.Join(u.inner, p.name), u.letters})
		}
	}
	for at, p := range m.files {
		visit(unpacked{parcel: p, file: at})
	}
	return parts
}

func (u unpacked) fullPath() string { return path.Join(u.file, u.inner) }

// fieldClause returns one that the parts' own entries cannot decide.
func (m *partsModel) fieldClause() (string, func(unpacked) bool) {
	anyLetter := func(holds func(*letter) bool) func(unpacked) bool {
		return func(u unpacked) bool { return slices.ContainsFunc(u.letters, holds) }
	}
	value := oneOf(m.dice, slices.Sorted(maps.Keys(modelSenders))...)
	isMeant := func(person string) bool {
		return slices.Contains(modelSenders[value], slices.Index(modelPeople, person))
	}
	switch m.IntN(4) {
	case 0:
		return "from=" + value, anyLetter(func(l *letter) bool { return isMeant(l.from) })
	case 1:
		return "to=" + value, anyLetter(func(l *letter) bool { return isMeant(l.to) })
	case 2:
		word := oneOf(m.dice, modelWords...)
		return "subject=" + word, func(u unpacked) bool { return u.letter != nil && newProse(u.letter.subject).hasPhrase(newProse(word)) }
	}
	month := m.moment().Format("2006-01")
	return "written=" + month, anyLetter(func(l *letter) bool { return l.date.Format("2006-01") == month })
}

func (m *partsModel) askForParts(parts map[*diskEntry]unpacked) (hadHits bool) {
	entries := slices.SortedFunc(maps.Keys(parts), func(a, b *diskEntry) int {
		return cmp.Or(cmp.Compare(parts[a].fullPath(), parts[b].fullPath()), cmp.Compare(parts[a].bytes, parts[b].bytes))
	})
	g := queryMaker{m.dice, entries}
	c := g.clause(m.IntN(3), false)
	if spelling, holds := m.fieldClause(); m.oneIn(2) {
		other := c
		c = termClause(spelling, func(e *diskEntry) bool { return holds(parts[e]) })
		switch m.IntN(3) {
		case 0:
			c = termClause("-"+spelling+" "+other.within(bindsAsOr), func(e *diskEntry) bool { return !holds(parts[e]) && other.matches(e) })
		case 1:
			c = termClause(spelling+" OR "+other.within(bindsAsOr), func(e *diskEntry) bool { return holds(parts[e]) || other.matches(e) })
		}
	}
	var wantPaths, wantBytes []string
	for _, e := range entries {
		if c.matches(e) {
			wantPaths, wantBytes = append(wantPaths, parts[e].fullPath()), append(wantBytes, parts[e].bytes)
		}
	}
	query := c.spelling + " view=parts"
	got := m.search(m.mnt, query)
	if m.engine != "" && m.oneIn(2) {
		got = m.onAllHosts(m.engine, query)
	}
	if !slices.Equal(got, wantPaths) {
		m.t.Fatalf("%q finds %d parts, want %d\nextra: %q\nmissing: %q", query, len(got), len(wantPaths), lackedBy(wantPaths, got), lackedBy(got, wantPaths))
	}
	if name := strings.NewReplacer("%", "%25", "/", "%2F").Replace(query); len(name) <= 255 && len(wantBytes) <= 40 {
		m.wantBytes(m.in(".search/view=parts "+strings.TrimSuffix(name, " view=parts")), wantBytes)
	}
	return len(got) > 0
}

func (m *partsModel) wantBytes(folder string, want []string) {
	var got []string
	for _, name := range names(m.t, folder) {
		got = append(got, textAt(m.t, folder+"/"+name))
		if size := infoAt(m.t, folder+"/"+name).Size(); size != int64(len(got[len(got)-1])) {
			m.t.Errorf("%s/%s has the size %d, and %d bytes", folder, name, size, len(got[len(got)-1]))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s has %d files, want %d\nextra: %.300q\nmissing: %.300q", folder, len(got), len(want), lackedBy(want, got), lackedBy(got, want))
	}
}

// askForFiles checks that a file matches by all that is in it, even in different parts.
func (m *partsModel) askForFiles(parts map[*diskEntry]unpacked) {
	first, firstHolds := m.fieldClause()
	second, secondHolds := m.fieldClause()
	hasFirst, hasSecond := map[string]bool{}, map[string]bool{}
	for _, u := range parts {
		hasFirst[u.file], hasSecond[u.file] = hasFirst[u.file] || firstHolds(u), hasSecond[u.file] || secondHolds(u)
	}
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(file string) bool { return !hasFirst[file] || !hasSecond[file] })
	wantList(m.t, m.search(m.mnt, first+" "+second), want...)
	if m.engine != "" {
		wantList(m.t, m.onAllHosts(m.engine, first+" "+second), want...)
	}
}
