package cluster

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// An index is called dowsefs-ROOT-EPOCH-vFORMAT, and is written through an alias without
// the last part. The epoch stands for the catalog that gave out its document numbers.
// The format covers the mapping, the ids, and all in the documents.
const format = "-v1"

var indexName = regexp.MustCompile(`^(dowsefs-([0-9a-f]{16})-[0-9a-f]{16})(-v[0-9]+)$`)

//go:embed mapping.json
var mapping []byte

// The values of the field role.
const pieceRole, entryRole, recordRole = "piece", "entry", "record"

// Source is the index of one source. Every call names that index, and none another.
type Source struct {
	client             *Client
	root, alias, index string
}

// Source returns the index of a root id, which need not exist yet.
func (c *Client) Source(root, epoch uint64) *Source {
	alias := fmt.Sprintf("dowsefs-%016x-%016x", root, epoch)
	return &Source{client: c, root: fmt.Sprintf("%016x", root), alias: alias, index: alias + format}
}

// Sources returns those of every host.
func (c *Client) Sources(ctx context.Context) ([]*Source, error) { return c.sources(ctx, "dowsefs-*") }

func (c *Client) sources(ctx context.Context, pattern string) (sources []*Source, _ error) {
	indexes, err := call[map[string]struct {
		Aliases *struct{} `json:"aliases"`
	}](ctx, c, http.MethodGet, "/"+pattern+"/_alias?expand_wildcards=open,closed", nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Status == http.StatusNotFound {
		return nil, errStranger
	}
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		if parts := indexName.FindStringSubmatch(name); parts != nil {
			sources = append(sources, &Source{client: c, root: parts[2], alias: parts[1], index: name})
		}
	}
	return sources, err
}

// Name is that of the index on the cluster.
func (s *Source) Name() string { return s.index }

// Prepare makes the index if it is missing, and reports whether it did. It deletes those
// that the same root id had with another catalog.
func (s *Source) Prepare(ctx context.Context) (made bool, _ error) {
	exists, err := s.deleteOwn(ctx, s.index)
	if exists || err != nil {
		return false, err
	}
	var definition struct {
		Settings json.RawMessage     `json:"settings"`
		Mappings json.RawMessage     `json:"mappings"`
		Aliases  map[string]struct{} `json:"aliases"`
	}
	if err := json.Unmarshal(mapping, &definition); err != nil {
		return false, err
	}
	definition.Aliases = map[string]struct{}{s.alias: {}}
	_, err = call[struct{}](ctx, s.client, http.MethodPut, "/"+s.index, encode(definition))
	return err == nil, err
}

// Withdraw deletes all that the root id has on the cluster.
func (s *Source) Withdraw(ctx context.Context) error {
	_, err := s.deleteOwn(ctx, "")
	return err
}

func (s *Source) deleteOwn(ctx context.Context, except string) (spared bool, _ error) {
	own, err := s.client.sources(ctx, "dowsefs-"+s.root+"-*")
	for _, other := range own {
		if other.index == except {
			spared = true
		} else if other.root == s.root && err == nil {
			_, err = call[struct{}](ctx, s.client, http.MethodDelete, "/"+other.index, nil)
		}
	}
	return spared, err
}

func (s *Source) refresh(ctx context.Context) error {
	answer, err := call[shards](ctx, s.client, http.MethodPost, "/"+s.index+"/_refresh", nil)
	if err == nil && answer.Shards != nil && answer.Shards.Successful > 0 {
		answer.Shards.Total = answer.Shards.Successful // it counts the replicas that have no node
	}
	if err != nil {
		return err
	}
	return answer.whole()
}

// Record is what a host last said of its source.
type Record struct {
	Host    string    `json:"host"`
	Path    []byte    `json:"path"`
	Updated time.Time `json:"updated"`
	Files   int       `json:"files"`
	// Behind is set if work was left, Unlisted if folders could not be listed or were
	// rejected, and NamesOnly if some have no content indexed.
	Behind    bool `json:"behind"`
	Unlisted  bool `json:"unlisted"`
	NamesOnly bool `json:"names_only"`
}

// ErrUnfilled is the error for an index without a record.
var ErrUnfilled = errors.New("its index has not been filled yet")

// Record returns the record, and gives up soon: it is how the cluster's health is checked.
func (s *Source) Record(ctx context.Context) (Record, error) {
	if s.index != s.alias+format {
		return Record{}, errors.New("its index has the format of another release of dowsefs")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*dialTime, errSilent)
	defer cancel()
	answer, err := call[struct {
		Record *Record `json:"_source"`
	}](ctx, s.client, http.MethodGet, "/"+s.index+"/_doc/"+s.root, nil)
	switch {
	case isAbsent(err):
		return Record{}, ErrUnfilled
	case err != nil:
		return Record{}, err
	case answer.Record == nil:
		return Record{}, errStranger
	}
	return *answer.Record, nil
}

// SetRecord replaces the record.
func (s *Source) SetRecord(ctx context.Context, record Record) error {
	b := bulk[bool]{source: s, ctx: ctx}
	b.put(true, s.root, encode(struct {
		Role string `json:"role"`
		Record
	}{recordRole, record}))
	if b.flush(); b.rejected != nil {
		return errors.New(b.rejected[true])
	}
	return b.err
}
