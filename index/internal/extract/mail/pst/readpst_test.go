package pst_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The builder and the reader could share a mistake, so a program by others reads what is built.
func TestReadpstFindsTheSame(t *testing.T) {
	_, err := exec.LookPath("readpst")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("readpst, of Debian's pst-utils, is missing")
	}
	eachVariant(t, func(t *testing.T, v variant) {
		b := newStore(v)
		b.fanOut = 12 // readpst follows no list of lists of subnodes
		harbour(b)
		dir := t.TempDir()
		store := filepath.Join(dir, "a.pst")
		if err := os.WriteFile(store, b.finish(), 0o600); err != nil {
			t.Fatal(err)
		}
		output, err := exec.CommandContext(t.Context(), "readpst", "-j", "0", "-e", "-o", dir, store).CombinedOutput()
		if err != nil {
			t.Fatalf("readpst: %v\n%s", err, output)
		}
		found, _ := filepath.Glob(filepath.Join(dir, "*", "Inbox", "*.eml"))
		below, _ := filepath.Glob(filepath.Join(dir, "*", "Inbox", "*", "*.eml"))
		if len(found) != 1 || len(below) != 1 {
			t.Fatalf("readpst wrote %q and %q\n%s", found, below, output)
		}
		tides, err := os.ReadFile(found[0])
		if err != nil {
			t.Fatal(err)
		}
		unfolded := bytes.NewBuffer(nil)
		for line := range bytes.Lines(tides) {
			unfolded.Write(bytes.TrimRight(line, "\r\n"))
		}
		for _, want := range []string{
			"Subject: Re: Tides", "desk@example.org", "Mon, 01 Jun 2009 10:00:00", "first high", "waterlast", "<b>flood",
			base64.StdEncoding.EncodeToString(chart), "note.html", "Subject: Berths", "moored", "plan.txt",
		} {
			if !bytes.Contains(unfolded.Bytes(), []byte(want)) {
				t.Errorf("what readpst wrote lacks %.40q", want)
			}
		}
	})
}
