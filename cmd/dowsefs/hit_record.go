package main

import (
	"strconv"
	"time"
	"unicode/utf8"

	"dowsefs/query"
)

// hitRecord is a line of search --json.
type hitRecord struct {
	jsonPath
	// Part is a path inside the file, which two messages may share. PartID tells them apart.
	Part     string    `json:"part,omitempty"`
	PartID   string    `json:"part_id,omitempty"`
	Host     string    `json:"host,omitempty"`
	ID       string    `json:"id"`
	Kind     string    `json:"kind"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Offline  bool      `json:"offline,omitempty"`
	jsonContent
	Tags      []string `json:"tags,omitempty"`
	Thumbnail string   `json:"thumbnail,omitempty"`
	Snippet   string   `json:"snippet,omitempty"`
	// Marks has the start and the end of each match, in characters of the snippet.
	Marks  [][2]int      `json:"marks,omitempty"`
	Places []placeRecord `json:"places,omitempty"`
}

// placeRecord is the place of a passage, which runs from Start to End in the characters of the snippet.
type placeRecord struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Part  string `json:"part,omitempty"`
	Page  int    `json:"page,omitempty"`
	Slide int    `json:"slide,omitempty"`
	Sheet string `json:"sheet,omitempty"`
	Line  int    `json:"line,omitempty"`
}

func recordOf(hit query.Hit) hitRecord {
	r := hitRecord{
		jsonPath: pathOf(hit.Path), Host: hit.Host, ID: strconv.FormatUint(hit.ID, 16), Kind: kindNames[hit.Kind], Size: hit.Size, Modified: hit.Modified,
		Offline: hit.Offline, jsonContent: contentOf(hit.Hash), Tags: hit.Tags, Thumbnail: hit.Thumbnail, Snippet: hit.Snippet.Text,
	}
	if hit.Part != nil {
		r.Part, r.PartID = hit.Part.Path, hit.Part.Locator
	}
	characters := func(offset int) int { return utf8.RuneCountInString(r.Snippet[:offset]) }
	for _, mark := range hit.Snippet.Marks {
		r.Marks = append(r.Marks, [2]int{characters(mark.Start), characters(mark.End)})
	}
	for _, passage := range hit.Snippet.Passages {
		if p := passage.Place; p != (query.Place{}) {
			start, end := characters(passage.Start), characters(passage.End)
			r.Places = append(r.Places, placeRecord{start, end, p.Part, p.Page, p.Slide, p.Sheet, p.Line})
		}
	}
	return r
}
