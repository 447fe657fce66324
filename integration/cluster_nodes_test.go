package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// threeNodes is a cluster of a test's own, behind a load balancer.
type threeNodes struct {
	*httptest.Server
	t           *testing.T
	dirs, hosts [3]string
	turn        atomic.Uint32
	// onLoad, if set, is called once, while a large bulk request is on its way.
	onLoad atomic.Pointer[func()]
}

func startThreeNodes(t *testing.T) *threeNodes {
	c := &threeNodes{t: t}
	dir := newFixture(t, nil).dir
	for i := range c.dirs {
		c.dirs[i] = fmt.Sprint(dir, "/node", i)
		t.Cleanup(func() { c.script("stop", c.dirs[i]) })
	}
	c.hosts[0] = c.script("start", c.dirs[0])
	var joining sync.WaitGroup
	for _, i := range []int{1, 2} {
		joining.Go(func() { c.hosts[i] = c.script("start", c.dirs[i], c.dirs[0]) })
	}
	joining.Wait()
	if t.Failed() {
		t.FailNow()
	}
	c.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   c.forward,
		Transport: &http.Transport{DialContext: c.dial, DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	})
	t.Cleanup(c.Close)
	return c
}

// script returns the host and port that it prints.
func (c *threeNodes) script(args ...string) string {
	var stderr strings.Builder
	command := exec.Command("../.ci/opensearch", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		c.t.Errorf("%q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimPrefix(strings.TrimSpace(string(output)), "http://")
}

func (c *threeNodes) forward(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host // dial chooses the node
	if r.In.ContentLength < 1<<20 {
		return
	}
	if act := c.onLoad.Swap(nil); act != nil {
		go (*act)()
	}
}

// dial takes the nodes in turn, and passes over one that is down.
func (c *threeNodes) dial(ctx context.Context, network, _ string) (connection net.Conn, err error) {
	first := int(c.turn.Add(1))
	for i := range c.hosts {
		connection, err = new(net.Dialer).DialContext(ctx, network, c.hosts[(first+i)%len(c.hosts)])
		if err == nil {
			break
		}
	}
	return connection, err
}

func (c *threeNodes) call(method, path, body string) (answer []byte, _ error) {
	request, _ := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, answer)
	}
	return answer, err
}

// awaitRedundancy returns when each shard has its replica, and each node a vote.
func (c *threeNodes) awaitRedundancy() {
	c.t.Helper()
	const health = "/_cluster/health?wait_for_status=green&wait_for_nodes=3&wait_for_no_relocating_shards=true"
	eventually(c.t, func() error {
		var state struct {
			Metadata struct {
				Coordination struct {
					Voters []string `json:"last_committed_config"`
				} `json:"cluster_coordination"`
			}
		}
		_, unhealthy := c.call(http.MethodGet, health, "")
		answer, err := c.call(http.MethodGet, "/_cluster/state/metadata", "")
		err = errors.Join(unhealthy, err, json.Unmarshal(answer, &state))
		if voters := state.Metadata.Coordination.Voters; err == nil && len(voters) != len(c.hosts) {
			return fmt.Errorf("the voters are %q", voters)
		}
		return err
	})
}

// holder returns a node that has a role, by a list of the cluster's that has a column for it.
func (c *threeNodes) holder(list, role string) int {
	c.t.Helper()
	answer, err := c.call(http.MethodGet, list, "")
	check(c.t, err)
	for line := range strings.Lines(string(answer)) {
		columns := strings.Fields(line)
		for i, dir := range c.dirs {
			if columns[0] == role && strings.Contains(textAt(c.t, dir+"/config/opensearch.yml"), columns[1]+"\n") {
				return i
			}
		}
	}
	c.t.Fatalf("no node is %q:\n%s", role, answer)
	return 0
}

// It takes both cores of a small machine, so it runs only when asked to.
func TestNothingIsLostOrSilentlyMissingWhenOneOfThreeNodesDies(t *testing.T) {
	if os.Getenv("DOWSEFS_THREE_NODES") == "" {
		t.Skip("DOWSEFS_THREE_NODES is not set")
	}
	needFUSE(t)
	c := startThreeNodes(t)
	_, err := c.call(http.MethodPut, "/_index_template/dowsefs",
		`{"index_patterns":["dowsefs-*"],"template":{"settings":{"number_of_shards":3,"number_of_replicas":1}}}`)
	check(t, err)
	engine := "--engine=" + c.URL
	all := foxNotes("notes", 5500, 1) // more than a page of hits
	f := newFixture(t, all)
	f.mayLog = true
	f.mount(engine)

	victim := -1
	for _, role := range []struct{ name, list, mark string }{
		{"manager", "/_cat/nodes?h=cluster_manager,name", "*"},
		{"primary", "/_cat/shards/dowsefs-*?h=prirep,node", "p"},
	} {
		if victim >= 0 {
			c.script("start", c.dirs[victim], c.dirs[(victim+1)%len(c.dirs)])
		}
		c.awaitRedundancy()
		victim = c.holder(role.list, role.mark)
		killed := make(chan struct{})
		c.onLoad.Store(new(func() {
			defer close(killed)
			c.script("stop", c.dirs[victim])
		}))
		stop := f.keepSearching(engine, slices.Collect(maps.Keys(all)))
		load := files{}
		for path, text := range foxNotes(role.name, 600, 1000) {
			load[path] = role.name + " " + text
		}
		load.write(t, f.mnt)
		maps.Copy(all, load)
		select {
		case <-killed:
		case <-time.After(time.Minute):
			t.Fatal("no large bulk request was sent")
		}
		afterwards := f.run("search", "-0", f.mnt, "text="+role.name)
		if hits := strings.Count(afterwards.stdout, "\x00"); hits != len(load) && afterwards.stderr == "" {
			t.Errorf("%d of %d closed files are found, without a warning", hits, len(load))
		}
		f.wantTrueIndex()
		stop()
		f.wantFound("{quick fox}", all)
		wantList(t, f.onAllHosts(engine, "text=fox"), slices.Sorted(maps.Keys(all))...)
		if h := f.healthOf(f.mnt); h.Notice != "" || h.Problems > 0 {
			t.Errorf("without the %s: %+v", role.name, h)
		}
	}
}

// keepSearching asks the mount and all hosts for foxes until it is stopped. An answer has all of
// the paths, whatever it warns of, or else no hit and a reason.
func (f *fixture) keepSearching(engine string, paths []string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var searching sync.WaitGroup
	for _, place := range [][]string{{f.mnt}, {"--all", engine}} {
		searching.Go(func() {
			var answered, refused int
			for ctx.Err() == nil {
				result := f.run(slices.Concat([]string{"search", "-0"}, place, []string{"text=fox"})...)
				if result.stdout == "" && strings.Contains(result.stderr, "cluster") {
					refused++
					continue
				}
				answered++
				hits := f.inOwnSource(strings.Split(strings.ReplaceAll(result.stdout, f.mnt+"/", ""), "\x00"))
				slices.Sort(hits)
				if missing := lackedBy(hits, paths); len(missing) > 0 {
					f.t.Errorf("search %s lacks %d hits: %s", place[0], len(missing), result.stderr)
				}
			}
			f.t.Logf("search %s: %d answers, and %d refusals", place[0], answered, refused)
		})
	}
	stop = func() {
		cancel()
		searching.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}
