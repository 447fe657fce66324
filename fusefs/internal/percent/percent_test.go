package percent

import "testing"

func TestEscapesAreUndoneButForThatOfThePercentSign(t *testing.T) {
	if got := Escape("a/b:%\x00é"); got != "a%2Fb%3A%25%00é" {
		t.Errorf("it is escaped as %q", got)
	}
	for name, want := range map[string]string{Escape(Unfit): Unfit, "%3a%2f": ":/", "%253A": "%253A", "5%%3F": "5%?"} {
		if got := AsTyped(name); got != want {
			t.Errorf("%q was typed as %q, want %q", name, got, want)
		}
	}
}
