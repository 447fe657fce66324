package page

import (
	"cmp"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"

	"dowsefs/query"
	"dowsefs/walker"
)

// link has no URL if it leads to the page itself, or to a name that would be too long.
type link struct {
	Text string
	URL  template.URL
	Hits int
}

// urlOf joins paths, of which the first is . or made of .. alone. An empty last one ends it with a slash.
func urlOf(paths ...string) template.URL {
	var names []string
	for i, path := range paths {
		if path != "" || i == len(paths)-1 {
			names = append(names, strings.Split(path, "/")...)
		}
	}
	for i, name := range names {
		names[i] = url.PathEscape(name)
	}
	return template.URL(strings.Join(names, "/"))
}

// inScope leads to a path below the folder that is searched.
func inScope(paths ...string) template.URL { return urlOf(append([]string{"../.."}, paths...)...) }

// searchIn leads to the first page of a query in another folder, given from the scope.
func (p Place) searchIn(folder, text string) template.URL {
	return inScope(folder, p.SearchDir, Folder, Name{text, 1}.String())
}

// pageOf leads to the first page of another query, unless that is too long for a name.
func pageOf(text string) template.URL {
	if len(text) > longestQuery {
		return ""
	}
	return urlOf(".", Name{text, 1}.String())
}

// trail leads to the same search in each folder above the scope.
func (p Place) trail(text string) (trail []link) {
	if p.Scope == "" {
		return nil
	}
	names := append([]string{"All folders"}, strings.Split(p.Scope, "/")...)
	for i, name := range names {
		step := link{Text: name}
		if above := len(names) - 1 - i; above > 0 {
			step.URL = p.searchIn(strings.TrimSuffix(strings.Repeat("../", above), "/"), text)
		}
		trail = append(trail, step)
	}
	return trail
}

// facet is one way of narrowing a search. Its first links show at once, and More on request.
type facet struct {
	Title       string
	Links, More []link
	// Others counts the values that are left out.
	Others int
}

var typeNames = map[string]string{
	"document": "Documents", "spreadsheet": "Spreadsheets", "presentation": "Presentations", "text": "Text files",
	"image": "Pictures", "audio": "Sound", "video": "Videos", "archive": "Archives", "mail": "Mail",
	"folder": "Folders", "link": "Links",
}

// facets narrows by folder with that folder's own search, which needs no spelling of its name in a query.
func (p Place) facets(text string, o query.Overview) []facet {
	with := func(term string) template.URL { return pageOf(text + " " + term) }
	latestFirst := slices.Sorted(maps.Keys(o.Years))
	slices.Reverse(latestFirst)
	facets := []facet{
		newFacet("Type", o.Types, mostFirst(o.Types), func(class string) link {
			return link{Text: cmp.Or(typeNames[class], class), URL: with("type=" + class)}
		}),
		newFacet("Year", o.Years, latestFirst, func(year string) link {
			return link{Text: year, URL: with("date=" + year)}
		}),
		newFacet("Folder", o.Folders, mostFirst(o.Folders), func(folder string) link {
			_, name := walker.Split(folder)
			return link{Text: name, URL: p.searchIn(folder, text)}
		}),
	}
	leavesAll := func(f facet) bool { return len(f.Links) == 0 || len(f.Links) == 1 && f.Links[0].Hits == o.Hits }
	return slices.DeleteFunc(facets, leavesAll)
}

func mostFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
}

func newFacet(title string, counts map[string]int, values []string, linkTo func(value string) link) facet {
	const atOnce, most = 7, 40
	f := facet{Title: title, Others: max(0, len(values)-most)}
	for _, value := range values[:len(values)-f.Others] {
		l := linkTo(value)
		l.Hits = counts[value]
		f.Links = append(f.Links, l)
	}
	if len(f.Links) > atOnce+1 {
		f.Links, f.More = f.Links[:atOnce], f.Links[atOnce:]
	}
	return f
}
