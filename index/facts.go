package index

import (
	"context"
	"fmt"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// userID reads the value of owner=.
func userID(ctx context.Context, owner query.Owner) (uint32, error) {
	number := string(owner)
	if known, err := user.Lookup(number); err == nil {
		number = known.Uid
	} else if strings.Trim(number, "0123456789") != "" {
		if _, uid := account(ctx, number); uid != "" {
			number = uid
		}
	}
	id, err := strconv.ParseUint(number, 10, 32)
	if err != nil {
		return 0, &query.Error{Reason: fmt.Sprintf("in owner=%s, there is no such user; give a login name or a user id", owner)}
	}
	return uint32(id), nil
}

// userNames returns what owner= may call a user.
func userNames(ctx context.Context, uid uint32) []string {
	number := strconv.FormatUint(uint64(uid), 10)
	if known, err := user.LookupId(number); err == nil {
		return []string{number, known.Username}
	}
	if name, _ := account(ctx, number); name != "" {
		return []string{number, name}
	}
	return []string{number}
}

// account finds the users of LDAP or a Windows domain, whom only getent sees without cgo.
func account(ctx context.Context, nameOrNumber string) (name, uid string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	line, _ := exec.CommandContext(ctx, "getent", "passwd", "--", nameOrNumber).Output()
	if fields := strings.Split(string(line), ":"); len(fields) > 2 {
		return fields[0], fields[2]
	}
	return "", ""
}

// splitTags reads the attribute, which has commas between its tags.
func splitTags(list string) (tags []string) {
	for tag := range strings.SplitSeq(list, ",") {
		if tag = strings.Trim(tag, " \t\r\n\x00"); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (e *evaluation) tagTest(want query.Tag) func(tree.ID) bool {
	known := map[tree.TagsID]bool{}
	return func(id tree.ID) bool {
		list := e.tree.TagsOf(id)
		if list == 0 {
			return false
		}
		has, ok := known[list]
		if !ok {
			has = slices.ContainsFunc(splitTags(e.tree.Tags(list)), func(tag string) bool { return want.Match(tag, &e.finder) })
			known[list] = has
		}
		return has
	}
}

// isEmpty holds for no folder that may have something in it which the index lacks.
func (ix *Index) isEmpty(id tree.ID) bool {
	switch ix.tree.Kind(id) {
	case query.File:
		return ix.tree.Size(id) == 0
	case query.Folder:
		return !ix.tree.HasChildren(id) && ix.tree.Get(id).Skipped == 0 && !ix.unlisted[id]
	}
	return false
}

// setTags needs the writer lock.
func (ix *Index) setTags(id tree.ID, tags string) {
	if ix.tree.Tags(ix.tree.TagsOf(id)) == tags {
		return
	}
	e := ix.tree.Get(id)
	ix.mu.Lock()
	e.Tags = ix.tree.TagsID(tags)
	ix.mu.Unlock()
	ix.set(id, e)
}
