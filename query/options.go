package query

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// option notes a setting of the whole query.
func (p *parser) option(name string, v value) (string, error) {
	text := strings.ToLower(v.text)
	if earlier, ok := p.options[name]; ok && earlier != text {
		return "", fmt.Errorf("%s= is given twice; keep one", name)
	}
	p.options[name] = text
	p.optionCount++
	return text, nil
}

func (p *parser) sortField(v value) (Node, error) {
	text, err := p.option("sort", v)
	text, p.query.Reverse = strings.CutPrefix(text, "-")
	order, ok := map[string]Order{"rank": ByRank, "date": ByDate, "size": BySize, "name": ByName}[text]
	if !ok && err == nil {
		err = errors.New("sort= takes rank, date, size or name, with a - before it to reverse")
	}
	p.query.Order = order
	return nil, err
}

func (p *parser) limitField(v value) (Node, error) {
	text, err := p.option("limit", v)
	if err != nil {
		return nil, err
	}
	if p.query.Limit, err = strconv.Atoi(text); err != nil || p.query.Limit < 1 {
		return nil, errors.New("limit= takes a whole number from 1 up; leave it out for every hit")
	}
	return nil, nil
}

func (p *parser) viewField(v value) (Node, error) {
	text, err := p.option("view", v)
	view, ok := map[string]View{"files": ViewFiles, "links": ViewLinks, "tree": ViewTree, "parts": ViewParts}[text]
	if !ok && err == nil {
		err = errors.New("view= takes files, links, tree or parts")
	}
	p.needsContent = p.needsContent || view == ViewParts
	p.query.View = view
	return nil, err
}

func (p *parser) matchField(v value) (Node, error) {
	text, err := p.option("match", v)
	match, ok := map[string]Match{"exact": MatchExact, "loose": MatchLoose}[text]
	if !ok && err == nil {
		err = errors.New("match= takes exact or loose")
	}
	p.query.Match = match
	return nil, err
}
