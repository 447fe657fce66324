// Package cluster keeps a text index on OpenSearch or Elasticsearch, through the calls
// that the two share.
//
// Each source has an index of its own there, with three roles of document: the pieces of
// its texts, its entries, and one record of the source. The entries and the copy of the
// text in each piece are what lets others search it while its host is off.
package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"
)

// Access is how a cluster is reached.
type Access struct {
	URL *url.URL
	// Authorities is PEM. If nil, the system's are trusted.
	Authorities []byte
	Login       Login
}

// Client is safe for concurrent use.
type Client struct {
	transport *opensearchtransport.Client
	login     Login
}

const (
	dialTime    = 5 * time.Second
	requestTime = 30 * time.Second
	// writeTimeout is how long a write may wait on the cluster for its shard. By default that is a
	// minute, so a write that was given up here could still land, on top of a newer one.
	writeTimeout = "timeout=20s"
)

// NewClient makes no call yet. It only ever talks to the address given, and follows no redirect.
func NewClient(access Access) (*Client, error) {
	address := *access.URL
	address.Path, address.RawPath = strings.TrimRight(address.Path, "/"), ""
	transport, err := opensearchtransport.New(opensearchtransport.Config{
		URLs: []*url.URL{&address}, CACert: access.Authorities,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTime}).DialContext,
			TLSClientConfig: &tls.Config{}, TLSHandshakeTimeout: dialTime, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
			DisableCompression: true, // the text is compressed already
		},
		RequestTimeout: requestTime,
		RetryOnStatus:  []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout},
		MaxRetries:     3, RetryBackoff: func(attempt int) time.Duration { return 25 * time.Millisecond << attempt },
		// These would ask for rights on the whole cluster.
		NodeStatsInterval: -1, MaxRetryClusterHealth: -1, HealthCheckMaxRetries: -1,
		HealthCheck: func(context.Context, *opensearchtransport.Connection, *url.URL) (*http.Response, error) {
			return nil, nil
		},
	})
	if err != nil {
		return nil, err
	}
	return &Client{transport, access.Login}, nil
}

// Close hangs up.
func (c *Client) Close() { _ = c.transport.Close() }

// call sends JSON, or for a bulk request lines of it, and decodes the answer.
func call[Answer any](ctx context.Context, c *Client, method, path string, body []byte) (answer Answer, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	if request.Header.Set("Content-Type", "application/json"); strings.Contains(path, "/_bulk") {
		request.Header.Set("Content-Type", "application/x-ndjson")
	}
	if c.login.header != "" {
		request.Header.Set("Authorization", c.login.header)
	}
	response, err := c.transport.Stream(request)
	if response != nil {
		defer response.Body.Close()
	}
	if err == nil {
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return answer, unreachable(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		refused := &refusal{login: c.login}
		_ = json.Unmarshal(body, refused) // a proxy's page leaves just the status
		refused.Status = response.StatusCode
		return answer, refused
	}
	if json.Unmarshal(body, &answer) != nil {
		return answer, errStranger
	}
	return answer, nil
}

var errStranger = errors.New("its answer is not that of OpenSearch or Elasticsearch; check the address")

// unreachable leaves out the request and the ports, so that one cause has one wording.
func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("its certificate is not trusted (%w); give its authority with --engine-ca", untrusted.Err)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errSilent
	case errors.Is(err, io.EOF):
		return errors.New("it hangs up without an answer; does it want https?")
	}
	return fmt.Errorf("it cannot be reached (%w)", err)
}

var errSilent = errors.New("it does not answer in time")

// encode takes this package's own types, which cannot fail.
func encode[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

// shards is the part of an answer that tells whether it is whole.
type shards struct {
	TimedOut        bool `json:"timed_out"`
	TerminatedEarly bool `json:"terminated_early"`
	Shards          *struct {
		Total      int `json:"total"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"_shards"`
}

func (s shards) whole() error {
	switch {
	case s.Shards == nil:
		return errStranger
	case s.TimedOut || s.TerminatedEarly:
		return errors.New("the cluster gave up before its answer was whole")
	case s.Shards.Failed > 0 || s.Shards.Successful < s.Shards.Total:
		return fmt.Errorf("only %d of %d shards on the cluster answered", s.Shards.Successful, s.Shards.Total)
	}
	return nil
}
