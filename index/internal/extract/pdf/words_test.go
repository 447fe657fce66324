package pdf

import (
	"strings"
	"testing"
)

func TestCharactersBecomeWords(t *testing.T) {
	for chars, want := range map[string]string{
		"oﬃce co\u00adop": "office coop",
		"Ü\u2010\r\nbung": "Übung\nÜ-bung",
	} {
		if got := words(chars); got != want {
			t.Errorf("%q gives %q, want %q", chars, got, want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add("a\ufffeb ´e \x1cx <p>ri<b>ch</b></p>")
	f.Fuzz(func(t *testing.T, text string) {
		xmlText([]byte(text), "p")
		if got := words(text); strings.Contains(got, lineHyphen) {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
