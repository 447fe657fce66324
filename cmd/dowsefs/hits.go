package main

import (
	"bufio"
	"os"
	"strconv"
	"time"
	"unicode/utf8"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

// hitFormat is how search prints.
type hitFormat struct{ null, json, snippets bool }

// print takes hits with the paths that are to be shown.
func (f hitFormat) print(hits []query.Hit) error {
	if f.json {
		records := make([]hitRecord, len(hits))
		for i, hit := range hits {
			records[i] = recordOf(hit)
		}
		return printJSON(records...)
	}
	out, end, terminal := bufio.NewWriter(os.Stdout), "\n", display.IsTerminal(os.Stdout)
	if f.null {
		end = "\x00"
	}
	for _, hit := range hits {
		line := hit.Path
		if terminal {
			line = display.Path(hit)
		}
		if hit.Snippet.Text != "" {
			line += "\n    " + display.Snippet(hit.Snippet, terminal)
		}
		_, _ = out.WriteString(line + end) // Flush has the error
	}
	return out.Flush()
}

// hitRecord is a line of search --json.
type hitRecord struct {
	jsonPath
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
	Marks [][2]int `json:"marks,omitempty"`
}

func recordOf(hit query.Hit) hitRecord {
	r := hitRecord{
		jsonPath: pathOf(hit.Path), Host: hit.Host, ID: strconv.FormatUint(hit.ID, 16), Kind: kindNames[hit.Kind], Size: hit.Size, Modified: hit.Modified,
		Offline: hit.Offline, jsonContent: contentOf(hit.Hash), Tags: hit.Tags, Thumbnail: hit.Thumbnail, Snippet: hit.Snippet.Text,
	}
	for _, mark := range hit.Snippet.Marks {
		r.Marks = append(r.Marks, [2]int{utf8.RuneCountInString(r.Snippet[:mark.Start]), utf8.RuneCountInString(r.Snippet[:mark.End])})
	}
	return r
}
