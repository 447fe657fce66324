package query

import (
	"errors"
	"strings"
)

// Owner holds for the entries of a user, given by name or by number.
type Owner string

// Tag holds for entries that have a tag like a pattern.
type Tag struct{ pattern *Name }

// Is holds for entries in a state.
type Is uint8

// The states.
const (
	// Duplicate is a file that is not empty, and whose content another has too, other
	// than a hard link of it.
	Duplicate Is = iota
	// Empty is a file without bytes, or a folder without entries.
	Empty
	// Problem is a file whose text is missing or cut short, or a folder that could not be listed.
	Problem
	// Scan is a PDF with pages that have no text, a picture that is named for OCR, or a file that holds one.
	Scan
	// Copy is a file that can be deleted, as the search's scope holds an older one with its content.
	Copy
)

// Hash holds for files whose BLAKE3 hash starts with these lower-case hex digits.
type Hash string

func (Owner) node() {}
func (Tag) node()   {}
func (Is) node()    {}
func (Hash) node()  {}

func (*parser) ownerField(v value) (Node, error) {
	return anyOf(v, func(user string) (Node, error) { return Owner(user), nil })
}

func (*parser) tagField(v value) (Node, error) {
	return anyOf(v, func(tag string) (Node, error) { return Tag{nameLike(withoutSlashes(tag))}, nil })
}

// withoutSlashes lets a * match across the levels of a tag such as work/2025.
func withoutSlashes(tag string) string { return strings.ReplaceAll(tag, "/", "\x00") }

// Match tests one tag, using f as its working space.
func (t Tag) Match(tag string, f *Finder) bool {
	return t.pattern.Match([]byte(withoutSlashes(tag)), f) != NoFit
}

func (p *parser) isField(v value) (Node, error) {
	return anyOf(v, func(state string) (Node, error) {
		switch strings.ToLower(state) {
		case "duplicate":
			p.needsContent = true
			return Duplicate, nil
		case "copy":
			p.needsContent, p.query.FindsCopies = true, true
			return Copy, nil
		case "empty":
			return Empty, nil
		case "problem":
			return Problem, nil
		case "scan":
			p.needsContent = true
			return Scan, nil
		}
		return nil, errors.New("is= takes duplicate, copy, empty, problem or scan")
	})
}

func (p *parser) hashField(v value) (Node, error) {
	const fewest, all = 4, 64
	p.needsContent = true
	return anyOf(v, func(digits string) (Node, error) {
		if digits = strings.ToLower(digits); len(digits) < fewest || len(digits) > all || strings.Trim(digits, "0123456789abcdef") != "" {
			return nil, errors.New("hash= takes the 64 hex digits that b3sum prints, or at least the first 4")
		}
		return Hash(digits), nil
	})
}
