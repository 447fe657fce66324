package main

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"unicode/utf8"

	"github.com/google/uuid"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

// printJSON prints a record a line.
func printJSON[Record any](records ...Record) error {
	out := bufio.NewWriter(os.Stdout)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	for _, record := range records {
		line.Reset()
		if err := encoder.Encode(record); err != nil {
			return err
		}
		_, _ = out.WriteString(display.EscapeJSON(line.String())) // Flush has the error
	}
	return out.Flush()
}

// jsonPath has the exact bytes of a path too, if JSON cannot carry them.
type jsonPath struct {
	Path       string `json:"path,omitempty"`
	PathBase64 []byte `json:"path_base64,omitempty"`
}

func pathOf(path string) jsonPath {
	if utf8.ValidString(path) {
		return jsonPath{Path: path}
	}
	return jsonPath{path, []byte(path)}
}

// jsonContent names a content.
type jsonContent struct {
	Hash      string `json:"hash,omitempty"`
	ContentID string `json:"content_id,omitempty"`
}

var contentNamespace = uuid.NewSHA1(uuid.NameSpaceURL, []byte("dowsefs:content"))

func contentOf(hash []byte) jsonContent {
	if hash == nil {
		return jsonContent{}
	}
	digits := hex.EncodeToString(hash)
	return jsonContent{digits, uuid.NewSHA1(contentNamespace, []byte(digits)).String()}
}

var kindNames = [...]string{query.File: "file", query.Folder: "folder", query.Link: "link", query.Special: "special"}
