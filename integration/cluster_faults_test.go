package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestWhileTheClusterIsDownOnlyContentSearchesFail(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"old.txt": "fox", "gone.txt": "fox too"})
	f.mayLog = true
	f.mount(engine)
	g.set(clusterDown)
	for _, restart := range []bool{false, true} {
		if restart {
			f.unmount()
			wantList(t, f.search(f.source, "name=new"), "new.txt")
			f.ok("mount", f.source, f.mnt)
			f.awaitHealth(func(h health) bool { return h.Phase != "scanning" && h.Phase != "opening" })
		}
		f.shell(`echo "red fox" > "$MNT/new.txt"; cp "$MNT/new.txt" "$MNT/copy"; rm -f "$MNT/gone.txt"`)
		f.expect("ext=txt type=text", "new.txt", "old.txt")
		f.expect("is=duplicate", "copy", "new.txt")
		wantErrno(t, "a content search", listingError(f.in(".search/fox")), syscall.EIO)
		wantMention(t, textAt(t, f.in(".search/@error.txt")), "cluster", g.URL)
		wantRefusal(t, f.run("search", f.mnt, "text=fox"), "cluster", g.URL)
		if h := f.awaitHealth(func(h health) bool { return h.EngineError != "" }); h.State != "offline" || h.Pending == 0 {
			t.Errorf("status: %+v", h)
		}
	}
	g.set(faults{})
	f.awaitHealth(func(h health) bool { return h.State == "idle" })
	f.expect("fox", "copy", "new.txt", "old.txt")
	wantList(t, f.onAllHosts(engine, "fox"), "copy", "new.txt", "old.txt")
	f.wantTrueIndex()
}

func TestALostClusterIndexIsFilledFromTheStoredText(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 30, 3)
	f, g, engine := onCluster(t, tree)
	f.mayLog = true
	f.ok("index", engine, f.source)
	lose := func() { g.direct(http.MethodDelete, "/"+g.own()[0], "") }
	lose()
	wantRefusal(t, f.run("search", f.source, "fox"), "does not have the index", "dowsefs index")
	wantList(t, f.differences(f.source), "unindexed")
	f.mount()
	for _, harm := range []func(){
		func() {},
		func() {
			lose()
			if result := f.run("search", f.mnt, "fox"); result.stderr == "" && strings.Count(result.stdout, "\n") != len(tree) {
				t.Errorf("the loss is passed over: %+v", result)
			}
		},
		func() {
			for g.count("*:*") > 0 {
				g.direct(http.MethodPost, "/"+g.own()[0]+"/_delete_by_query?q=*:*", "")
			}
		},
	} {
		harm()
		f.wantTrueIndex()
		f.wantFound("{quick fox}", tree)
		if h := f.healthOf(f.mnt); h.FilesRead != 0 || len(f.onAllHosts(engine, "fox")) != len(tree) {
			t.Fatalf("status: %+v", h)
		}
	}
	// Nobody has to ask.
	lose()
	eventually(t, func() error {
		if n := g.count("role:piece"); n != len(tree) {
			return fmt.Errorf("the cluster has %d pieces", n)
		}
		return nil
	})
}

func TestOtherHostsAreWarnedUntilAnIndexHasBeenCompared(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.mayLog = true
	f.ok("index", engine, f.source)
	g.set(faults{refuse: func(r *http.Request, _ []byte) int {
		if strings.Contains(r.URL.Path, "/_search") {
			return http.StatusForbidden
		}
		return 0
	}})
	needFUSE(t)
	f.ok("mount", f.source, f.mnt)
	f.awaitHealth(func(h health) bool { return h.EngineError != "" })
	f.unmount()
	g.set(faults{})
	wantMention(t, f.run("search", "--all", engine, "fox").stderr, "still indexing")
	f.ok("index", f.source)
	if warning := f.run("search", "--all", engine, "fox").stderr; warning != "" {
		t.Errorf("once compared: %s", warning)
	}
}

func TestTheOldClusterIsNotSentTheNewOnesPassword(t *testing.T) {
	t.Parallel()
	f, old, engine := onCluster(t, files{"a": "fox"})
	f.mayLog = true
	f.ok("index", engine, f.source)
	// Both addresses lead to one node, which is new to the source only without its index.
	old.direct(http.MethodDelete, "/"+old.own()[0], "")
	var calls, logins atomic.Int64
	old.set(faults{refuse: func(r *http.Request, _ []byte) int {
		if calls.Add(1); r.Header.Get("Authorization") != "" {
			logins.Add(1)
		}
		return 0
	}})
	move := f.command(binary, "index", "--engine="+newGateway(t, httptest.NewServer).URL, f.source)
	move.Env = append(move.Env, "DOWSEFS_ENGINE_USER=annika", "DOWSEFS_ENGINE_PASSWORD=hunter2")
	if result := f.execute(move); calls.Load() == 0 || logins.Load() > 0 {
		t.Errorf("%d of %d calls had the password: %+v", logins.Load(), calls.Load(), result)
	}
}

