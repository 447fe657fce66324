package main

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

var searchCommand = command{
	name: "search", operands: "PATH QUERY...", summary: "Print the hits below PATH, a line each",
	reorder: flagsFirst,
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		var format hitFormat
		flags.BoolVarP(&format.null, "null", "0", false, "end each path with a NUL, for xargs -0")
		flags.BoolVar(&format.json, "json", false, "print a JSON record a line")
		flags.BoolVar(&format.snippets, "snippets", false, "show the matching passage under each hit, with the words marked")
		return func(operands []string) error {
			if format.null && (format.json || format.snippets) {
				return errors.New("-0 prints paths alone; give it without --json and --snippets")
			}
			return search(*chosenIndex, operands[0], strings.Join(operands[1:], " "), format)
		}
	},
}

// flagsFirst makes -draft a term: after PATH, only --long flags and -0 are flags.
func flagsFirst(flags *pflag.FlagSet, args []string) []string {
	var front, operands []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case strings.HasPrefix(arg, "--"):
			front = append(front, arg)
			if flag := flags.Lookup(arg[2:]); flag != nil && flag.NoOptDefVal == "" {
				if i++; i == len(args) {
					return front
				}
				front = append(front, args[i])
			}
		case arg == "-0" || len(operands) == 0 && len(arg) > 1 && arg[0] == '-':
			front = append(front, arg)
		default:
			operands = append(operands, arg)
		}
	}
	return append(append(front, "--"), operands...)
}

func search(chosenIndex, path, text string, format hitFormat) error {
	const patience = 5 * time.Second
	if _, err := query.Parse(text, time.Now()); err != nil {
		return err
	}
	s, err := openSession(chosenIndex, path, mustExist)
	if err != nil {
		return err
	}
	var result query.Result
	err = s.consult(func(backend control.Backend) (err error) {
		result, err = backend.Search(query.Request{Text: text, Scope: s.Scope, Caller: me(), Patience: patience, Details: format.json, Snippets: format.snippets})
		return err
	})
	if s.close(); err != nil {
		return err
	}
	if err := format.print(path, result.Hits); err != nil {
		return fmt.Errorf("printing the hits: %w", err)
	}
	for _, gap := range result.Gaps {
		warn("the results may be incomplete. " + gap)
	}
	if len(result.Hits) == 0 {
		return exitNothing
	}
	return nil
}

type hitFormat struct{ null, json, snippets bool }

func (f hitFormat) print(top string, hits []query.Hit) error {
	out := bufio.NewWriter(os.Stdout)
	var line bytes.Buffer
	records := json.NewEncoder(&line)
	records.SetEscapeHTML(false)
	end, escape := "\n", display.IsTerminal(os.Stdout)
	if f.null {
		end = "\x00"
	}
	for _, hit := range hits {
		path := below(top, hit.Path)
		var err error
		switch {
		case f.json:
			line.Reset()
			if err = records.Encode(recordOf(path, hit)); err == nil {
				_, err = out.WriteString(display.EscapeJSON(line.String()))
			}
		case escape:
			_, err = out.WriteString(display.Escape(path) + end)
		default:
			_, err = out.WriteString(path + end)
		}
		if hit.Snippet.Text != "" && !f.json && err == nil {
			_, err = out.WriteString("    " + display.Snippet(hit.Snippet, escape) + end)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// record is a line of search --json.
type record struct {
	Path       string    `json:"path"`
	PathBase64 []byte    `json:"path_base64,omitempty"`
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	Size       int64     `json:"size"`
	Modified   time.Time `json:"modified"`
	Offline    bool      `json:"offline,omitempty"`
	Hash       string    `json:"hash,omitempty"`
	ContentID  string    `json:"content_id,omitempty"`
	Snippet    string    `json:"snippet,omitempty"`
	// Marks has the start and the end of each match, in characters of the snippet.
	Marks [][2]int `json:"marks,omitempty"`
}

var (
	kindNames        = [...]string{query.File: "file", query.Folder: "folder", query.Link: "link", query.Special: "special"}
	contentNamespace = uuid.NewSHA1(uuid.NameSpaceURL, []byte("dowsefs:content"))
)

func recordOf(path string, hit query.Hit) record {
	r := record{Path: path, ID: strconv.FormatUint(hit.ID, 16), Kind: kindNames[hit.Kind], Size: hit.Size, Modified: hit.Modified, Offline: hit.Offline}
	if !utf8.ValidString(path) {
		r.PathBase64 = []byte(path)
	}
	r.Snippet = hit.Snippet.Text
	for _, mark := range hit.Snippet.Marks {
		r.Marks = append(r.Marks, [2]int{utf8.RuneCountInString(r.Snippet[:mark.Start]), utf8.RuneCountInString(r.Snippet[:mark.End])})
	}
	if r.Hash = hex.EncodeToString(hit.Hash); r.Hash != "" {
		r.ContentID = uuid.NewSHA1(contentNamespace, []byte(r.Hash)).String()
	}
	return r
}
