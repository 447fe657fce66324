package folder

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"dowsefs/index/internal/fulltext/cluster"
)

// Engine names the cluster that keeps a text index. Its zero value stands for Bleve.
type Engine struct {
	URL         string `toml:"url"`
	CA          string `toml:"ca,omitempty"`
	Credentials string `toml:"credentials,omitempty"`
}

// address never repeats a bad URL, which may have a password in it.
func (e Engine) address() (*url.URL, error) {
	address, err := url.Parse(e.URL)
	isWeb := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
	switch {
	case strings.Contains(e.URL, "@"):
		return nil, errors.New("--engine takes no user or password, as others can see a command line; " +
			"give a file with --engine-credentials, or set DOWSEFS_ENGINE_USER and DOWSEFS_ENGINE_PASSWORD")
	case !isWeb || strings.ContainsAny(e.URL, "?#"):
		return nil, errors.New("--engine takes the address of a cluster, " +
			"such as https://search.example.com:9200, or bleve")
	case address.Scheme == "http" && e.CA != "":
		return nil, errors.New("--engine-ca needs an address with https://")
	}
	return address, nil
}

func (e Engine) login() (cluster.Login, error) {
	if e.Credentials == "" {
		return passwordLogin(os.Getenv("DOWSEFS_ENGINE_USER"), os.Getenv("DOWSEFS_ENGINE_PASSWORD"))
	}
	const forms = "USER:PASSWORD, ApiKey KEY or Bearer TOKEN"
	text, err := os.ReadFile(e.Credentials)
	if err != nil {
		// What was given for the file's name may be the password itself.
		const message = "--engine-credentials names a file with a line %s, which cannot be read: %w"
		return cluster.Login{}, fmt.Errorf(message, forms, errors.Unwrap(err))
	}
	line := strings.Trim(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	if parts := tokenLine.FindStringSubmatch(line); parts != nil {
		return cluster.Token(schemes[strings.ToLower(parts[1])], parts[2]), nil
	}
	user, password, _ := strings.Cut(line, ":")
	if password == "" || strings.ContainsAny(line, "\n\x00") {
		const message = "--engine-credentials: %s must hold one line of UTF-8: %s"
		return cluster.Login{}, fmt.Errorf(message, e.Credentials, forms)
	}
	return passwordLogin(user, password)
}

// tokenLine has printable ASCII but no colon, so it never matches the line of a user and a password.
var tokenLine = regexp.MustCompile(`^((?i:apikey|bearer))[ \t]+([!-9;-~]+)[ \t]*$`)

var schemes = map[string]string{"apikey": "ApiKey", "bearer": "Bearer"}

func passwordLogin(user, password string) (cluster.Login, error) {
	switch {
	case user == "" && password == "":
		return cluster.Login{}, nil
	case user == "" || password == "":
		return cluster.Login{}, errors.New("the cluster's credentials need both a user and a password")
	}
	return cluster.Password(user, password), nil
}

// Client reads the engine's files anew, so that a changed password or token needs no restart.
func (e Engine) Client() (*cluster.Client, error) {
	login, err := e.login()
	if err != nil {
		return nil, err
	}
	return e.clientAs(login)
}

// AnonymousClient returns a client that sends no credentials.
func (e Engine) AnonymousClient() (*cluster.Client, error) { return e.clientAs(cluster.Login{}) }

func (e Engine) clientAs(login cluster.Login) (*cluster.Client, error) {
	address, err := e.address()
	if err != nil {
		return nil, err
	}
	access := cluster.Access{URL: address, Login: login}
	if e.CA != "" {
		access.Authorities, err = os.ReadFile(e.CA)
	}
	if err != nil {
		return nil, fmt.Errorf("--engine-ca: %w", err)
	}
	client, err := cluster.NewClient(access)
	if err != nil {
		return nil, fmt.Errorf("--engine-ca: %s must hold certificates in PEM form (%w)", e.CA, err)
	}
	return client, nil
}

// Failed names the cluster in an error.
func (e Engine) Failed(err error) error { return fmt.Errorf("the cluster %s: %w", e.URL, err) }
