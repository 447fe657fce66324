package outline

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"dowsefs/query"
)

// longestName is in bytes. It leaves a listing the room to tell equal names apart.
const longestName = 200

// SafePath makes of a member's name, as its archive stores it, a path that leads nowhere else.
func SafePath(stored string) string {
	const deepest = 64
	var names []string
	for name := range strings.FieldsFuncSeq(stored, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name = safeName(name); name != "" && name != "." && name != ".." {
			names = append(names, name)
		}
	}
	return strings.Join(names[max(len(names)-deepest, 0):], "/")
}

func safeName(name string) string {
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r // and U+FFFD for a byte that is not UTF-8
	}, name))
	if len(name) <= longestName {
		return name
	}
	return withEnding(name, "")
}

// Numbered returns a safe path with a number before its extension.
func Numbered(safe string, number uint32) string {
	folder, name := path.Split(safe)
	return folder + withEnding(name, fmt.Sprintf(" (%d)", number))
}

// withEnding shortens a name as needed, and keeps its extension.
func withEnding(name, ending string) string {
	const longestExtension = 16
	if extension := path.Ext(name); len(extension) <= longestExtension {
		name, ending = strings.TrimSuffix(name, extension), ending+extension
	}
	return strings.ToValidUTF8(name[:min(len(name), longestName-len(ending))], "") + ending
}

// messageName is that of a message as a file, which shows in a listing and is no path.
func messageName(subject string) string {
	subject = strings.Join(strings.Fields(subject), " ")
	subject = strings.TrimLeft(strings.NewReplacer("/", "_", `\`, "_").Replace(subject), ". ")
	return safeName(cmp.Or(subject, "(no subject)") + ".eml")
}

// Locator leads to a part: it has a key for each file that the part lies in, from the outside in.
type Locator []uint64

func (l Locator) String() string {
	var text []byte
	for i, key := range l {
		if i > 0 {
			text = append(text, '-')
		}
		text = strconv.AppendUint(text, key, 10)
	}
	return string(text)
}

// ParseLocator reads what [Locator.String] gave.
func ParseLocator(text string) (l Locator, _ error) {
	for digits := range strings.SplitSeq(text, "-") {
		key, err := strconv.ParseUint(digits, 10, 64)
		if err != nil {
			return nil, err
		}
		l = append(l, key)
	}
	return l, nil
}

// NameStock returns a text that has every run of letters and digits in the names of an outline's parts.
// It takes a fraction of the time of [Read].
func NameStock(stored []byte) []byte {
	stock := []byte(messageName(""))
	for m := range Marks(stored) {
		if m.Kind == Member || m.Kind == Field && m.Property() == query.Subject {
			stock = append(append(stock, '\n'), m.Text...)
		}
	}
	return stock
}
