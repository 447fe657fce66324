package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// gateway stands between one test and the real cluster. It shows the test only the
// indexes that were made through it, deletes those at the end, and causes faults.
type gateway struct {
	*httptest.Server
	t       *testing.T
	cluster string

	mu      sync.Mutex
	faults  faults
	indexes map[string]bool
	// largestBulk is in bytes.
	largestBulk int
}

type faults struct {
	// refuse, if it gives a status, answers a request in the cluster's place.
	refuse func(r *http.Request, body []byte) int
	// item does so for one document of a bulk request.
	item func(document string) int
	// answer rewrites what the cluster says to a search.
	answer func(body string) string
	// delay is called between the cluster's answer to a request and the passing on of it.
	delay func(r *http.Request)
}

// hangUp is the status of no answer at all.
const hangUp = -1

var clusterDown = faults{refuse: func(*http.Request, []byte) int { return hangUp }}

func newGateway(t *testing.T, serve func(http.Handler) *httptest.Server) *gateway {
	t.Helper()
	g := &gateway{t: t, cluster: os.Getenv("DOWSEFS_CLUSTER"), indexes: map[string]bool{}}
	if g.cluster == "" {
		t.Skip("DOWSEFS_CLUSTER names no cluster; .ci/opensearch starts one")
	}
	g.Server = serve(g)
	t.Cleanup(func() {
		g.Close()
		for _, index := range g.own() {
			g.direct(http.MethodDelete, "/"+index, "")
		}
	})
	return g
}

// onCluster returns a fixture that is not yet mounted, and the flag for its cluster.
func onCluster(t *testing.T, tree files) (*fixture, *gateway, string) {
	t.Helper()
	g := newGateway(t, httptest.NewServer)
	return newFixture(t, tree), g, "--engine=" + g.URL
}

func (g *gateway) set(f faults) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults = f
}

func (g *gateway) own() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Sorted(maps.Keys(g.indexes))
}

// direct calls the cluster, past all faults.
func (g *gateway) direct(method, path, body string) (status int, answer string) {
	request, _ := http.NewRequest(method, g.cluster+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return hangUp, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if method == http.MethodPut || method == http.MethodDelete && strings.HasPrefix(path, "/dowsefs-") && !strings.Contains(path, "/_") {
		g.mu.Lock()
		defer g.mu.Unlock()
		if index, _, _ := strings.Cut(path[1:], "/"); method == http.MethodPut {
			g.indexes[index] = true
		} else {
			delete(g.indexes, index)
		}
	}
	return response.StatusCode, string(text)
}

var everyIndex = regexp.MustCompile(`^/dowsefs-\*[^/]*`)

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	isBulk := strings.HasSuffix(r.URL.Path, "/_bulk")
	g.mu.Lock()
	faults := g.faults
	if isBulk {
		g.largestBulk = max(g.largestBulk, len(body))
	}
	g.mu.Unlock()
	path := everyIndex.ReplaceAllLiteralString(r.URL.RequestURI(), "/"+strings.Join(append(g.own(), "none"), "*,")+"*")
	status, answer := 0, ""
	if faults.refuse != nil {
		status = faults.refuse(r, body)
	}
	switch {
	case status != 0:
	case isBulk && faults.item != nil:
		status, answer = g.bulk(path, body, faults.item)
	default:
		status, answer = g.direct(r.Method, path, string(body))
	}
	if status == hangUp {
		panic(http.ErrAbortHandler)
	}
	if faults.delay != nil {
		faults.delay(r)
	}
	if faults.answer != nil && strings.Contains(path, "/_search") {
		answer = faults.answer(answer)
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

// bulk passes on the items that are not to fail, and makes up the results of the others.
func (g *gateway) bulk(path string, body []byte, fail func(string) int) (int, string) {
	var results []json.RawMessage
	var passed bytes.Buffer
	for lines := slices.Collect(strings.Lines(string(body))); len(lines) > 0; {
		n, action := 2, "index"
		if strings.HasPrefix(lines[0], `{"delete"`) {
			n, action = 1, "delete"
		}
		item := strings.Join(lines[:n], "")
		var result json.RawMessage
		if status := fail(item); status != 0 {
			result = fmt.Appendf(nil, `{%q:{"status":%d,"error":{"type":"made_up_exception","reason":"not today"}}}`, action, status)
		} else {
			passed.WriteString(item)
		}
		results, lines = append(results, result), lines[n:]
	}
	var answer struct {
		Items []json.RawMessage `json:"items"`
	}
	if passed.Len() > 0 {
		if status, text := g.direct(http.MethodPost, path, passed.String()); status != http.StatusOK || json.Unmarshal([]byte(text), &answer) != nil {
			return status, text
		}
	}
	for i := range results {
		if results[i] == nil {
			results[i], answer.Items = answer.Items[0], answer.Items[1:]
		}
	}
	answer.Items = results
	text, _ := json.Marshal(answer)
	return http.StatusOK, string(text)
}

// count returns how many documents of the test's indexes match a query string.
func (g *gateway) count(query string) int {
	g.t.Helper()
	indexes := "/" + strings.Join(append(g.own(), "none"), "*,") + "*"
	g.direct(http.MethodPost, indexes+"/_refresh", "")
	var answer struct{ Count int }
	_, text := g.direct(http.MethodGet, indexes+"/_count?q="+query, "")
	check(g.t, json.Unmarshal([]byte(text), &answer))
	return answer.Count
}
