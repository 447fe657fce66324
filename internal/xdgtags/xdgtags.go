// Package xdgtags knows the attribute in which desktops keep a file's tags.
package xdgtags

import (
	"slices"
	"strings"
)

// Attribute has the tags, with commas between them.
const Attribute = "user.xdg.tags"

// Split returns the tags in a value of the attribute, each once.
func Split(list string) (tags []string) {
	for tag := range strings.SplitSeq(list, ",") {
		tag = strings.Trim(tag, " \t\r\n\x00")
		if tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
