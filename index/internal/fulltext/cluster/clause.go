package cluster

import (
	"encoding/json"
	"slices"
	"strconv"
)

// clause is a node of the cluster's query language, with one field set. Only a wildcard
// parses its value, and that is never more than a word. So users' text is never syntax.
type clause struct {
	Bool     *boolean                   `json:"bool,omitempty"`
	Constant *constant                  `json:"constant_score,omitempty"`
	Term     map[string]string          `json:"term,omitempty"`
	Terms    map[string][]string        `json:"terms,omitempty"`
	Prefix   map[string]string          `json:"prefix,omitempty"`
	Wildcard map[string]string          `json:"wildcard,omitempty"`
	Phrase   map[string]string          `json:"match_phrase,omitempty"`
	Fuzzy    map[string]likeness        `json:"fuzzy,omitempty"`
	Range    map[string]json.RawMessage `json:"range,omitempty"`
	All      *struct{}                  `json:"match_all,omitempty"`
	None     *struct{}                  `json:"match_none,omitempty"`
}

type boolean struct {
	Must    []clause `json:"must,omitempty"`
	Filter  []clause `json:"filter,omitempty"`
	Should  []clause `json:"should,omitempty"`
	MustNot []clause `json:"must_not,omitempty"`
}

type constant struct {
	Filter clause `json:"filter"`
}

type likeness struct {
	Value          string `json:"value"`
	Fuzziness      int    `json:"fuzziness"`
	Transpositions bool   `json:"transpositions"`
	// Rewrite must be constant_score: every other keeps only the 50 nearest terms.
	Rewrite string `json:"rewrite"`
}

type wholeRange struct {
	Least int64 `json:"gte"`
	Most  int64 `json:"lte"`
}

var everything, nothing = clause{All: &struct{}{}}, clause{None: &struct{}{}}

func is(field, value string) clause { return clause{Term: map[string]string{field: value}} }

func startsWith(field, start string) clause { return clause{Prefix: map[string]string{field: start}} }

func contains(field, letters string) clause {
	return clause{Wildcard: map[string]string{field: "*" + letters + "*"}}
}

func between(field string, least, most int64) clause {
	return clause{Range: map[string]json.RawMessage{field: encode(wholeRange{least, most})}}
}

func sortsBetween(field, first, until string) clause {
	return clause{Range: map[string]json.RawMessage{field: encode(map[string]string{"gte": first, "lt": until})}}
}

func allOf(clauses ...clause) clause {
	if len(clauses) == 0 {
		return everything
	}
	return clause{Bool: &boolean{Filter: clauses}}
}

// anyOf scores the sum of its members.
func anyOf(clauses ...clause) clause {
	if len(clauses) == 0 {
		return nothing
	}
	return clause{Bool: &boolean{Should: clauses}}
}

func not(c clause) clause { return clause{Bool: &boolean{MustNot: []clause{c}}} }

// once scores 1.
func once(c clause) clause { return clause{Constant: &constant{c}} }

// among stays below index.max_terms_count.
func among(field string, values []string) clause {
	var some []clause
	for part := range slices.Chunk(values, 50_000) {
		some = append(some, clause{Terms: map[string][]string{field: part}})
	}
	return anyOf(some...)
}

func amongDocs(docs []uint32) clause {
	values := make([]string, len(docs))
	for i, doc := range docs {
		values[i] = strconv.FormatUint(uint64(doc), 10)
	}
	return among("doc", values)
}
