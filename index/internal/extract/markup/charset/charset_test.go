package charset

import "testing"

func TestLabelsAndCodePages(t *testing.T) {
	for _, c := range []struct{ label, text, want string }{
		{"ISO-8859-1", "\x9c", "œ"},
		{"x-user-defined", "\xe9", "é"},
		{`"ks_c_5601-1987"`, "\xc7\xd1", "한"},
		{"cp932", "\x83\x65", "テ"},
		{"cp850", "\x82", "é"},
		{"cp874", "\xa1", "ก"},
		{"cp28605", "\xbd", "œ"},
		{"hz-gb-2312", "~{VP~}", "中"},
		{"unheard-of", "é", "é"},
		{"windows-1253", "\xd2", "\xff\xff\xff"},
	} {
		if got := string(Decode([]byte(c.text), Named(c.label))); got != c.want {
			t.Errorf("%q in %s is %q, want %q", c.text, c.label, got, c.want)
		}
	}
}
