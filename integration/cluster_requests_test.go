package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// openScrolls counts those of the test's one index.
func (g *gateway) openScrolls() int {
	g.t.Helper()
	var stats struct {
		All struct {
			Total struct {
				Search struct {
					Open int `json:"scroll_current"`
				}
			}
		} `json:"_all"`
	}
	_, text := g.direct(http.MethodGet, "/"+g.own()[0]+"/_stats/search", "")
	check(g.t, json.Unmarshal([]byte(text), &stats))
	return stats.All.Total.Search.Open
}

func TestACancelledSearchClosesItsScroll(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"on a mount", "without a mount", "on all hosts"} {
		for _, request := range []string{"/_search", "/_search/scroll"} {
			t.Run(way+" at "+request[1:], func(t *testing.T) {
				t.Parallel()
				f, g, engine := onCluster(t, files{"a": "fox"})
				f.ok("index", engine, f.source)
				search := f.command(binary, "search", f.source, "text=fox")
				switch way {
				case "on a mount":
					f.mount()
				case "on all hosts":
					search = f.command(binary, "search", "--all", engine, "text=fox")
				}
				var interrupt sync.Once
				started, open := make(chan struct{}), make(chan int, 1)
				g.set(faults{
					// One hit more makes for a second page.
					answer: func(body string) string { return strings.Replace(body, `"value":1`, `"value":2`, 1) },
					delay: func(r *http.Request) {
						if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, request) {
							return
						}
						interrupt.Do(func() {
							<-started
							open <- g.openScrolls()
							_ = search.Process.Signal(syscall.SIGINT)
							// A client that waits for the answer gives no sign that it was cancelled.
							select {
							case <-r.Context().Done():
							case <-time.After(300 * time.Millisecond):
							}
						})
					},
				})
				check(t, search.Start())
				close(started)
				_ = search.Wait()
				if state := search.ProcessState; state.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
					t.Fatalf("the search ended with %v", state)
				}
				if n := <-open; n == 0 {
					t.Fatal("it had no scroll open")
				}
				eventually(t, func() error {
					if n := g.openScrolls(); n > 0 {
						return fmt.Errorf("%d scrolls are open", n)
					}
					return nil
				})
			})
		}
	}
}

// levels counts the compound queries that lie one in another.
func levels(value any) (most int) {
	switch v := value.(type) {
	case []any:
		for _, member := range v {
			most = max(most, levels(member))
		}
	case map[string]any:
		for _, member := range v {
			most = max(most, levels(member))
		}
		if v["bool"] != nil {
			most++
		}
	}
	return most
}

func TestADeepQueryStaysWithinElasticsearchsLimitOfNesting(t *testing.T) {
	t.Parallel()
	const limit = 20 // that of early releases of version 8, with the innermost query
	f, g, engine := onCluster(t, files{"a": "fox", "bb": "owl", "c": "fox owl"})
	f.ok("index", engine, f.source)
	var deepest atomic.Int64
	g.set(faults{refuse: func(_ *http.Request, body []byte) int {
		var request any
		_ = json.Unmarshal(body, &request) // some have no body
		deepest.Store(max(deepest.Load(), int64(levels(request))))
		return 0
	}})
	deep := "text=owl"
	for range 6 {
		deep = "(size>99 OR -(size>99 OR -(type=file " + deep + ")))"
	}
	wantList(t, f.onAllHosts(engine, deep), "bb", "c")
	wantList(t, f.onAllHosts(engine, "-"+deep), "a")
	if n := deepest.Load(); n >= limit {
		t.Errorf("a request has %d levels", n)
	}
}

func TestOnlyASearchForDuplicatesGoesThroughAllHashes(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox", "b": "fox"})
	f.ok("index", engine, f.source)
	var wasAsked atomic.Bool
	g.set(faults{refuse: func(_ *http.Request, body []byte) int {
		if strings.Contains(string(body), `"composite"`) {
			wasAsked.Store(true)
		}
		return 0
	}})
	for query, needsThem := range map[string]bool{"fox": false, "fox -is=empty": false, "fox is=duplicate": true} {
		wantList(t, f.onAllHosts(engine, query), "a", "b")
		if got := wasAsked.Swap(false); got != needsThem {
			t.Errorf("%s asks for the hashes: %v", query, got)
		}
	}
}
