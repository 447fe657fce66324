package query

import (
	"errors"
	"fmt"
	"strings"
)

const (
	wildcards = "*?"
	// longestFuzzy keeps every word near a word~ short of longestTerm.
	longestFuzzy = longestTerm - 12
)

// term parses a field or a bare term. It returns nil for what tests nothing.
func (p *parser) term() (Node, error) {
	name, rest, hasColon := strings.Cut(p.text[p.at:p.termEnd(p.at)], ":")
	if hasColon && !strings.HasPrefix(rest, ":") && !p.colonIsText && laterFields[strings.ToLower(name)] != nil {
		return p.fieldOrText()
	}
	return p.plainTerm()
}

func (p *parser) plainTerm() (Node, error) {
	start := p.at
	name, parse, err := p.field()
	if err != nil {
		return nil, err
	}
	v, err := p.value(start, !isExpression(name))
	if err != nil {
		return nil, err
	}
	var node Node
	switch {
	case strings.TrimSpace(Fold(v.text)) != "":
		node, err = parse(p, v)
	case name == "":
		err = errors.New("there is nothing to search for here; remove it")
	default:
		err = fmt.Errorf("%s= needs a value, with no space before it; to search for the word, write {%[1]s}", name)
	}
	if err != nil {
		return nil, p.fail(start, p.at, err.Error())
	}
	if p.needsContent && p.query.NeedsContent == nil {
		p.query.NeedsContent = p.fail(start, p.at, "this index has names alone; search by name, or add the content with dowsefs promote")
	}
	return node, nil
}

// bareTerm looks in the content and in the name.
func (p *parser) bareTerm(v value) (Node, error) {
	if !v.quoted && (v.text == "-" || v.text == "&") {
		return nil, nil
	}
	if !v.quoted && strings.ContainsAny(v.text, wildcards) {
		pattern := nameLike(v.text)
		if stem, ok := prefixOf(v.text); ok {
			words := startsWith(stem)
			return Or{words, nameWithWords(words), pattern}, nil
		}
		return pattern, nil
	}
	words, err := wordsOf(v)
	switch {
	case err != nil:
		return nil, err
	case v.quoted || words.edits > 0 || p.negations > 0:
		return Or{words, nameWithWords(words)}, nil
	case len(words.pieces) == 1:
		return Or{words, nameContaining(v.text)}, nil
	}
	return Or{words, nameContaining(v.text), nameWithWords(words)}, nil
}

func (p *parser) textField(v value) (Node, error) {
	p.needsContent = true
	if v.quoted || !strings.ContainsAny(v.text, wildcards) {
		return wordsOf(v)
	}
	if stem, ok := prefixOf(v.text); ok {
		return startsWith(stem), nil
	}
	return nil, errors.New("in content, * stands only at the end of a word, as in text=budg*; name= takes any pattern")
}

func (*parser) startsField(v value) (Node, error) {
	stem := strings.TrimRight(v.text, "*")
	if strings.ContainsAny(stem, wildcards) || Fold(stem) == "" {
		return nil, errors.New("starts= takes the first letters of a word; name= takes patterns")
	}
	words := startsWith(value{stem, v.quoted})
	return Or{words, nameWithWords(words)}, nil
}

// prefixOf returns the stem of a pattern such as budg*.
func prefixOf(pattern string) (value, bool) {
	stem := strings.TrimRight(pattern, "*")
	_, endsInWord := edges(stem)
	return value{text: stem}, endsInWord && !strings.ContainsAny(stem, wildcards)
}

func startsWith(v value) *Content {
	words := plainWords(v)
	words.prefix = true
	return words
}

func plainWords(v value) *Content {
	if v.quoted {
		return newContent(v.text, false)
	}
	startsInWord, endsInWord := edges(v.text)
	return newContent(v.text, !startsInWord || !endsInWord)
}

// wordsOf reads a word, a phrase, a literal or a word~.
func wordsOf(v value) (*Content, error) {
	stem, edits, found := strings.Cut(v.text, "~")
	if v.quoted || !found || len(edits) > 1 || strings.Trim(edits, "0123456789") != "" {
		return plainWords(v), nil
	}
	words := newContent(stem, true)
	if len(words.pieces) > 0 && words.pieces[0].kind == cjk {
		return nil, errors.New("~ does not apply to Chinese, Japanese, Korean, Thai and their like, which match as substrings; remove it")
	}
	if len(words.pieces) != 1 || words.pieces[0].kind == 0 {
		return plainWords(v), nil // a backup's name, such as notes.txt~
	}
	if len(words.pieces[0].text) > longestFuzzy {
		return nil, fmt.Errorf("~ takes a word of at most %d bytes; use starts= instead", longestFuzzy)
	}
	switch edits {
	case "", "1":
		words.edits = 1
	case "2":
		words.edits = 2
	default:
		return nil, errors.New("a word may be one or two edits away; write ~ or ~2")
	}
	return words, nil
}

// edges reports whether text starts, and ends, with a letter or a digit.
func edges(text string) (starts, ends bool) {
	var f folded
	f.append([]byte(text), true)
	n := len(f.class)
	return n > 0 && f.class[0]&wordy != 0, n > 0 && f.class[n-1]&wordy != 0
}
