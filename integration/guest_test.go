package integration

import (
	"os"
	"slices"
	"testing"
)

func TestGuestMirrorsAndSearchesEachKindOfSource(t *testing.T) {
	needKind(t, slices.Concat(diskKinds, serverKinds, []string{"ext4", "smb-multiuser"})...)
	f := mounted(t, files{"old/a.txt": "fox"})
	check(t, os.WriteFile(f.in("b.txt"), []byte("another fox"), 0o644))
	f.expect("fox", "a.txt", "b.txt")
	wantContent(t, f.in(".search/fox/a.txt"), "fox")
	if f.share != nil {
		wantContent(t, f.share.onServer("b.txt"), "another fox")
	}
}
