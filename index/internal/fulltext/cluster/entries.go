package cluster

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"dowsefs/query"
)

// Entry is a file, folder or link, with all that a search asks of it.
type Entry struct {
	// Path is relative to the source.
	Path []byte     `json:"path"`
	ID   uint64     `json:"id,string"`
	Kind query.Kind `json:"kind"`
	Size int64      `json:"size"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified"`
	// Owners has the user's number, and name if it has one.
	Owners []string `json:"owners"`
	Tags   []string `json:"tags,omitempty"`
	Empty  bool     `json:"empty"`
	MIME   string   `json:"mime,omitempty"`
	// Hash is in hex digits. Doc is 0 for a file without text.
	Hash   string `json:"hash,omitempty"`
	Doc    uint32 `json:"doc,omitempty"`
	Object uint64 `json:"object,string"`
	// Sections has the earlier documents of a content that has several.
	Sections []uint32 `json:"sections,omitempty"`
	HasParts bool     `json:"has_parts,omitempty"`
	Problem  bool     `json:"problem,omitempty"`
	Scan     bool     `json:"scan,omitempty"`
	// Sum differs whenever one of the others does. It has 53 bits, to pass any JSON.
	Sum uint64 `json:"sum"`
}

// Key stands for a path, which may be too long for an id or a term.
type Key [12]byte

// KeyOf returns the key of a path.
func KeyOf(path string) Key {
	sum := blake3.Sum256([]byte(path))
	return Key(sum[:])
}

// Digest returns a short hash that is the same on every host.
func Digest(data []byte) uint64 {
	sum := blake3.Sum256(data)
	return binary.BigEndian.Uint64(sum[:])
}

func (k Key) String() string { return hex.EncodeToString(k[:]) }

func (s *Source) entryID(key Key) string { return s.root + "-e" + key.String() }

const gramSize = 3

// grams returns the next few characters from each place in a name. The last are shorter.
func grams(folded string) (all []string) {
	letters := []rune(folded)
	for i := range letters {
		all = append(all, string(letters[i:min(i+gramSize, len(letters))]))
	}
	return all
}

// EntryWriter changes entries on one goroutine.
type EntryWriter struct{ bulk bulk[uint64] }

// NewEntryWriter returns a writer that sends as it fills up.
func (s *Source) NewEntryWriter(ctx context.Context) *EntryWriter {
	return &EntryWriter{bulk[uint64]{source: s, ctx: ctx}}
}

// Put stores an entry at its path. An error ends the use of the writer.
func (w *EntryWriter) Put(e Entry) error {
	var within []string
	for place := string(e.Path); place != "." && place != "/"; place = path.Dir(place) {
		within = append(within, KeyOf(place).String())
	}
	w.bulk.put(e.ID, w.bulk.source.entryID(KeyOf(string(e.Path))), encode(struct {
		Role string `json:"role"`
		Entry
		Within []string `json:"within"`
		Grams  []string `json:"grams"`
		Tagged bool     `json:"tagged"`
		Holds  []string `json:"holds,omitempty"`
	}{entryRole, e, within, grams(query.Fold(path.Base(string(e.Path)))), len(e.Tags) > 0, e.holds()}))
	return w.bulk.err
}

// The values of the field holds.
const holdsParts, holdsSections = "parts", "sections"

func (e Entry) holds() (held []string) {
	if e.HasParts {
		held = append(held, holdsParts)
	}
	if len(e.Sections) > 0 {
		held = append(held, holdsSections)
	}
	return held
}

// Delete is like Put.
func (w *EntryWriter) Delete(key Key) error {
	w.bulk.delete(0, w.bulk.source.entryID(key))
	return w.bulk.err
}

// Finish makes the changes searchable, and returns why some were rejected, by their IDs.
func (w *EntryWriter) Finish() (rejected map[uint64]string, _ error) { return w.bulk.finish() }

// Sums returns the sum of each entry at or below some paths.
func (s *Source) Sums(ctx context.Context, tops []string) (map[Key]uint64, error) {
	sums, wanted := map[Key]uint64{}, is("role", entryRole)
	if len(tops) == 0 {
		return sums, nil
	}
	if !slices.Contains(tops, "") {
		keys := make([]string, len(tops))
		for i, top := range tops {
			keys[i] = KeyOf(top).String()
		}
		wanted = among("within", keys)
	}
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	return sums, s.client.scroll(ctx, s.target, search{Query: wanted, Values: []string{"sum"}}, func(hits []hit) error {
		for _, hit := range hits {
			if key, err := hex.DecodeString(strings.TrimPrefix(hit.ID, s.root+"-e")); err == nil && len(key) == len(Key{}) {
				sums[Key(key)] = hit.Fields.Sum[0]
			}
		}
		return nil
	})
}
