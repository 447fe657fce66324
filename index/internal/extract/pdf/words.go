package pdf

import "strings"

func words(text string) string { return strings.NewReplacer("\ufffe", "", "\r\n", "\n").Replace(text) }
