package folders

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/percent"
	"dowsefs/query"
	"dowsefs/walker"
)

// groupFolder is @duplicates or @tags: the hits of one search, in a result folder for
// each content or tag.
type groupFolder struct {
	plainFolder
	ofTags bool
}

// anyTag finds all that @tags holds.
const anyTag = "tag=*"

func (f groupFolder) visit(l *searchLayer, v *virtual, who fuse.Caller) visit {
	key := resultKey{text: v.name}
	if f.ofTags {
		return l.visit(v, who, key, query.Request{Text: anyTag}, showTags)
	}
	return l.visit(v, who, key, query.Request{Text: "is=duplicate", Details: true}, showDuplicates)
}

// showDuplicates is a layout in which a hash takes the place of a hit's path.
func showDuplicates(r *result, hits []query.Hit) {
	for _, set := range query.DuplicateSets(hits) {
		r.show(duplicatesName(set.Hits[0]), query.Hit{Path: hex.EncodeToString(set.Hits[0].Hash)})
	}
}

// showTags is a layout in which a folded tag takes the place of a hit's path.
func showTags(r *result, hits []query.Hit) {
	spellings := map[string]string{}
	for _, hit := range hits {
		for _, tag := range hit.Tags {
			// Of the spellings of a tag, the first in order names it.
			key := query.Fold(tag)
			spellings[key] = min(tag, cmp.Or(spellings[key], tag))
		}
	}
	delete(spellings, "")
	for _, key := range slices.Sorted(maps.Keys(spellings)) {
		r.show(tagName(spellings[key]), query.Hit{Path: key})
	}
}

// duplicatesName is such as "report.pdf (1.2 MiB, af1349b9f5f9a1a6)".
func duplicatesName(first query.Hit) string {
	_, name := walker.Split(first.Path)
	details := fmt.Sprintf(" (%s, %x)", humanize.IBytes(uint64(first.Size)), first.Hash[:8])
	return fitted(strings.TrimLeft(name, ".@"), details)
}

// tagName is the tag, with percent escapes for what a name cannot hold.
func tagName(tag string) string {
	name := percent.Escape(tag)
	if name == "." || name == ".." || name == incompleteFile {
		return percent.EscapeFirst(name)
	}
	if len(name) > longestName {
		return fitted(name, fmt.Sprintf("~%08x", uint32(mirror.MadeUpNumber(0, tag))))
	}
	return name
}

func fitted(start, end string) string {
	for len(start)+len(end) > longestName {
		_, size := utf8.DecodeLastRuneInString(start)
		start = start[:len(start)-size]
	}
	return start + end
}

func (f groupFolder) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	r := f.visit(l, v, who)
	found, err := r.search()
	if err != nil {
		return nil, err
	}
	entries := r.listGaps(found)
	for _, group := range found.folders[""] {
		entries = append(entries, fuse.DirEntry{Name: group.name, Mode: syscall.S_IFDIR})
	}
	return entries, nil
}

func (f groupFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	r := f.visit(l, v, who)
	if name == incompleteFile {
		return r.offerGaps(v, out)
	}
	value, err := r.resolve(name, name)
	switch {
	case err != nil:
		return f.offerInWork(l, v, who, name, out, err)
	case f.ofTags:
		return l.offer(v, name, resultFolder{text: anyTag, tag: value}, who, out)
	}
	return l.offer(v, name, resultFolder{text: "hash=" + value}, who, out)
}

// offerInWork answers for a group that has ceased to be while somebody works in it, as a set of
// duplicates does when one is edited. The kernel still has its folder then.
func (groupFolder) offerInWork(
	l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut, otherwise error,
) error {
	folder, isKnown := l.shapeAt(v, name).(resultFolder)
	if !isKnown || !l.results.has(resultKey{scope: v.scope.Key(), text: folder.text, tag: folder.tag, uid: who.Uid}) {
		return otherwise
	}
	if !folder.visit(l, v, who).hasWork() {
		return otherwise
	}
	return l.offer(v, name, folder, who, out)
}
