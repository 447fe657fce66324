package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// agree looks into each file on which dowsefs and ripgrep differ, and at the
// suspects that neither found, and fails unless dowsefs is right about it.
func agree(term string, ours, theirs, suspects []string) {
	hit, peerHit, words := setOf(ours), setOf(theirs), strings.Fields(term)
	for path := range setOf(slices.Concat(ours, theirs, suspects)) {
		if hit[path] && peerHit[path] {
			continue
		}
		name := []byte(filepath.Base(path))
		want := holds(name, words) || bytes.Contains(lowerASCII(name), []byte(term))
		if !want {
			data, err := os.ReadFile(path)
			expect(err == nil, "checking the hits of %q: %w", term, err)
			if !plainText(path, data) {
				continue
			}
			want = holds(data, words)
		}
		expect(hit[path] == want, "answers differ for %q: %s matches: %t, is a hit: %t", term, path, want, hit[path])
	}
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// plainText is false where the text that a reader sees is not the file's bytes.
func plainText(path string, data []byte) bool {
	return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) &&
		!slices.Contains([]string{".svg", ".xml", ".html", ".pdf", ".rtf", ".eml"}, filepath.Ext(path))
}

// lowerASCII keeps every offset, which bytes.ToLower does not.
func lowerASCII(text []byte) []byte {
	lower := bytes.Clone(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}

// holds reports whether text has these lower-case words in a row, as
// docs/queries.md defines words.
func holds(text []byte, words []string) bool {
	lower := lowerASCII(text)
	for from := 0; ; from++ {
		next := bytes.Index(lower[from:], []byte(words[0]))
		if next < 0 {
			return false
		}
		from += next
		if phraseAt(text, lower, from, words) {
			return true
		}
	}
}

func phraseAt(text, lower []byte, at int, words []string) bool {
	for _, word := range words {
		gap := bytes.IndexFunc(text[at:], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		at += max(0, gap)
		if !bytes.HasPrefix(lower[at:], []byte(word)) || !wordOrPart(text, at, at+len(word)) {
			return false
		}
		at += len(word)
	}
	return true
}

func wordOrPart(text []byte, start, end int) bool {
	before, _ := utf8.DecodeLastRune(text[:start])
	after, _ := utf8.DecodeRune(text[end:])
	if !inWord(before) && !inWord(after) {
		return true
	}
	for i := start + 1; i < end; i++ {
		if partStarts(text, i) {
			return false
		}
	}
	return (!inWord(before) || partStarts(text, start)) && (!inWord(after) || partStarts(text, end))
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

func partStarts(text []byte, at int) bool {
	previous, _ := utf8.DecodeLastRune(text[:at])
	this, size := utf8.DecodeRune(text[at:])
	next, _ := utf8.DecodeRune(text[at+size:])
	return unicode.IsUpper(this) && (!unicode.IsUpper(previous) || unicode.IsLower(next))
}
