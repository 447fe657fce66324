package fusefs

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

	"dowsefs/query"
	"dowsefs/walker"
)

// groupFolder is @duplicates or @tags: the hits of one search, in a result folder for
// each content or tag.
type groupFolder struct{ ofTags bool }

// anyTag finds all that @tags holds.
const anyTag = "tag=*"

func (groupFolder) attr(l *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(folderMode, 0, l.lastChange(), who), nil
}

func (f groupFolder) search(l *searchLayer, v *virtual, who fuse.Caller, r *result) error {
	request := query.Request{Text: "is=duplicate", Details: true}
	if f.ofTags {
		request = query.Request{Text: anyTag}
	}
	// The groups take the place of hits, and what stands for each that of its path.
	return l.search(v, who, r, request, func(hits []query.Hit) {
		show := func(name, value string) { r.show(name, query.Hit{Path: value, Kind: query.Folder}) }
		for _, set := range query.DuplicateSets(hits) {
			show(duplicatesName(set.Hits[0]), hex.EncodeToString(set.Hits[0].Hash))
		}
		tags := map[string]string{}
		for _, hit := range hits {
			for _, tag := range hit.Tags {
				// Of the spellings of a tag, the first in order names it.
				if key := query.Fold(tag); f.ofTags && key != "" {
					tags[key] = min(tag, cmp.Or(tags[key], tag))
				}
			}
		}
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			show(tagName(tags[key]), key)
		}
	})
}

// duplicatesName is such as "report.pdf (1.2 MiB, af1349b9f5f9a1a6)".
func duplicatesName(first query.Hit) string {
	_, name := walker.Split(first.Path)
	return fitted(strings.TrimLeft(name, ".@"), fmt.Sprintf(" (%s, %x)", humanize.IBytes(uint64(first.Size)), first.Hash[:8]))
}

var tagEscaper = strings.NewReplacer(
	"%", "%25", "/", "%2F", `\`, "%5C", ":", "%3A", `"`, "%22", "*", "%2A", "?", "%3F", "<", "%3C", ">", "%3E", "|", "%7C", "\x00", "%00")

// tagName is the tag, with percent escapes for what a name cannot hold.
func tagName(tag string) string {
	name := tagEscaper.Replace(tag)
	if name == "." || name == ".." || name == incompleteFile {
		return fmt.Sprintf("%%%02X%s", name[0], name[1:])
	}
	if len(name) > longestName {
		return fitted(name, fmt.Sprintf("~%08x", uint32(madeUpNumber(0, tag))))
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

func (f groupFolder) result(l *searchLayer, v *virtual, who fuse.Caller) *result {
	return l.results.lock(resultKey{scope: v.scope.key, text: v.name, uid: who.Uid})
}

func (f groupFolder) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	r := f.result(l, v, who)
	defer l.results.unlock(r)
	if err := f.search(l, v, who, r); err != nil {
		return nil, err
	}
	entries := r.listGaps()
	for _, group := range r.folders[""] {
		entries = append(entries, fuse.DirEntry{Name: group.name, Mode: syscall.S_IFDIR})
	}
	return entries, nil
}

func (f groupFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	r := f.result(l, v, who)
	value, gaps, err := r.resolve(name, func() error {
		if isProbe(name) || l.current(r, who) {
			return nil
		}
		return f.search(l, v, who, r)
	})
	l.results.unlock(r)
	switch {
	case err != nil:
		return err
	case name == incompleteFile:
		return l.offer(v, name, textFile{uid: who.Uid, gaps: gaps}, who, out)
	case f.ofTags:
		return l.offer(v, name, resultFolder{text: anyTag, tag: value}, who, out)
	}
	return l.offer(v, name, resultFolder{text: "hash=" + value}, who, out)
}
