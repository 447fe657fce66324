package folder

import (
	"errors"
	"fmt"
	"net/url"
	"os"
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

func (e Engine) login() (user, password string, _ error) {
	if e.Credentials == "" {
		user, password = os.Getenv("DOWSEFS_ENGINE_USER"), os.Getenv("DOWSEFS_ENGINE_PASSWORD")
		return user, password, nil
	}
	text, err := os.ReadFile(e.Credentials)
	if err != nil {
		// What was given for the file's name may be the password itself.
		const message = "--engine-credentials names a file with a line USER:PASSWORD, which cannot be read: %w"
		return "", "", fmt.Errorf(message, errors.Unwrap(err))
	}
	line := strings.Trim(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	user, password, _ = strings.Cut(line, ":")
	if password == "" || strings.ContainsAny(line, "\n\x00") {
		return "", "", fmt.Errorf("--engine-credentials: %s must hold one line of UTF-8, USER:PASSWORD", e.Credentials)
	}
	return user, password, nil
}

// Client reads the engine's files anew, so that a changed password needs no restart.
func (e Engine) Client() (*cluster.Client, error) {
	user, password, err := e.login()
	if err != nil {
		return nil, err
	}
	return e.ClientAs(user, password)
}

// ClientAs returns a client with these credentials, which may both be empty.
func (e Engine) ClientAs(user, password string) (*cluster.Client, error) {
	address, err := e.address()
	if err != nil {
		return nil, err
	}
	if (user == "") != (password == "") {
		return nil, errors.New("the cluster's credentials need both a user and a password")
	}
	access := cluster.Access{URL: address, User: user, Password: password}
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
