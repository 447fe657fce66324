package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTheCredentialsFileTakesKeysTokensAndPasswords(t *testing.T) {
	t.Parallel()
	basic := func(line string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(line)) }
	for line, header := range map[string]string{
		"ApiKey hunter2+/x==\n":              "ApiKey hunter2+/x==",
		"\ufeffapikey \thunter2 \r\n":        "ApiKey hunter2",
		"Bearer hunter2.e-30._x":             "Bearer hunter2.e-30._x",
		"BEARER hunter2\n":                   "Bearer hunter2",
		"ann:hunter2\n":                      basic("ann:hunter2"),
		"Bearer of news:hunter2\n":           basic("Bearer of news:hunter2"),
		"ApiKey ann:hunter2\n":               basic("ApiKey ann:hunter2"),
		"ApiKey:hunter2\n":                   basic("ApiKey:hunter2"),
		"hunter2\n":                          "",
		"Bearer\n":                           "",
		"Bearer hunter2 hunter2\n":           "",
		"Bearer hunter2\nBearer hunter2\n":   "",
		"Bearer hunter2\r\nCookie: hunter\n": "",
		"Bearer hunter2\x7f\n":               "",
		"Digest hunter2\n":                   "",
	} {
		var got atomic.Value
		got.Store("")
		// Like a careless proxy, it repeats what it was sent.
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent := r.Header.Get("Authorization")
			_, password, _ := r.BasicAuth()
			got.Store(sent)
			http.Error(w, fmt.Sprintf(`{"error":{"reason":"no use for %s %s"}}`, sent, password), http.StatusBadRequest)
		}))
		f := newFixture(t, files{"login": line})
		result := f.run("list", "--engine", server.URL, "--engine-credentials", f.behind("login"))
		server.Close()
		if got.Load() != header {
			t.Errorf("%q is sent as %q, want %q", line, got.Load(), header)
		}
		scheme, secret, isTaken := strings.Cut(header, " ")
		if isTaken {
			wantRefusal(t, result, "no use for "+scheme+" ***")
		} else {
			wantRefusal(t, result, "USER:PASSWORD, ApiKey KEY or Bearer TOKEN")
		}
		if strings.Contains(result.stderr, "hunter") || isTaken && strings.Contains(result.stderr, secret) {
			t.Errorf("%q is repeated: %s", line, result.stderr)
		}
	}
}

func TestATokenDoesNotFollowARedirect(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another address was asked for %s", r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	t.Cleanup(server.Close)
	f := newFixture(t, files{"login": "Bearer hunter2"})
	wantRefusal(t, f.run("list", "--engine", server.URL, "--engine-credentials", f.behind("login")), "307")
}

func TestATokenThatExpiresIsReadAnewAndNeverShown(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	f.mayLog = true
	accept := func(token string) {
		g.set(faults{refuse: func(r *http.Request, _ []byte) int {
			if r.Header.Get("Authorization") != "Bearer "+token {
				return http.StatusUnauthorized
			}
			return 0
		}})
	}
	accept("hunter1")
	files{"login": "Bearer hunter1\n"}.write(t, f.dir)
	f.mount(engine, "--engine-credentials=login")
	f.expect("fox", "a")

	accept("hunter2")
	files{"b": "fox too"}.write(t, f.mnt)
	wantMention(t, f.awaitHealth(func(h health) bool { return h.EngineError != "" }).Reason, "credentials")
	shown := f.ok("status", f.mnt) + f.ok("status", "--json", f.mnt) + f.run("search", f.mnt, "fox").stderr
	files{"login": "Bearer hunter2\n"}.write(t, f.dir)
	f.wantTrueIndex()
	f.expect("fox", "a", "b")

	kept, _ := filepath.Glob(f.status().Index + "/*")
	for _, path := range kept {
		text, _ := os.ReadFile(path) // some are folders
		shown += string(text)
	}
	if strings.Contains(shown, "hunter") {
		t.Errorf("the token is shown:\n%s", shown)
	}
}
