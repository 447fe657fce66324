package document

import "strings"

// Set returns the set of the words of a list, such as the names of tags.
func Set(list string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		members[word] = true
	}
	return members
}
