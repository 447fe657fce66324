package folders

import (
	"slices"

	"dowsefs/fusefs/internal/sibling"
	"dowsefs/query"
	"dowsefs/walker"
)

// This file finds the hits that an [edit] asks about. It avoids a pass over all names, with which the
// saving of all hits would take time with their square.

// namedHit is a hit that is a regular file, with its name in one folder of a result.
type namedHit struct {
	name, path string
}

// hasFile reports whether the file at a path is a hit in a folder of the result.
func (r *result) hasFile(folder, path string) bool {
	return slices.ContainsFunc(r.namesOf(path), func(shown string) bool {
		in, _ := walker.Split(shown)
		b, isBound := r.bound(shown)
		return isBound && in == folder && b.kind == query.File && b.path == path
	})
}

// namesOf returns all names that stand for a path, and perhaps some that no longer do.
func (r *result) namesOf(path string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPath == nil {
		r.byPath = make(map[string][]string, len(r.names))
		for shown, b := range r.names {
			r.byPath[b.path] = append(r.byPath[b.path], shown)
		}
		r.measure()
	}
	return r.byPath[path]
}

// documentsOf returns the hits in a folder of the result that a name is built on.
func (r *result) documentsOf(folder, name string) (hits []namedHit) {
	documents, areAll := sibling.Documents(name)
	if !areAll {
		documents = r.allDocumentsOf(folder, name)
	}
	for _, document := range documents {
		_, isBuiltOn := sibling.Match(name, document)
		b, isBound := r.bound(walker.Join(folder, document))
		if isBuiltOn && isBound && b.kind == query.File {
			hits = append(hits, namedHit{document, b.path})
		}
	}
	return hits
}

// allDocumentsOf tries each name in a folder.
func (r *result) allDocumentsOf(folder, name string) (documents []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for shown := range r.names {
		in, document := walker.Split(shown)
		if in != folder {
			continue
		}
		if _, isBuiltOn := sibling.Match(name, document); isBuiltOn {
			documents = append(documents, document)
		}
	}
	return documents
}
