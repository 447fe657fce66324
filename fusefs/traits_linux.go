package fusefs

import (
	"strings"

	"dowsefs/walker"
)

// hasHandleLocks reports whether a range lock is mandatory, and belongs to the open file.
func hasHandleLocks(traits *walker.Traits) bool { return traits.Type == "cifs" || traits.Type == "smb3" }

// hasOpenerRights reports whether the server takes reads and writes to come from whoever opened the file.
func hasOpenerRights(traits *walker.Traits) bool {
	return traits.Rights == walker.ByServer && !strings.HasPrefix(traits.Type, "fuse")
}
