package integration

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMoreThanTenThousandHitsComeFromTheCluster(t *testing.T) {
	t.Parallel()
	heavy(t)
	tree := foxNotes("notes", 10_500, 1)
	tree["large.txt"] = "quick fox " + foxNotes("", 1, 700_000)["/00000.txt"] + " lastword"
	f, g, engine := onCluster(t, tree)
	f.mount(engine)
	f.wantFound("text=fox", tree)
	f.wantFound("{quick fox}", tree)
	f.expect("lastword", "large.txt")
	if hits := f.onAllHosts(engine, "text=fox"); len(hits) != len(tree) {
		t.Errorf("all hosts have %d hits", len(hits))
	}
	wantAbsent(t, f.status().Index+"/words")
	if g.mu.Lock(); g.largestBulk > 4<<20 {
		t.Errorf("a bulk request had %d bytes", g.largestBulk)
	}
	g.mu.Unlock()
}

func TestSwitchingEnginesReadsNoFileAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 40, 5)
	other := newGateway(t, httptest.NewServer)
	f, g, engine := onCluster(t, tree)
	f.mount()
	ids := f.idsBelow(f.in("notes"))
	for _, step := range []struct {
		flags           []string
		engine          string
		pieces, indexes int
	}{
		{[]string{engine}, g.URL, 40, 1},
		{nil, g.URL, 40, 1},
		{[]string{"--engine", other.URL + "/"}, other.URL, 40, 1}, // the same cluster
		{[]string{engine}, g.URL, 40, 1},
		{[]string{"--engine", "bleve"}, "bleve", 0, 0},
	} {
		f.unmount()
		f.mount(step.flags...)
		f.wantFound("{quick fox}", tree)
		f.wantTrueIndex()
		if h := f.healthOf(f.mnt); h.FilesRead != 0 || h.Notice != "" || h.Engine != step.engine || g.count("role:piece") != step.pieces || len(g.own()) != step.indexes {
			t.Fatalf("with %q the cluster has %d pieces in %q: %+v", step.flags, g.count("role:piece"), g.own(), h)
		}
	}
	if fmt.Sprint(ids) != fmt.Sprint(f.idsBelow(f.in("notes"))) {
		t.Error("the ids have changed")
	}
}

func TestAMistypedClusterCostsNothing(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	t.Cleanup(website.Close)
	for address, reason := range map[string]string{closed.URL: "connection refused", website.URL: "check the address"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "fox"})
			f.ok("index", f.source)
			wantRefusal(t, f.run("index", "--engine", address, f.source), address, reason)
			wantRefusal(t, f.run("search", f.source, "fox"), address, reason, "name=")
			wantRefusal(t, f.run("search", "--all", "--engine", address, "fox"), address, reason)
			wantList(t, f.search(f.source, "name=a"), "a")
			if result := f.run("index", "--engine", "bleve", f.source); result != (outcome{}) {
				t.Errorf("going back: %+v", result)
			}
			wantList(t, f.search(f.source, "fox"), "a")
		})
	}
}

func TestBadEngineFlagsAreRefusedWithoutRepeatingASecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"two lines": "ann\nhunter2\n"})
	const address = "--engine=https://127.0.0.1:1"
	for reason, flags := range map[string][]string{
		"no user or password": {"--engine", "https://ann:hunter2@127.0.0.1:1"},
		"such as https://":    {"--engine", "127.0.0.1:1/?password=hunter2"},
		"names a file":        {address, "--engine-credentials", "ann:hunter2"},
		"USER:PASSWORD":       {address, "--engine-credentials", f.behind("two lines")},
		"PEM":                 {address, "--engine-ca", f.behind("two lines")},
		"https://":            {"--engine=http://127.0.0.1:1", "--engine-ca", f.behind("two lines")},
		"need --engine":       {"--engine-ca", f.behind("two lines")},
	} {
		for _, command := range [][]string{{"index", f.source}, {"search", "--all", "fox"}, {"list"}} {
			result := f.run(append(command, flags...)...)
			if wantRefusal(t, result, reason); strings.Contains(result.stderr, "hunter2") {
				t.Errorf("the secret is repeated: %s", result.stderr)
			}
		}
	}
	wantRefusal(t, f.run("search", address, f.source, "fox"), "--all")
	wantRefusal(t, f.run("mount", address, "--ephemeral", f.source, f.mnt), "--ephemeral")
	wantAbsent(t, f.dir+"/state")
}

