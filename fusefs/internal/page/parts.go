package page

import (
	"fmt"
	"html/template"
	"path"
	"strconv"
	"strings"

	"dowsefs/query"
	"dowsefs/walker"
)

// Parts is the folder in the search folder through which a page links to parts.
const Parts = "@parts"

// partURL leads to a part of the file at a path below the scope.
func (p Place) partURL(file string, part query.Part) template.URL {
	folder, name := walker.Split(file)
	ticket := fmt.Sprintf("%s.%d.%08x", part.Locator, part.Size, part.CRC)
	return inScope(folder, p.SearchDir, Parts, name, ticket, path.Base(part.Path))
}

// ParseTicket reads the name in such a link that tells which part is meant.
func ParseTicket(name string) (_ query.Part, isTicket bool) {
	fields := strings.Split(name, ".")
	if len(fields) != 3 || fields[0] == "" || strings.Trim(fields[0], "0123456789-") != "" {
		return query.Part{}, false
	}
	size, sizeErr := strconv.ParseUint(fields[1], 10, 63)
	crc, crcErr := strconv.ParseUint(fields[2], 16, 32)
	return query.Part{Locator: fields[0], Size: int64(size), CRC: uint32(crc)}, sizeErr == nil && crcErr == nil
}
