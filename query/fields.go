package query

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
)

type fieldParser func(*parser, value) (Node, error)

var fields = map[string]fieldParser{
	"text":   (*parser).textField,
	"starts": (*parser).startsField,
	"name":   (*parser).nameField,
	"regex":  (*parser).regexField,
	"in":     (*parser).inField,
	"ext":    (*parser).extField,
	"type":   (*parser).typeField,
	"size":   (*parser).sizeField,
	"date":   (*parser).dateField,
	"owner":  (*parser).ownerField,
	"tag":    (*parser).tagField,
	"is":     (*parser).isField,
	"hash":   (*parser).hashField,
	"sort":   (*parser).sortField,
	"limit":  (*parser).limitField,
	"view":   (*parser).viewField,
}

// laterFields came after the first release, in which from:ann is text.
var laterFields = map[string]fieldParser{
	"from":    propertyField(From),
	"to":      propertyField(To),
	"subject": propertyField(Subject),
	"title":   propertyField(Title),
	"author":  propertyField(Author),
	"written": (*parser).writtenField,
}

// strictFields came later too, and take only the sign =.
var strictFields = map[string]fieldParser{"grep": (*parser).grepField, "match": (*parser).matchField}

// isExpression reports whether a field takes a regular expression, in which ( and | are its own.
func isExpression(field string) bool { return field == "regex" || field == "grep" }

const fieldList = "text, starts, name, regex, grep, in, ext, type, size, date, owner, tag, is, hash, " +
	"from, to, subject, title, author, written, sort, limit, view and match"

// aliases are the spellings of Everything, Recoll and Baloo.
var aliases = map[string]string{
	"content": "text", "filename": "name", "dir": "in", "path": "in",
	"kind": "type", "mime": "type", "modified": "date", "dm": "date", "tags": "tag",
}

var typeClasses = []string{
	"file", "folder", "link", "text", "document", "spreadsheet", "presentation",
	"image", "audio", "video", "archive", "mail",
}

// field consumes a field's name and sign, if the term has them.
func (p *parser) field() (string, fieldParser, error) {
	term := p.text[p.at:p.termEnd(p.at)]
	rest := strings.TrimLeftFunc(term, unicode.IsLetter)
	letters := term[:len(term)-len(rest)]
	name := strings.ToLower(letters)
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	parse := fields[name]
	if parse == nil && (!p.colonIsText || !strings.HasPrefix(rest, ":")) {
		parse = laterFields[name]
	}
	if parse == nil && strings.HasPrefix(rest, "=") {
		parse = strictFields[name]
	}
	signed := strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "::")
	fail := func(reason string) (string, fieldParser, error) {
		return "", nil, p.fail(p.at, p.at+len(term), reason)
	}
	switch {
	case parse != nil && signed:
		p.at += len(letters) + 1
		if closing, ok := p.partner[p.at]; ok && p.text[p.at] == '(' && !isExpression(name) && closing >= p.termEnd(p.at) {
			p.at -= len(letters) + 1
			return fail(fmt.Sprintf("a field takes no group; repeat it, as in (%s=a OR %[1]s=b)", name))
		}
		return name, parse, nil
	case (name == "size" || name == "date") && strings.IndexAny(rest, "<>") == 0:
		p.at += len(letters)
		return name, parse, nil
	case letters != "" && strings.HasPrefix(rest, "="):
		return fail(fmt.Sprintf("there is no such field; the fields are %s. To search for this text, put it in { }", fieldList))
	}
	return "", (*parser).bareTerm, nil
}

func (*parser) nameField(v value) (Node, error) {
	if strings.ContainsAny(v.text, wildcards) {
		return nameLike(v.text), nil
	}
	return nameContaining(v.text), nil
}

func (*parser) inField(v value) (Node, error) {
	below := Below{FromTop: strings.HasPrefix(v.text, "/")}
	for _, name := range strings.FieldsFunc(v.text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name == "." || name == ".." || Fold(name) == "" {
			return nil, errors.New("in= takes the names of folders, and . and .. are none")
		}
		below.Folders = append(below.Folders, nameLike(name))
	}
	if len(below.Folders) == 0 {
		return nil, errors.New("in= needs the name of a folder")
	}
	return below, nil
}

// anyOf reads a list such as pdf,docx.
func anyOf(v value, item func(string) (Node, error)) (Node, error) {
	var members Or
	for text := range strings.SplitSeq(strings.ReplaceAll(v.text, ";", ","), ",") {
		if text = strings.TrimSpace(text); text == "" {
			return nil, errors.New("the list has an empty item; write it without spaces, as in ext=pdf,docx")
		}
		node, err := item(text)
		if err != nil {
			return nil, err
		}
		members = append(members, node)
	}
	return members, nil
}

func (*parser) extField(v value) (Node, error) {
	names, err := anyOf(v, func(ext string) (Node, error) {
		if ext = strings.TrimPrefix(strings.TrimPrefix(ext, "*."), "."); ext == "" {
			return nil, errors.New("ext= needs an extension, as in ext=pdf")
		}
		return nameLike("?*." + ext), nil
	})
	return And{names, Not{Type("folder")}}, err
}

func (*parser) typeField(v value) (Node, error) {
	return anyOf(v, func(name string) (Node, error) {
		name = strings.ToLower(name)
		major, minor, isMIME := strings.Cut(name, "/")
		switch {
		case slices.Contains(typeClasses, name):
			return Type(name), nil
		case isMIME && major != "" && minor != "":
			return Type(strings.TrimSuffix(name, "*")), nil
		}
		return nil, fmt.Errorf("the types are %s, or a MIME type such as image%%2Fpng; for an extension use ext=", strings.Join(typeClasses, ", "))
	})
}

// Fields yields the name of each field, with its values if they are a few fixed words.
func Fields() iter.Seq2[string, []string] {
	values := map[string][]string{
		"type": slices.Clone(typeClasses), "is": {"duplicate", "copy", "empty", "problem", "scan"}, "match": {"exact", "loose"},
		"sort": {"rank", "date", "size", "name"}, "view": {"files", "links", "tree", "parts"},
	}
	return func(yield func(string, []string) bool) {
		for name := range strings.SplitSeq(strings.Replace(fieldList, " and ", ", ", 1), ", ") {
			if !yield(name, values[name]) {
				return
			}
		}
	}
}