func TestTLSAndCredentialsWorkAndAreNeverShown(t *testing.T) {
	t.Parallel()
	const user, password = "annika", "hunter2:ü"
	g := newGateway(t, func(next http.Handler) *httptest.Server {
		server := httptest.NewUnstartedServer(http.StripPrefix("/search", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if u, p, _ := r.BasicAuth(); u != user || p != password {
				http.Error(w, fmt.Sprintf(`{"error":{"reason":"unable to authenticate user [%s] by [%s]"}}`, u, p), http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		})))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		return server
	})
	f := newFixture(t, files{"a": "fox"})
	f.mayLog = true
	files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.Certificate().Raw})), "login": user + ":hunter1\n"}.write(t, f.dir)
	engine := "--engine=" + g.URL + "/search"
	wantRefusal(t, f.run("list", engine), "--engine-ca")
	wantRefusal(t, f.run("list", engine, "--engine-ca=ca.pem"), "--engine-credentials")

	needFUSE(t)
	f.ok("mount", engine, "--engine-ca=ca.pem", "--engine-credentials=login", f.source, f.mnt)
	wantMention(t, f.awaitHealth(func(h health) bool { return h.EngineError != "" }).Reason, "credentials")
	shown := f.ok("status", f.mnt) + f.run("search", f.mnt, "fox").stderr
	files{"login": "\ufeff" + user + ":" + password + "\r\n"}.write(t, f.dir)
	f.wantTrueIndex()
	f.expect("fox", "a")

	byVariables := f.command(binary, "search", "--all", engine, "--engine-ca=ca.pem", "fox")
	byVariables.Env = append(byVariables.Env, "DOWSEFS_ENGINE_USER="+user, "DOWSEFS_ENGINE_PASSWORD="+password)
	wantMention(t, f.execute(byVariables).stdout, ":"+f.behind("a"))

	s := f.status()
	shown += f.ok("status", "--json", f.mnt) + textAt(t, fmt.Sprintf("/proc/%d/cmdline", s.MountPID)) + textAt(t, fmt.Sprintf("/proc/%d/cmdline", s.IndexerPID))
	kept, _ := filepath.Glob(s.Index + "/*")
	for _, path := range kept {
		text, _ := os.ReadFile(path) // some are folders
		shown += string(text)
	}
	if strings.Contains(shown, "hunter") || strings.Contains(shown, user) {
		t.Errorf("the credentials are shown:\n%s", shown)
	}
}

func TestVerifyComparesIdsWithTheCluster(t *testing.T) {
	t.Parallel()
	for _, isMounted := range []bool{true, false} {
		t.Run(fmt.Sprint("mounted=", isMounted), func(t *testing.T) {
			t.Parallel()
			f, g, engine := onCluster(t, files{"a": "fox", "b": "owl", "d/tiny": "i"})
			f.mount(engine)
			if !isMounted {
				f.unmount()
			}
			wantList(t, f.differences(f.source))
			// As many are added as are taken away, so a count would not tell.
			index := "/" + g.own()[0]
			g.direct(http.MethodPost, index+"/_delete_by_query?refresh=true&q=words:owl+OR+grams:tin", "")
			g.direct(http.MethodPost, index+"/_doc/stray?refresh=true", `{"role":"piece","doc":4000,"pieces":1,"words":"stray"}`)
			g.direct(http.MethodPost, index+"/_doc/"+strings.Split(index, "-")[1]+"-e"+strings.Repeat("0", 24)+"?refresh=true", `{"role":"entry","path":"eA==","sum":1}`)
			for _, flags := range [][]string{nil, {"--repair"}} {
				wantList(t, f.differences(f.source, flags...), "unpublished d/tiny", "orphan", "unindexed", "orphan")
			}
			wantList(t, f.differences(f.source))
			wantList(t, f.search(f.source, "owl"), "b")
			wantList(t, f.onAllHosts(engine, "type=file"), "a", "b", "d/tiny")
		})
	}
}

func TestDeletedTextLeavesTheCluster(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"secret/a": "okapi " + strings.Repeat("filler ", 100_000), "b": "fox"})
	f.mount(engine)
	f.shell(`rm -r "$MNT/secret"`)
	eventually(t, func() error {
		if pieces, entries := g.count("role:piece"), g.count("role:entry"); pieces != 1 || entries != 1 {
			return fmt.Errorf("the cluster has %d pieces and %d entries", pieces, entries)
		}
		return nil
	})
}

func TestARebuiltCatalogDoesNotMeetItsOldDocuments(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.mount(engine)
	index := f.status().Index
	f.unmount()
	check(t, os.RemoveAll(index+"/catalog"))
	files{"a": "owl"}.write(t, f.source)
	f.mount()
	f.expect("fox")
	f.expect("owl", "a")
	if len(g.own()) != 1 {
		t.Errorf("the cluster has %q", g.own())
	}
}
