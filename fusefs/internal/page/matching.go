package page

import (
	"html/template"
	"regexp"
	"time"

	"dowsefs/query"
)

// matching is the way in which a page has matched its words. That is loose unless its query says otherwise.
type matching struct {
	IsLoose bool
	// Other leads to the page that matches the other way.
	Other template.URL
	// spelledOut is a query with the same hits where exact is the default.
	spelledOut string
}

var matchOption = regexp.MustCompile(`(?i) ?\bmatch=(loose|exact)\b`)

func matchingOf(text string) matching {
	q, err := query.Parse(text, time.Now())
	switch {
	case err != nil:
		return matching{spelledOut: text}
	case q.Match == query.MatchUnsaid:
		return matching{true, pageOf(text + " match=exact"), text + " match=loose"}
	case q.Match == query.MatchLoose:
		return matching{true, pageOf(matchOption.ReplaceAllString(text, "") + " match=exact"), text}
	}
	return matching{false, pageOf(matchOption.ReplaceAllString(text, "")), text}
}
