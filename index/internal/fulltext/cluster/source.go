package cluster

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// An index is called dowsefs-ROOT-EPOCH-vFORMAT. The epoch stands for the catalog that gave out its
// document numbers. The format covers the ids and the fields that exist. A release may add fields,
// so that an index is upgraded in place; its record then says so.
const format = "-v1"

var indexName = regexp.MustCompile(`^(dowsefs-([0-9a-f]{16})-[0-9a-f]{16})(-v[0-9]+)$`)

// The values of the field role.
const pieceRole, entryRole, recordRole = "piece", "entry", "record"

// Source is the index of one source. Every call names that index, and none another.
type Source struct {
	client *Client
	// stem is the name of the index without its format.
	root, stem, index string
	// target is what calls name: the alias of a lease for the source's own host, and else the index.
	target string
	// leases are those of the own host, and aliases is what the index had when it was listed.
	leases  []uint64
	aliases []string
}

// Sources returns those of every host.
func (c *Client) Sources(ctx context.Context) ([]*Source, error) { return c.sources(ctx, "dowsefs-*") }

func (c *Client) sources(ctx context.Context, pattern string) (sources []*Source, _ error) {
	indexes, err := call[map[string]struct {
		Aliases map[string]struct{} `json:"aliases"`
	}](ctx, c, http.MethodGet, "/"+pattern+"/_alias?expand_wildcards=open,closed", nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Status == http.StatusNotFound {
		return nil, errStranger
	}
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		if parts := indexName.FindStringSubmatch(name); parts != nil {
			sources = append(sources, &Source{
				client: c, root: parts[2], stem: parts[1], index: name, target: name,
				aliases: slices.Sorted(maps.Keys(indexes[name].Aliases)),
			})
		}
	}
	return sources, err
}

// Name is that of the index on the cluster.
func (s *Source) Name() string { return s.index }

func (s *Source) refresh(ctx context.Context) error {
	answer, err := call[shards](ctx, s.client, http.MethodPost, "/"+s.target+"/_refresh", nil)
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
	// Languages are those of a loose search.
	Languages []string `json:"languages,omitempty"`
	// Format is that of the host's index folder, and 0 for the first.
	Format int `json:"format,omitempty"`
}

// ErrUnfilled is the error for an index without a record.
var ErrUnfilled = errors.New("its index has not been filled yet")

// NeedsFilling reports whether an error says that a source has no index of its own to search.
func NeedsFilling(err error) bool {
	return errors.Is(err, ErrLost) || errors.Is(err, ErrUnfilled) || errors.Is(err, ErrTaken)
}

// Record returns the record, and gives up soon: it is how the cluster's health is checked.
func (s *Source) Record(ctx context.Context) (Record, error) {
	if s.index != s.stem+format {
		return Record{}, errors.New("its index has the format of another release of dowsefs")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*dialTime, errSilent)
	defer cancel()
	answer, err := call[struct {
		Record *Record `json:"_source"`
	}](ctx, s.client, http.MethodGet, "/"+s.target+"/_doc/"+s.root, nil)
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
