package cluster

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Identity is what an index folder is known by on a cluster.
//
// A clone of a machine has the same root id and epoch, so only a lease tells the two apart. That is
// a random number, which a process stores in its index folder before it writes to the cluster. There
// it is the index's alias, dowsefs-ROOT-EPOCH-LEASE, through which the process makes all its calls.
// So whoever puts a new lease in place shuts out the holder of the old one at once, and that one
// then finds a lease that its folder never had.
type Identity struct {
	Root, Epoch uint64
	// Leases has the newest last. A snapshot of the cluster may bring back any of them.
	Leases []uint64
}

// ErrTaken is the error for a root id that another machine writes under.
var ErrTaken = errors.New("a clone of this machine has taken over its index there")

//go:embed mapping.json
var mapping []byte

// Source returns the index of an index folder, which need not exist yet. Prepare or Join comes next.
func (c *Client) Source(id Identity) *Source {
	root := fmt.Sprintf("%016x", id.Root)
	stem := fmt.Sprintf("dowsefs-%s-%016x", root, id.Epoch)
	s := &Source{client: c, root: root, stem: stem, index: stem + format, target: stem, leases: id.Leases}
	if len(id.Leases) > 0 {
		s.target = s.aliasOf(id.Leases[len(id.Leases)-1])
	}
	return s
}

func (s *Source) aliasOf(lease uint64) string { return fmt.Sprintf("%s-%016x", s.stem, lease) }

// leaseAliases leaves out the aliases that people have added. The bare stem is that of an index
// that has not had a lease yet.
func (s *Source) leaseAliases() []string {
	return slices.DeleteFunc(slices.Clone(s.aliases), func(alias string) bool {
		isLease := strings.HasPrefix(alias, s.stem) && len(alias) == len(s.aliasOf(0))
		return !isLease && alias != s.stem
	})
}

// ownIndexes lists those of the root id, unless one has a lease that is not this folder's.
func (s *Source) ownIndexes(ctx context.Context) ([]*Source, error) {
	own, err := s.client.sources(ctx, "dowsefs-"+s.root+"-*")
	own = slices.DeleteFunc(own, func(listed *Source) bool { return listed.root != s.root })
	for _, listed := range own {
		for _, alias := range listed.leaseAliases() {
			isNamed := func(lease uint64) bool { return listed.aliasOf(lease) == alias }
			if alias != listed.stem && !slices.ContainsFunc(s.leases, isNamed) {
				return nil, ErrTaken
			}
		}
	}
	return own, err
}

// Join is for a process that only reads. It goes by the lease that is in place.
func (s *Source) Join(ctx context.Context) error {
	own, err := s.ownIndexes(ctx)
	s.target = s.index
	for _, listed := range own {
		if aliases := listed.leaseAliases(); listed.index == s.index && len(aliases) > 0 {
			s.target = aliases[0]
		}
	}
	return err
}

// Prepare puts the newest lease in place. It makes the index if that is missing, and reports
// whether it did. It deletes those that the same root id had with another catalog.
func (s *Source) Prepare(ctx context.Context) (made bool, _ error) {
	existing, err := s.deleteOwn(ctx, s.index)
	switch {
	case err != nil:
		return false, err
	case existing != nil:
		return false, s.adopt(ctx, existing)
	}
	err = s.create(ctx)
	return err == nil, err
}

// definition is the body of the request that makes an index.
type definition struct {
	Settings json.RawMessage `json:"settings"`
	Mappings struct {
		Dynamic    bool            `json:"dynamic"`
		Source     json.RawMessage `json:"_source"`
		Properties json.RawMessage `json:"properties"`
	} `json:"mappings"`
	Aliases map[string]struct{} `json:"aliases"`
}

func (s *Source) definition() (d definition) {
	_ = json.Unmarshal(mapping, &d) // it is part of the program
	d.Aliases = map[string]struct{}{s.target: {}}
	return d
}

func (s *Source) create(ctx context.Context) error {
	_, err := call[struct{}](ctx, s.client, http.MethodPut, "/"+s.index, encode(s.definition()))
	return err
}

// adopt gives an index that an earlier release made the fields that it lacks.
func (s *Source) adopt(ctx context.Context, existing *Source) error {
	if err := s.replaceLeases(ctx, existing.leaseAliases()); err != nil {
		return err
	}
	fields := map[string]json.RawMessage{"properties": s.definition().Mappings.Properties}
	_, err := call[struct{}](ctx, s.client, http.MethodPut, "/"+s.index+"/_mapping", encode(fields))
	return err
}

// replaceLeases is one step, which fails if a clone has replaced them first.
func (s *Source) replaceLeases(ctx context.Context, old []string) error {
	if slices.Equal(old, []string{s.target}) {
		return nil
	}
	type change struct {
		Index     string `json:"index"`
		Alias     string `json:"alias"`
		MustExist bool   `json:"must_exist,omitempty"`
	}
	var actions []map[string]change
	for _, alias := range old {
		actions = append(actions, map[string]change{"remove": {s.index, alias, true}})
	}
	actions = append(actions, map[string]change{"add": {s.index, s.target, false}})
	answer, err := call[struct {
		Acknowledged bool `json:"acknowledged"`
	}](ctx, s.client, http.MethodPost, "/_aliases", encode(map[string][]map[string]change{"actions": actions}))
	if err == nil && !answer.Acknowledged {
		return errors.New("not all of its nodes answer")
	}
	return err
}

// Withdraw deletes all that the root id has on the cluster.
func (s *Source) Withdraw(ctx context.Context) error {
	_, err := s.deleteOwn(ctx, "")
	return err
}

func (s *Source) deleteOwn(ctx context.Context, except string) (spared *Source, _ error) {
	own, err := s.ownIndexes(ctx)
	for _, listed := range own {
		if listed.index == except {
			spared = listed
		} else if err == nil {
			_, err = call[struct{}](ctx, s.client, http.MethodDelete, "/"+listed.index, nil)
		}
	}
	return spared, err
}
