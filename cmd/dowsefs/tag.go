package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/internal/xdgtags"
	"dowsefs/query"
)

var tagCommand = command{
	name: "tag", operands: "[PATH]...", summary: "Print the tags of files and folders, or change them",
	define: func(in *invocation) func() error {
		var change tagChange
		in.flags.StringArrayVar(&change.added, "add", nil, "give each this `TAG`; repeatable")
		in.flags.StringArrayVar(&change.removed, "remove", nil, "take this `TAG` from each; repeatable")
		return func() (failure error) {
			if err := change.check(); err != nil {
				return err
			}
			act := change.apply
			if len(change.added)+len(change.removed) == 0 {
				act = printTags
			}
			for _, path := range in.operands {
				if err := act(path); err != nil {
					warn(path + ": " + explainTagFailure(err))
					failure = exitError
				}
			}
			return failure
		}
	},
}

type tagChange struct{ added, removed []string }

func (c tagChange) check() error {
	for _, tag := range slices.Concat(c.added, c.removed) {
		switch {
		case strings.Contains(tag, ","):
			return fmt.Errorf("the tag %q has a comma, which is what parts a file's tags; give the flag once for each tag", tag)
		case strings.TrimSpace(tag) == "":
			return errors.New("a tag cannot be empty")
		}
	}
	for _, tag := range c.added {
		if display.Escape(tag) != tag {
			return fmt.Errorf("the tag %q has control characters, or is not UTF-8", tag)
		}
	}
	return nil
}

// hasTag compares as a search does.
func hasTag(tags []string, tag string) bool {
	return slices.ContainsFunc(tags, func(other string) bool { return query.Fold(strings.TrimSpace(other)) == query.Fold(tag) })
}

func (c tagChange) apply(path string) error {
	before, err := readTags(path)
	if err != nil {
		return err
	}
	tags := slices.DeleteFunc(slices.Clone(before), func(tag string) bool { return hasTag(c.removed, tag) })
	for _, tag := range c.added {
		if tag = strings.TrimSpace(tag); !hasTag(tags, tag) {
			tags = append(tags, tag)
		}
	}
	switch {
	case slices.Equal(tags, before):
		return nil
	case len(tags) == 0:
		return unix.Removexattr(path, xdgtags.Attribute)
	}
	return unix.Setxattr(path, xdgtags.Attribute, []byte(strings.Join(tags, ",")), 0)
}

func readTags(path string) ([]string, error) {
	const longest = 64 << 10
	value := make([]byte, longest)
	size, err := unix.Getxattr(path, xdgtags.Attribute, value)
	if errors.Is(err, unix.ENODATA) {
		return nil, nil
	}
	return xdgtags.Split(string(value[:max(size, 0)])), err
}

func printTags(path string) error {
	tags, err := readTags(path)
	if err == nil {
		_, err = fmt.Println(display.Escape(strings.TrimSpace(path + ": " + strings.Join(tags, ", "))))
	}
	return err
}

func explainTagFailure(err error) string {
	switch {
	case errors.Is(err, unix.EOPNOTSUPP):
		return "its file system has no extended attributes, in which tags are kept"
	case errors.Is(err, unix.EROFS):
		return "it is on a read-only mount, or is a folder or a part in a search result; tag it in its own place"
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.E2BIG), errors.Is(err, unix.ERANGE):
		return "its file system has no room for so many tags"
	}
	return err.Error()
}