func TestABusyClusterIsAskedAgainAndARejectedFileIsAProblem(t *testing.T) {
	t.Parallel()
	tree := foxNotes("notes", 60, 3000)
	f, g, engine := onCluster(t, tree)
	files{"bad text": "poison", "venom": "harmless"}.write(t, f.source)
	var requests, items atomic.Int64
	g.set(faults{
		refuse: func(r *http.Request, body []byte) int {
			switch n := requests.Add(1); {
			case len(body) > 1<<20:
				return http.StatusRequestEntityTooLarge
			case n%5 == 0 && strings.HasSuffix(r.URL.Path, "/_bulk"):
				return []int{http.StatusTooManyRequests, http.StatusBadGateway}[n%2]
			}
			return 0
		},
		item: func(document string) int {
			if strings.Contains(document, "poison") || strings.Contains(document, `"ven"`) {
				return http.StatusBadRequest
			}
			return []int{http.StatusTooManyRequests, 0, 0, http.StatusServiceUnavailable, 0}[items.Add(1)%5]
		},
	})
	f.mount(engine)
	f.wantFound("fox", tree)
	wantList(t, f.problems(), "bad text", "venom")
	wantMention(t, f.ok("why", f.in("bad text")), "rejected", "not today")
	wantMention(t, f.run("search", "--all", engine, "fox").stderr, "rejected")
	f.wantTrueIndex()
	f.unmount()
	wantMention(t, f.ok("why", f.behind("bad text")), "rejected", "not today")
	f.mount()
	wantList(t, f.problems(), "bad text", "venom")

	g.set(faults{})
	f.ok("wait", "--rescan", f.mnt)
	wantList(t, f.problems())
	f.expect("poison", "bad text")
	wantList(t, f.onAllHosts(engine, "poison OR venom"), "bad text", "venom")
	f.wantFilesRead(0)
}

func TestAPartialAnswerIsNeverPassedOffAsWhole(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox", "b": "red fox"})
	f.mount(engine)
	for _, edit := range [][3]string{
		{`"timed_out":false`, `"timed_out":true`, "gave up"},
		{`"timed_out":false`, `"terminated_early":true`, "gave up"},
		{`"successful":1`, `"successful":0`, "shards"},
		{`"failed":0`, `"failed":1`, "shards"},
		{`"value":2`, `"value":3`, "2 of 3"},
		{`"eq"`, `"gte"`, "hits"},
		{`.{9}$`, ``, "answer"},
		{`.+`, `{}`, "answer"},
	} {
		g.set(faults{answer: func(body string) string { return regexp.MustCompile(edit[0]).ReplaceAllString(body, edit[1]) }})
		wantRefusal(t, f.run("search", f.mnt, "fox"), edit[2])
		wantRefusal(t, f.run("search", "--all", engine, "fox"), edit[2])
		wantErrno(t, edit[1], listingError(f.in(".search/fox")), syscall.EIO)
	}
	g.set(faults{})
	f.expect("fox", "a", "b")
}

// It kills the cluster that all other tests use, so it runs only when asked to.
func TestNothingIsLostWhenTheNodeIsKilledAmidALoad(t *testing.T) {
	dir := os.Getenv("DOWSEFS_NODE")
	if dir == "" {
		t.Skip("DOWSEFS_NODE does not name the folder of a node that .ci/opensearch started")
	}
	node := func(verb string) {
		if output, err := exec.Command("../.ci/opensearch", verb, dir).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", verb, err, output)
		}
	}
	tree := foxNotes("notes", 2000, 1000)
	f, g, engine := onCluster(t, tree)
	f.mayLog = true
	var bulks atomic.Int64
	killed := make(chan struct{})
	g.set(faults{refuse: func(_ *http.Request, body []byte) int {
		if len(body) > 1<<20 && bulks.Add(1) == 4 {
			go func() { // while it is at work on this request
				defer close(killed)
				node("stop")
			}()
		}
		return 0
	}})
	needFUSE(t)
	f.ok("mount", engine, f.source, f.mnt)
	if h := f.awaitHealth(func(h health) bool { return h.EngineError != "" }); h.Pending == 0 {
		t.Errorf("the load was over: %+v", h)
	}
	<-killed
	late := foxNotes("late", 20, 3)
	late.write(t, f.mnt)
	node("start")
	f.wantTrueIndex()
	f.wantFound("{quick fox}", tree, late)
	if hits := f.onAllHosts(engine, "fox"); len(hits) != len(tree)+len(late) {
		t.Errorf("all hosts have %d hits", len(hits))
	}
}
