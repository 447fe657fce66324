package query

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Lookup is a node that a text index is asked about: a [*Content], a [*Field] or a [Written].
type Lookup interface {
	Node
	// Terms returns the look-ups that every match satisfies, and whether that makes a match.
	Terms() (terms []Term, exact bool)
	// Hops returns nil, or else look-ups that tell more than Terms. They make no match.
	Hops() []Hop
	// Near reports whether a term of the index is one that a [Term] with edits stands for.
	Near(term []byte) bool
}

// Property is something that a message or a document says of itself.
type Property uint8

// The properties. Their numbers are stored in every index.
const (
	From Property = iota + 1
	To
	Subject
	Title
	Author
)

// The terms of a property start with three signs, so that they are not within two edits of any word.
const propertySign, writtenSign = "::", "::@"

func (p Property) sign() string { return propertySign + string(rune('!'+p)) }

// Terms calls emit with those under which a value of the property is indexed, beside its words.
func (p Property) Terms(value []byte, t *Tokenizer, emit func(term []byte)) {
	signed := append(make([]byte, 0, 2*longestTerm), p.sign()...)
	t.Feed(value, true, func(term []byte, _ Role) { emit(append(signed, term...)) })
}

// Field holds for the messages and documents that have some words in a property.
type Field struct {
	Property Property
	words    *Content
	// glue has the signs that would make a match the end of a longer address or domain.
	glue string
}

// Written holds for the messages and documents that give themselves a date in a period.
type Written Date

func (*Field) node()  {}
func (Written) node() {}

// Words returns what the property has to contain.
func (f *Field) Words() *Content { return f.words }

// Terms implements [Lookup].
func (f *Field) Terms() (terms []Term, exact bool) {
	terms, exact = f.words.Terms()
	return f.Property.signed(terms), exact && f.words.edits == 0
}

// Hops implements [Lookup].
func (f *Field) Hops() (hops []Hop) {
	for _, hop := range f.words.hops {
		hops = append(hops, Hop{hop.From, hop.To, f.Property.signed(hop.Terms)})
	}
	return hops
}

// signed returns the look-ups for the same words in the property.
func (p Property) signed(terms []Term) (signed []Term) {
	for _, term := range terms {
		one := Term{Text: p.sign() + term.Text, Prefix: term.Prefix, Edits: term.Edits}
		if term.Like != nil {
			one.Like = p.signedLikeness(term.Like)
		}
		signed = append(signed, one)
	}
	return signed
}

// signedLikeness needs no insides, as it can go through all words of the property.
func (p Property) signedLikeness(like *Likeness) *Likeness {
	sign := p.sign()
	signed := &Likeness{Starts: []string{sign}, Accepts: func(term []byte) bool { return like.Accepts(term[len(sign):]) }}
	if len(like.Insides) == 0 {
		signed.Starts = nil
		for _, start := range like.Starts {
			signed.Starts = append(signed.Starts, sign+start)
		}
	}
	return signed
}

// In returns the test for the same words in a property.
func (c *Content) In(property Property) *Field { return &Field{Property: property, words: c} }

// Near implements [Lookup].
func (f *Field) Near(term []byte) bool {
	word, isOwn := bytes.CutPrefix(term, []byte(f.Property.sign()))
	return isOwn && f.words.Near(word)
}

// Count returns how often one value of the property matches, using finder as its working space.
func (f *Field) Count(value []byte, finder *Finder) int {
	finder.Start(f.words)
	n := finder.Feed(value, true)
	if n == 0 || f.glue == "" {
		return n
	}
	n = 0
	for _, place := range f.words.Places(value) {
		if !f.goesOn(value[:place.Start], value[place.End:]) {
			n++
		}
	}
	return n
}

// goesOn tells ann@example.org from mary.ann@example.org and from ann@example.org.uk.
func (f *Field) goesOn(before, after []byte) bool {
	isLetter := func(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' }
	extendsStart := len(before) > 0 && strings.IndexByte(f.glue, before[len(before)-1]) >= 0
	return extendsStart || len(after) > 1 && (after[0] == '.' || after[0] == '-') && isLetter(after[1])
}

// WrittenTerm is that under which a date is indexed. Such terms sort as their dates do.
func WrittenTerm(date time.Time) string {
	const firstSecond, mostSeconds = -62135596800, 1<<40 - 1 // since the year 1
	return fmt.Sprintf("%s%010x", writtenSign, min(max(date.Unix()-firstSecond, 0), mostSeconds))
}

// Terms implements [Lookup]. A date that is indexed has whole seconds.
func (w Written) Terms() (terms []Term, exact bool) {
	termFrom := func(t time.Time) string { return WrittenTerm(t.Add(time.Second - time.Nanosecond)) }
	term := Term{Text: termFrom(w.From), Until: writtenSign + "g"}
	if !w.Until.IsZero() {
		term.Until = termFrom(w.Until)
	}
	return []Term{term}, true
}

// Hops implements [Lookup].
func (Written) Hops() []Hop { return nil }

// Near implements [Lookup].
func (Written) Near([]byte) bool { return false }

func propertyField(property Property) fieldParser {
	return func(p *parser, v value) (Node, error) {
		node, err := p.textField(v)
		if err != nil {
			return nil, err
		}
		field := &Field{Property: property, words: node.(*Content)}
		if (property == From || property == To) && !field.words.prefix && !strings.Contains(v.text, " ") {
			field.glue = glueOf(v.text)
		}
		return field, nil
	}
}

// glueOf lets a domain stand for those below it too.
func glueOf(text string) string {
	switch {
	case strings.HasPrefix(text, "@"):
		return "@"
	case strings.Contains(text, "@"):
		return ".-_+"
	case strings.Contains(text, "."):
		return "-"
	}
	return ""
}

func (p *parser) writtenField(v value) (Node, error) {
	p.needsContent = true
	date, err := p.dateField(v)
	if err != nil {
		return nil, err
	}
	return Written(date.(Date)), nil
}

// fieldOrText parses a term such as from:ann, which was text before there was such a field.
func (p *parser) fieldOrText() (Node, error) {
	asField := *p
	field, err := asField.plainTerm()
	asText := *p
	asText.colonIsText = true
	if err != nil {
		text, err := asText.plainTerm()
		p.at = asText.at
		return text, err
	}
	whole := p.text[p.at:asField.at]
	p.at, p.query.Timely = asField.at, asField.query.Timely
	asText.end, asText.options = asField.at, map[string]string{}
	either := Or{field}
	if text, err := asText.all(); err == nil && text != nil {
		either = append(either, text)
	}
	if strings.ContainsFunc(whole, unicode.IsSpace) { // as in subject:{big roof}, which was two terms
		phrase := newContent(whole, false)
		either = append(either, phrase, nameWithWords(phrase))
	}
	return either, nil
}
